"""Fits a voxel field to a NeRF-synthetic scene, on one process or under torchrun.

python train.py [SCENE_DIR] [--library direct|marchkit|nerfacc] [--steps N]

`direct` is marchkit_torch's own interface, with each step replayed from a CUDA graph. `marchkit` and
`nerfacc` share all their code but the import.
"""

from __future__ import annotations

import argparse
import contextlib
import importlib
import json
import math
import os
import time
from pathlib import Path

import torch
import torch.distributed as dist
from models import UPDATE_INTERVAL, DirectModel, Model
from torch import Tensor
from views import Views, ball_views, load_views, over

INTERFACES = {"marchkit": "marchkit_torch.nerfacc05", "nerfacc": "nerfacc"}


def descend(model: torch.nn.Module, optimizer: torch.optim.Optimizer, batch: tuple[Tensor, ...]) -> None:
    *inputs, target = batch
    loss = torch.nn.functional.mse_loss(model(*inputs), target)
    optimizer.zero_grad(set_to_none=True)
    loss.backward()
    if dist.is_initialized():
        for parameter in model.parameters():
            dist.all_reduce(parameter.grad)  # Adam does not mind that this is a sum and not a mean.
    optimizer.step()


def train(model: Model, views: Views, steps: int, batch: int, seed: int) -> None:
    torch.manual_seed(seed)
    # A generator of their own gives both libraries the same batches.
    generator = torch.Generator(views.poses.device).manual_seed(seed)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.2, betas=(0.9, 0.99), eps=1e-10)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.1 ** (1 / steps))
    model.train()
    for step in range(steps):
        model.update_grid(step)
        descend(model, optimizer, views.batch(batch, generator))
        schedule.step()


def train_in_graphs(model: DirectModel, views: Views, steps: int, batch: int, seed: int) -> int:
    """Returns how many of the steps were replayed. On the CPU none is."""
    torch.manual_seed(seed)
    on_gpu = views.poses.is_cuda
    # A graph would keep a Python number as it was at the capture.
    rate = torch.tensor(0.2, device=views.poses.device)
    optimizer = torch.optim.Adam(model.parameters(), lr=rate, betas=(0.9, 0.99), eps=1e-10, capturable=on_gpu)
    model.train()

    def whole_step() -> None:
        descend(model, optimizer, views.batch(batch))
        rate.mul_(0.1 ** (1 / steps))

    # A capture needs a stream other than the default one, on which the step has run before.
    stream = torch.cuda.Stream() if on_gpu else None
    if stream is not None:
        stream.wait_stream(torch.cuda.current_stream())
    graph, captured_for, replays = None, None, 0
    with torch.cuda.stream(stream) if on_gpu else contextlib.nullcontext():
        for step in range(steps):
            if step % UPDATE_INTERVAL == 0:
                model.update_grid(step)  # In place, so the graph marches the new cells.
                model.render(*views.batch(batch)[:3])  # Fits the capacities to them.
            if graph is not None and captured_for == model.capacities:
                graph.replay()
                replays += 1
                continue
            whole_step()
            if on_gpu:
                graph, captured_for = torch.cuda.CUDAGraph(), model.capacities
                with torch.cuda.graph(graph, stream=stream):
                    whole_step()
    if stream is not None:
        stream.synchronize()
    return replays


@torch.no_grad()
def psnr(model: Model | DirectModel, views: Views) -> float:
    """The mean over the views, on white."""
    model.eval()
    white, per_view = torch.ones(3, device=views.poses.device), views.pixels[0].numel() // 4
    total = 0.0
    for view in range(len(views.poses)):
        error = torch.zeros((), device=white.device)
        for index in torch.arange(view * per_view, (view + 1) * per_view, device=white.device).split(2**17):
            origins, directions, rgba = views.rays(index)
            error += (model.render(origins, directions, white) - over(rgba, white)).square().sum()
        total -= 10 * math.log10(float(error) / (3 * per_view))
    return total / len(views.poses)


def grids_are_identical(model: Model | DirectModel) -> bool:
    """No rank has sent another its grid. Equal fields and equal updates keep them so."""
    everywhere, anywhere = model.occupied().byte(), model.occupied().byte()
    dist.all_reduce(everywhere, dist.ReduceOp.MIN)
    dist.all_reduce(anywhere, dist.ReduceOp.MAX)
    return torch.equal(everywhere, anywhere)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "scene", nargs="?", type=Path, help="a NeRF-synthetic folder; without one, a small ball"
    )
    parser.add_argument("--library", choices=["direct", *INTERFACES], default="marchkit")
    parser.add_argument("--steps", type=int, help="default 1000, or 100 for the ball")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    if args.steps is not None and args.steps < 1:
        parser.error("--steps must be at least 1")
    if "LOCAL_RANK" in os.environ:  # From torchrun.
        if args.device == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        dist.init_process_group("nccl" if args.device == "cuda" else "gloo")
    rank = dist.get_rank() if dist.is_initialized() else 0
    if args.scene is None:
        training, test = ball_views(32, 1, args.device), ball_views(4, 2, args.device)
        side, batch, steps = 24, 512, args.steps or 100
    else:
        try:
            training, test = (load_views(args.scene, split, args.device) for split in ("train", "test"))
        except (OSError, KeyError, ValueError) as error:
            parser.error(f"cannot read the scene {args.scene}: {error!r}")
        side, batch, steps = 160, 8192, args.steps or 1000

    def fit(steps: int) -> tuple[Model | DirectModel, float]:
        wait = torch.cuda.synchronize if training.poses.is_cuda else lambda: None
        is_direct = args.library == "direct"
        model = (
            DirectModel(side) if is_direct else Model(importlib.import_module(INTERFACES[args.library]), side)
        )
        model.to(args.device)
        wait()
        start = time.perf_counter()
        if isinstance(model, DirectModel):
            train_in_graphs(model, training, steps, batch, args.seed + rank)
        else:
            train(model, training, steps, batch, args.seed + rank)
        wait()
        return model, time.perf_counter() - start

    fit(2)  # Loads the kernels, untimed.
    model, seconds = fit(steps)
    result = {
        "library": args.library,
        "steps": steps,
        "train_seconds": round(seconds, 2),
        "psnr": round(psnr(model, test), 3),
        "occupied": round(float(model.occupied().float().mean()), 4),
    }
    if dist.is_initialized():
        result.update(ranks=dist.get_world_size(), grids_identical=grids_are_identical(model))
        dist.destroy_process_group()
    if rank == 0:
        print(json.dumps(result))


if __name__ == "__main__":
    main()
