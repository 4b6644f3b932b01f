"""Whole programs: training, two ranks, and code that says `import nerfacc`."""

import importlib
import os
import subprocess
import sys
from pathlib import Path

import marchkit_torch
import pytest
import torch
from marchkit_torch import nerfacc05

HERE = Path(__file__).resolve().parent


def test_training_learns(device, monkeypatch):
    monkeypatch.syspath_prepend(HERE.parent)
    train = importlib.import_module("train")
    with torch.device("cpu"):
        views, held_out = train.ball_views(32, 1, device), train.ball_views(4, 2, device)
        model = train.Model(nerfacc05, 24).to(device)
        train.train(model, views, steps=100, batch=512, seed=0)
        assert train.psnr(model, held_out) > 22


def test_two_ranks_keep_one_grid(tmp_path):
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    environment = {
        **os.environ,
        "GLOO_SOCKET_IFNAME": loopback,
        "OMP_NUM_THREADS": "1",
        "CUDA_VISIBLE_DEVICES": "",
    }
    ranks = [
        subprocess.Popen([sys.executable, HERE / "rank.py", str(rank), tmp_path], env=environment)
        for rank in (0, 1)
    ]
    try:
        assert [rank.wait(120) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (torch.load(tmp_path / f"{rank}.pt") for rank in (0, 1))
    assert 0 < first["binaries"].float().mean() < 1
    assert not torch.equal(first.pop("batch"), second.pop("batch"))
    for name, tensor in first.items():
        assert torch.equal(tensor, second[name]), name


@pytest.mark.parametrize(
    ("version", "paths"),
    [
        ("0.3", "cdf contraction grid intersection losses pack ray_marching vol_rendering"),
        (
            "0.5",
            "cameras data_specs estimators.occ_grid estimators.prop_net grid losses pack pdf scan volrend",
        ),
    ],
)
def test_install_as_nerfacc(version, paths):
    try:
        package = marchkit_torch.install_as_nerfacc(version)
        assert importlib.import_module("nerfacc") is package and package.__version__.startswith(version)
        for path in paths.split():
            assert importlib.import_module(f"nerfacc.{path}") is sys.modules[f"{package.__name__}.{path}"]
        with pytest.raises(RuntimeError, match="another nerfacc"):
            marchkit_torch.install_as_nerfacc("0.3" if version == "0.5" else "0.5")
    finally:
        for name in [name for name in sys.modules if name.split(".")[0] == "nerfacc"]:
            del sys.modules[name]
