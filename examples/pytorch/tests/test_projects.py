"""Whole programs: training, on one rank and on two."""

import importlib
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from marchkit_torch import nerfacc05
from support import captured, needs_pytorch

HERE = Path(__file__).resolve().parent


ON_LOOPBACK = {
    **os.environ,
    "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo",
    "OMP_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
}


@pytest.mark.parametrize("is_direct", [False, True])
@pytest.mark.parametrize("where", ["cpu", pytest.param("cuda", marks=needs_pytorch("2.1"))])
def test_training_learns(where, is_direct, monkeypatch, request):
    device = request.getfixturevalue("gpu") if where == "cuda" else "cpu"
    monkeypatch.syspath_prepend(HERE.parent)
    train = importlib.import_module("train")
    views, held_out = train.ball_views(32, 1, device), train.ball_views(4, 2, device)
    model = (train.DirectModel(24) if is_direct else train.Model(nerfacc05, 24)).to(device)
    replays = (train.train_in_graphs if is_direct else train.train)(
        model, views, steps=100, batch=512, seed=0
    )
    assert train.psnr(model, held_out) > 22
    if is_direct:
        assert replays > 90 if device == "cuda" else replays == 0


def test_the_manuals_program_learns(device, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: device == "cuda")
    page = (HERE.parents[2] / "docs" / "pytorch-interface.md").read_text(encoding="utf-8")
    program = {}
    exec(page.split("```python")[1].split("```")[0], program)
    assert program["loss"] < 0.03  # The best constant colour gives 0.135.
    if device == "cuda":
        assert captured(program["train_step"])() < 0.03


@needs_pytorch("2.1")  # For gloo to broadcast bools.
def test_two_ranks_keep_one_grid(tmp_path):
    ranks = [
        subprocess.Popen([sys.executable, HERE / "rank.py", str(rank), tmp_path], env=ON_LOOPBACK)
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


@needs_pytorch("2.1")
def test_torchrun_keeps_the_grids_identical():
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--standalone",
        "--local-addr=127.0.0.1",
        "--nproc_per_node=2",
    ]
    script = [HERE.parent / "train.py", "--library=direct", "--device=cpu", "--steps=300"]
    result = json.loads(
        subprocess.check_output([*torchrun, *script], env=ON_LOOPBACK, timeout=200).splitlines()[-1]
    )
    assert result["ranks"] == 2 and result["grids_identical"]
    assert 0 < result["occupied"] < 0.5 and result["psnr"] > 22
