"""Fits a voxel field to a NeRF-synthetic scene, with either library. Only the import differs.

python train.py [SCENE_DIR] [--library marchkit|nerfacc] [--steps N]
"""

from __future__ import annotations

import argparse
import importlib
import json
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor

LIBRARIES = {"marchkit": "marchkit_torch.nerfacc05", "nerfacc": "nerfacc"}
HALF_SIDE = 1.5


class Views(NamedTuple):
    pixels: Tensor  # (views, height, width, 4) uint8
    poses: Tensor  # (views, 4, 4), camera to world, looking down -z
    focal: float

    def rays(self, index: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Origins, unit directions and RGBA of the pixels with these flat indices."""
        _, height, width, _ = self.pixels.shape
        pose = self.poses[index // (height * width)]
        x = (index % width + 0.5 - width / 2) / self.focal
        y = (index // width % height + 0.5 - height / 2) / self.focal
        directions = pose[:, :3, 0] * x[:, None] - pose[:, :3, 1] * y[:, None] - pose[:, :3, 2]
        rgba = self.pixels.view(-1, 4)[index] / 255
        return pose[:, :3, 3], torch.nn.functional.normalize(directions, dim=1), rgba


def load_views(folder: Path, split: str, device: str) -> Views:
    meta = json.loads((folder / f"transforms_{split}.json").read_text())
    paths = [(folder / frame["file_path"]).with_suffix(".png") for frame in meta["frames"]]
    with ThreadPoolExecutor() as pool:
        pixels = np.stack(list(pool.map(lambda path: np.asarray(Image.open(path).convert("RGBA")), paths)))
    poses = torch.tensor([frame["transform_matrix"] for frame in meta["frames"]], device=device)
    return Views(
        torch.from_numpy(pixels).to(device), poses, pixels.shape[2] / 2 / math.tan(meta["camera_angle_x"] / 2)
    )


def ball_views(count: int, seed: int, device: str, side: int = 32) -> Views:
    """A ball coloured by its normal, seen from random directions."""
    back = torch.nn.functional.normalize(
        torch.randn(count, 3, generator=torch.Generator().manual_seed(seed)), dim=1
    )
    right = torch.nn.functional.normalize(torch.linalg.cross(torch.tensor([[0.0, 0.0, 1.0]]), back), dim=1)
    poses = torch.stack([right, torch.linalg.cross(back, right), back, 4 * back], 2)
    views = Views(torch.zeros(count, side, side, 4, dtype=torch.uint8), poses, 1.4 * side)
    origins, directions, _ = views.rays(torch.arange(count * side * side))
    closest = origins - directions * (origins * directions).sum(1, keepdim=True)
    inside = 1 - closest.square().sum(1, keepdim=True)
    normals = closest - directions * inside.clamp_min(0).sqrt()
    rgba = torch.cat([(normals / 2 + 0.5).clamp(0, 1), inside > 0], 1)
    return Views((255 * rgba).byte().view_as(views.pixels).to(device), poses.to(device), views.focal)


class VoxelField(torch.nn.Module):
    def __init__(self, side: int) -> None:
        super().__init__()
        self.log_density = torch.nn.Parameter(torch.zeros(1, 1, side, side, side))
        self.color = torch.nn.Parameter(torch.zeros(1, 3, side, side, side))

    @staticmethod
    def _look_up(voxels: Tensor, points: Tensor) -> Tensor:
        where = (points / HALF_SIDE).view(1, 1, 1, -1, 3)
        return torch.nn.functional.grid_sample(voxels, where, align_corners=True).flatten(0, 3).T

    def density(self, points: Tensor) -> Tensor:
        return 50 * torch.nn.functional.softplus(self._look_up(self.log_density, points)[:, 0] - 4.6)

    def rgb(self, points: Tensor) -> Tensor:
        return self._look_up(self.color, points).sigmoid()


class Model(torch.nn.Module):
    def __init__(self, nerfacc: Any, side: int) -> None:
        super().__init__()
        self.rendering, self.step_size = nerfacc.rendering, HALF_SIDE / side
        self.field = VoxelField(side)
        self.grid = nerfacc.OccGridEstimator([-HALF_SIDE] * 3 + [HALF_SIDE] * 3, resolution=min(side, 128))

    def update_grid(self, step: int) -> None:
        # The threshold is below the first density of 0.5, so training starts with every cell occupied.
        self.grid.update_every_n_steps(
            step,
            lambda points: self.field.density(points) * self.step_size,
            occ_thre=0.25 * self.step_size,
            ema_decay=0.8,
        )

    def forward(self, origins: Tensor, directions: Tensor, background: Tensor) -> Tensor:
        def points(t_starts: Tensor, t_ends: Tensor, rays: Tensor) -> Tensor:
            return origins[rays] + directions[rays] * ((t_starts + t_ends) / 2)[:, None]

        def rgb_sigma(*samples: Tensor) -> tuple[Tensor, Tensor]:
            where = points(*samples)
            return self.field.rgb(where), self.field.density(where)

        rays, t_starts, t_ends = self.grid.sampling(
            origins,
            directions,
            sigma_fn=lambda *samples: self.field.density(points(*samples)),
            render_step_size=self.step_size,
            stratified=self.training,
        )
        return self.rendering(
            t_starts, t_ends, rays, len(origins), rgb_sigma_fn=rgb_sigma, render_bkgd=background
        )[0]


def over(rgba: Tensor, background: Tensor) -> Tensor:
    return rgba[:, :3] * rgba[:, 3:] + background * (1 - rgba[:, 3:])


def train(model: Model, views: Views, steps: int, batch: int, seed: int) -> None:
    device = views.poses.device
    torch.manual_seed(seed)
    # A generator of their own gives both libraries the same batches.
    generator = torch.Generator(device).manual_seed(seed)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.2, betas=(0.9, 0.99), eps=1e-10)
    schedule = torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.1 ** (1 / steps))
    model.train()
    for step in range(steps):
        model.update_grid(step)
        index = torch.randint(views.pixels.numel() // 4, (batch,), generator=generator, device=device)
        background = torch.rand(3, generator=generator, device=device)
        origins, directions, rgba = views.rays(index)
        loss = torch.nn.functional.mse_loss(model(origins, directions, background), over(rgba, background))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()


@torch.no_grad()
def psnr(model: Model, views: Views) -> float:
    """The mean over the views, on white."""
    model.eval()
    white, per_view = torch.ones(3, device=views.poses.device), views.pixels[0].numel() // 4
    total = 0.0
    for view in range(len(views.poses)):
        error = torch.zeros((), device=white.device)
        for index in torch.arange(view * per_view, (view + 1) * per_view, device=white.device).split(2**17):
            origins, directions, rgba = views.rays(index)
            error += (model(origins, directions, white) - over(rgba, white)).square().sum()
        total -= 10 * math.log10(float(error) / (3 * per_view))
    return total / len(views.poses)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument(
        "scene", nargs="?", type=Path, help="a NeRF-synthetic folder; without one, a small ball"
    )
    parser.add_argument("--library", choices=LIBRARIES, default="marchkit")
    parser.add_argument("--steps", type=int, help="default 1000, or 100 for the ball")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args()
    if args.steps is not None and args.steps < 1:
        parser.error("--steps must be at least 1")
    if args.scene is None:
        training, test = ball_views(32, 1, args.device), ball_views(4, 2, args.device)
        side, batch, steps = 24, 512, args.steps or 100
    else:
        try:
            training, test = (load_views(args.scene, split, args.device) for split in ("train", "test"))
        except (OSError, KeyError, ValueError) as error:
            parser.error(f"cannot read the scene {args.scene}: {error!r}")
        side, batch, steps = 160, 8192, args.steps or 1000

    nerfacc = importlib.import_module(LIBRARIES[args.library])
    train(Model(nerfacc, side).to(args.device), training, 2, batch, args.seed)  # Loads the kernels, untimed.
    model = Model(nerfacc, side).to(args.device)
    wait = torch.cuda.synchronize if training.poses.is_cuda else lambda: None
    wait()
    start = time.perf_counter()
    train(model, training, steps, batch, args.seed)
    wait()
    seconds = round(time.perf_counter() - start, 2)
    result = {
        "library": args.library,
        "steps": steps,
        "train_seconds": seconds,
        "psnr": round(psnr(model, test), 3),
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
