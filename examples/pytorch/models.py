"""One voxel field, rendered through nerfacc's interface and through marchkit_torch's own."""

from __future__ import annotations

from typing import Any

import marchkit_torch as mk
import torch
import torch.distributed as dist
from torch import Tensor

HALF_SIDE = 1.5
BOX = [-HALF_SIDE] * 3 + [HALF_SIDE] * 3
UPDATE_INTERVAL = 16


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
        self.grid = nerfacc.OccGridEstimator(BOX, resolution=min(side, 128))

    def update_grid(self, step: int) -> None:
        # The threshold is below the first density of 0.5, so training starts with every cell occupied.
        self.grid.update_every_n_steps(
            step,
            lambda points: self.field.density(points) * self.step_size,
            occ_thre=0.25 * self.step_size,
            ema_decay=0.8,
            n=UPDATE_INTERVAL,
        )

    def occupied(self) -> Tensor:
        return self.grid.binaries

    def render(self, origins: Tensor, directions: Tensor, background: Tensor) -> Tensor:
        return self(origins, directions, background)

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


class DirectModel(torch.nn.Module):
    """Its forward pass never waits, since the marched and the pruned samples each have a fixed capacity."""

    def __init__(self, side: int) -> None:
        super().__init__()
        self.step_size, self.field, self.grid = (
            HALF_SIDE / side,
            VoxelField(side),
            mk.Grid(BOX, min(side, 128)),
        )
        self.capacities = [0, 0]
        self._reports: list[Any] = []

    def update_grid(self, step: int) -> None:
        self.grid.update(
            self.field.density,
            warming_up=step < 256,
            scale=self.step_size,
            threshold=0.25 * self.step_size,
            decay=0.8,
        )

    def occupied(self) -> Tensor:
        return self.grid.export()

    def forward(self, origins: Tensor, directions: Tensor, background: Tensor) -> Tensor:
        """A ray that does not fit gets the background, and so trains nothing."""

        def points(samples: mk.Samples) -> Tensor:
            # Outside the box, the padding adds no zeros to any voxel's gradient.
            return mk.sample_points(rays, samples, padding=2 * HALF_SIDE)[0]

        rays = mk.Rays(origins, directions)
        marched = mk.march(rays, self.grid, self.capacities[0], step=self.step_size, jitter=self.training)
        with torch.no_grad():
            kept = mk.prune_invisible(
                marched, mk.from_density(self.field.density(points(marched))), self.capacities[1]
            )
        self._reports = [marched.report, kept.report]
        where = points(kept)
        source = mk.from_density(self.field.density(where))
        return mk.composite(kept, source, self.field.rgb(where), background=background).color

    @torch.no_grad()
    def render(self, origins: Tensor, directions: Tensor, background: Tensor) -> Tensor:
        """Every ray, after changing the capacities if they are too small or much too large. This waits."""
        while True:
            colors = self(origins, directions, background)
            needed = torch.stack([report.samples_needed for report in self._reports])
            if dist.is_initialized():  # Ranks must capture their graphs at the same steps.
                dist.all_reduce(needed, dist.ReduceOp.MAX)
            counts = needed.tolist()
            if all(1.05 * n <= room <= 1.5 * n + 1024 for n, room in zip(counts, self.capacities)):
                return colors
            self.capacities = [int(1.2 * n) + 512 for n in counts]
