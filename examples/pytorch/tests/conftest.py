import contextlib
import os

import marchkit_torch
import pytest
import torch

torch.set_num_threads(1)


@pytest.fixture
def gpu():
    if not (torch.cuda.is_available() and marchkit_torch.built_with_cuda()):
        reason = "there is no GPU, or this build has no CUDA"
        (pytest.fail if os.environ.get("MARCHKIT_REQUIRE_GPU") == "1" else pytest.skip)(reason)
    return "cuda"


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Also the default device, so that tests need not name it."""
    name = request.getfixturevalue("gpu") if request.param == "cuda" else "cpu"
    torch.manual_seed(0)
    with torch.device(name) if name != "cpu" else contextlib.nullcontext():
        yield name
