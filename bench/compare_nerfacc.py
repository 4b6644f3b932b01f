"""Times an installed nerfacc 0.5.3 and marchkit_torch in one process, and checks that they agree.

python bench/compare_nerfacc.py WORKLOAD_DIR...

Times are medians by the clock, from an idle GPU until it is idle again. The exit status is 1 if the
libraries disagree.
"""

from __future__ import annotations

import argparse
import functools
import importlib
import math
import statistics
import sys
import time
from pathlib import Path
from typing import Any, Callable

import marchkit_torch as mk
import numpy as np
import torch
from marchkit_torch import nerfacc05
from torch import Tensor

TURN = 40


class Run:
    """One library on one workload."""

    def __init__(self, library: Any, arrays: dict[str, Tensor]) -> None:
        self.library = library
        self.rays = (arrays["origins"], arrays["directions"])
        cells = arrays["occupancy"]
        self.grid = library.OccGridEstimator(arrays["box"].flatten(), list(cells.shape[1:]), len(cells)).to(
            cells.device
        )
        self.grid.binaries = cells
        names = {
            "near_plane": "t_min",
            "far_plane": "t_max",
            "render_step_size": "step",
            "cone_angle": "cone_angle",
        }
        self.options = {option: float(arrays[name]) for option, name in names.items()}
        # The trivial field. Its density is high enough for pruning to drop samples.
        self.density = torch.tensor(
            0.15 / self.options["render_step_size"], device=cells.device, requires_grad=True
        )
        self.color = torch.tensor([0.2, 0.5, 0.7], device=cells.device, requires_grad=True)
        self.background = torch.ones(3, device=cells.device)
        self.upstream = torch.linspace(0, 1, 3 * len(self.rays[0]), device=cells.device).view(-1, 3)

    def sigma(self, t_starts: Tensor, *_: Tensor) -> Tensor:
        return self.density.expand(len(t_starts))

    def rgb_sigma(self, t_starts: Tensor, *_: Tensor) -> tuple[Tensor, Tensor]:
        return self.color.expand(len(t_starts), 3), self.sigma(t_starts)

    def sample(self, **more: Any) -> tuple[Tensor, Tensor, Tensor]:
        return self.grid.sampling(*self.rays, **self.options, **more)

    def render(self, rays: Tensor, t_starts: Tensor, t_ends: Tensor) -> dict[str, Tensor]:
        colors, opacities, depths, extras = self.library.rendering(
            t_starts,
            t_ends,
            rays,
            len(self.upstream),
            rgb_sigma_fn=self.rgb_sigma,
            render_bkgd=self.background,
        )
        by_density, by_color = torch.autograd.grad(colors, (self.density, self.color), self.upstream)
        return {
            "colour": colors,
            "opacity": opacities,
            "depth": depths,
            "weights": extras["weights"],
            "density gradient": by_density,
            "colour gradient": by_color,
        }

    def step(self) -> None:
        self.render(*self.sample(sigma_fn=self.sigma))

    def infer(self) -> list[Tensor]:
        """As nerfstudio renders: weights, and then a sum for each output."""
        rays, t_starts, t_ends = self.sample(sigma_fn=self.sigma)
        rgb, sigma = self.rgb_sigma(t_starts)
        by_ray = {"ray_indices": rays, "n_rays": len(self.upstream)}
        weights = self.library.render_weight_from_density(t_starts, t_ends, sigma, **by_ray)[0]
        outputs = (rgb, None, t_starts[:, None], t_ends[:, None])
        return [self.library.accumulate_along_rays(weights, values, **by_ray) for values in outputs]


class DirectRun:
    """Run.step() through marchkit_torch's own interface, with a fifth more capacity than it needs."""

    def __init__(self, run: Run, arrays: dict[str, Tensor]) -> None:
        self.run, cells = run, arrays["occupancy"]
        self.rays = mk.Rays(*run.rays, t_min=run.options["near_plane"], t_max=run.options["far_plane"])
        self.grid = mk.Grid(arrays["box"].flatten(), cells.shape[1:], levels=len(cells)).to(cells.device)
        self.grid.build(cells)
        self.capacities = [int(1.2 * len(run.sample(sigma_fn=field)[0])) for field in (None, run.sigma)]

    def step(self) -> dict[str, Tensor]:
        run, options = self.run, self.run.options
        marched = mk.march(
            self.rays,
            self.grid,
            self.capacities[0],
            step=options["render_step_size"],
            cone_angle=options["cone_angle"],
        )
        kept = mk.prune_invisible(marched, mk.from_density(run.sigma(marched.t_starts)), self.capacities[1])
        rgb, sigma = run.rgb_sigma(kept.t_starts)
        found = mk.composite(kept, mk.from_density(sigma), rgb, background=run.background, per_sample=True)
        depth = mk.depth_moments(kept, found.weights)[0]
        by_density, by_color = torch.autograd.grad(found.color, (run.density, run.color), run.upstream)
        return {
            "colour": found.color,
            "opacity": found.opacity[:, None],
            "depth": depth[:, None],
            "density gradient": by_density,
            "colour gradient": by_color,
        }

    def captured(self) -> Callable[[], dict[str, Tensor]]:
        stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            self.step()
        with torch.cuda.graph(graph, stream=stream):
            results = self.step()

        def replay() -> dict[str, Tensor]:
            graph.replay()
            return results

        return replay


def mismatches(found: dict[str, Tensor], wanted: dict[str, Tensor]) -> list[str]:
    errors = {}
    for name, tensor in found.items():
        magnitude = wanted[name].abs().max() if "gradient" in name else wanted[name].abs()
        errors[name] = float(((tensor - wanted[name]).abs() / (1e-5 + 1e-4 * magnitude)).max().detach())
    print("  error over tolerance: " + ", ".join(f"{name} {error:.2g}" for name, error in errors.items()))
    return [name for name, error in errors.items() if not error <= 1]


def disagreements(ours: Run, theirs: Run) -> list[str]:
    """nerfacc adds up its steps in float32, and under a cone its edges move when it skips cells.

    So single samples may differ, and the marches are compared by each ray's occupied length. What follows
    marching is compared on the same samples.
    """
    samples = ours.sample()
    lengths, counts = [], []
    for rays, t_starts, t_ends in (samples, theirs.sample()):
        lengths.append(torch.zeros_like(ours.upstream[:, 0]).index_add_(0, rays, t_ends - t_starts))
        counts.append(torch.bincount(rays, minlength=len(ours.upstream)))
    same = float((counts[0] == counts[1]).float().mean())
    drift = float((lengths[0] - lengths[1]).abs().sum() / lengths[1].sum())
    print(
        f"  samples {int(counts[0].sum())}, nerfacc {int(counts[1].sum())}; "
        f"same count on {same:.2%} of rays; occupied lengths differ by {drift:.3%}"
    )
    failures = ["marching"] if not drift <= (0.05 if ours.options["cone_angle"] else 0.005) else []

    failures += mismatches(ours.render(*samples), theirs.render(*samples))

    rays, t_starts, t_ends = samples
    inputs = (t_starts, t_ends, ours.sigma(t_starts).detach())
    trans, _ = theirs.library.render_transmittance_from_density(
        *inputs, ray_indices=rays, n_rays=len(counts[0])
    )
    kept = torch.bincount(ours.sample(sigma_fn=ours.sigma)[0], minlength=len(counts[0]))
    least, most = (torch.bincount(rays[trans >= eps], minlength=len(kept)) for eps in (1.001e-4, 0.999e-4))
    print(f"  pruning keeps {int(kept.sum())}")
    return failures if bool(((least <= kept) & (kept <= most)).all()) else [*failures, "pruning"]


def microseconds(works: list[Callable[[], Any]], repeats: int, wait: Callable[[], None]) -> list[float]:
    """The works take turns, so that a slow spell of the host falls on all. Each turn warms up first."""
    times: list[list[float]] = [[] for _ in works]
    for _ in range(math.ceil(repeats / TURN)):
        for work, own in zip(works, times):
            for call in range(-TURN // 4, TURN):
                wait()
                start = time.perf_counter()
                work()
                wait()
                if call >= 0:
                    own.append(time.perf_counter() - start)
    return [1e6 * statistics.median(own) for own in times]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "workloads", nargs="+", type=Path, help="folders of .npy files, with rays and no contraction"
    )
    parser.add_argument("--repeats", type=int, default=400)
    parser.add_argument("--device", default="cuda", help="nerfacc itself needs CUDA")
    args = parser.parse_args()
    nerfacc = importlib.import_module("nerfacc")
    on_gpu = args.device != "cpu"
    wait = torch.cuda.synchronize if on_gpu else lambda: None
    machine = torch.cuda.get_device_name() if on_gpu else "CPU"
    print(f"{machine}, PyTorch {torch.__version__}, nerfacc {nerfacc.__version__}")

    rows: list[tuple[str, Callable[[Run], Any]]] = [
        ("sampling", Run.sample),
        ("sampling, stratified", lambda run: run.sample(stratified=True)),
        ("sampling with pruning", lambda run: run.sample(sigma_fn=run.sigma)),
        ("that, rendering and backward", Run.step),
        ("inference, no_grad", torch.no_grad()(Run.infer)),
        ("inference, inference_mode", torch.inference_mode()(Run.infer)),
    ]
    agreed = True
    for folder in args.workloads:
        arrays = {file.stem: torch.from_numpy(np.load(file)).to(args.device) for file in folder.glob("*.npy")}
        if "origins" not in arrays or int(arrays["contraction"]) != 0:
            parser.error(f"{folder} is not a workload with rays and without contraction")
        print(folder.name)
        ours, theirs = Run(nerfacc05, arrays), Run(nerfacc, arrays)
        direct = DirectRun(ours, arrays)
        direct_steps = {"own interface": direct.step}
        if on_gpu:
            direct_steps["own interface, in a graph"] = direct.captured()
        failures = disagreements(ours, theirs)
        wanted = theirs.render(*ours.sample(sigma_fn=ours.sigma))
        for step in direct_steps.values():
            failures += mismatches(step(), wanted)
        print(f"  DISAGREE: {', '.join(failures)}" if failures else "  outputs agree")
        agreed &= not failures
        pairs: dict[str, list[Callable[[], Any]]] = {
            name: [functools.partial(work, run) for run in (theirs, ours)] for name, work in rows
        }
        pairs.update({name: [theirs.step, step] for name, step in direct_steps.items()})
        for name, works in pairs.items():
            slow, fast = microseconds(works, args.repeats, wait)
            print(f"  {name:30} nerfacc {slow:7.0f} us   marchkit {fast:6.0f} us   {slow / fast:5.1f}x")
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
