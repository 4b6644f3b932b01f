"""The state_dicts that each release made load whole, and the package's metadata is the library's."""

import re
from pathlib import Path

import marchkit_torch
import pytest
import torch
from released_grids import GRIDS, observe
from support import BOX

ROOT = Path(__file__).parents[3]
RELEASES = sorted(path.parent for path in (ROOT / "tests/release").glob("*/commit"))
assert RELEASES, "tests/release holds no release"


@pytest.mark.parametrize("name", GRIDS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_released_state_dict_loads_whole(release, name):
    stored = torch.load(release / "state_dicts.pt", weights_only=True)[name]
    grid = GRIDS[name](BOX)  # Not the stored box, which must replace it.
    grid.load_state_dict(stored["saved"], strict=True)
    found = observe(grid)

    torch.testing.assert_close(found["samples"], stored["samples"], rtol=0, atol=0)
    # What was loaded must be exact. What is computed from it may round differently in a later release.
    for part, tolerance in (("saved", 0), ("updated", 1e-5)):
        kept = {key: found[part][key] for key in stored[part]}
        torch.testing.assert_close(kept, dict(stored[part]), rtol=0, atol=tolerance)


def test_the_version_and_the_licence_are_the_librarys():
    numbers = re.findall(
        r"#define MARCHKIT_VERSION_\w+ (\d+)", (ROOT / "include/marchkit/version.hpp").read_text()
    )
    assert marchkit_torch.__version__ == ".".join(numbers)
    assert (ROOT / "examples/pytorch/LICENSE").read_text() == (ROOT / "LICENSE").read_text()
