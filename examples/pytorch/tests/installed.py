"""Usage: installed.py FOLDER. Checks a package that was installed there, using no file of the checkout."""

import importlib.metadata
import sys
from pathlib import Path

import marchkit_torch as mk
import torch

assert Path(mk.__file__).is_relative_to(sys.argv[1]), mk.__file__
distribution = importlib.metadata.distribution("marchkit-torch")
assert distribution.version == mk.__version__ and distribution.metadata["License-Expression"] == "MIT"
assert "Permission is hereby granted" in distribution.read_text("licenses/LICENSE")
assert "# marchkit-torch" in distribution.read_text("METADATA") and distribution.requires[0].startswith(
    "torch>="
)

rays = mk.Rays(torch.tensor([[-2.0, 0, 0]]), torch.tensor([[1.0, 0, 0]]))
assert mk.march(rays, mk.Grid([-1] * 3 + [1] * 3, 4), 3, step=1).t_starts.tolist() == [1, 2, 0]
assert mk.install_as_nerfacc("0.5.2").__version__ == importlib.metadata.version("nerfacc") == "0.5.2"
