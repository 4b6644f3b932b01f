"""The pictures that train.py fits, and their rays."""

from __future__ import annotations

import json
import math
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from PIL import Image
from torch import Tensor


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

    def batch(
        self, size: int, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """Random pixels' origins and directions, a random background, and their colours over it."""
        device = self.poses.device
        index = torch.randint(self.pixels.numel() // 4, (size,), generator=generator, device=device)
        background = torch.rand(3, generator=generator, device=device)
        origins, directions, rgba = self.rays(index)
        return origins, directions, background, over(rgba, background)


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


def over(rgba: Tensor, background: Tensor) -> Tensor:
    return rgba[:, :3] * rgba[:, 3:] + background * (1 - rgba[:, 3:])
