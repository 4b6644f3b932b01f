"""The occupancy-grid sampler."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import torch
from torch import Tensor

from ... import _check, _grid, _march
from ..._grid_module import GridModule, parse_box, parse_resolution
from ..._modes import uncompiled
from ..._shortcuts import without_grad
from ..grid import _shape_of
from .base import AbstractEstimator


class OccGridEstimator(GridModule, AbstractEstimator):
    """A cascade of `levels` grids, in which level l covers `roi_aabb` scaled by 2**l. It starts empty.

    `binaries` (levels, x, y, z) says which cells are sampled. `occs` holds their running opacity, flat, with
    -1 for invisible cells. Both may be edited or replaced.
    """

    DIM: int = 3
    aabbs: Tensor
    binaries: Tensor

    def __init__(
        self,
        roi_aabb: Sequence[float] | Tensor,
        resolution: int | Sequence[int] | Tensor = 128,
        levels: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        if "contraction_type" in kwargs:
            raise ValueError("contraction_type belongs to marchkit_torch.nerfacc03.OccupancyGrid")
        box, size = parse_box(roi_aabb), parse_resolution(resolution)
        self.levels = _check.count("levels", levels, 1)
        self.cells_per_lvl = int(size.prod())
        _grid.sizes_of((*_grid.first_box("roi_aabb", box), 0, self.levels, *size.tolist()))
        self.register_buffer("resolution", size)
        self.register_buffer("aabbs", _grid.cascade(box, self.levels))
        self.register_buffer("occs", torch.zeros(self.levels * self.cells_per_lvl))
        self.register_buffer("binaries", torch.zeros((self.levels, *size.tolist()), dtype=torch.bool))

    @uncompiled
    def sampling(
        self,
        rays_o: Tensor,
        rays_d: Tensor,
        sigma_fn: Callable[..., Tensor] | None = None,
        alpha_fn: Callable[..., Tensor] | None = None,
        near_plane: float | Tensor = 0.0,
        far_plane: float | Tensor = 1e10,
        t_min: Tensor | None = None,
        t_max: Tensor | None = None,
        render_step_size: float = 1e-3,
        early_stop_eps: float = 1e-4,
        alpha_thre: float = 0.0,
        stratified: bool = False,
        cone_angle: float = 0.0,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The ray_indices, t_starts and t_ends of the steps in occupied cells.

        Given a field of (t_starts, t_ends, ray_indices), it drops the samples whose transmittance is below
        `early_stop_eps`, or whose alpha is below both `alpha_thre` and the mean of `occs`.
        """
        origins, directions = _march.checked_rays(rays_o, rays_d)
        if t_min is None and t_max is None and type(near_plane) is type(far_plane) is float:
            bounds: tuple[Any, ...] = (None, near_plane, None, far_plane)
        else:
            bounds = _march.bound(origins, True, t_min=t_min, near_plane=near_plane)
            bounds += _march.bound(origins, False, t_max=t_max, far_plane=far_plane)
        cells = self.binaries
        shape = _shape_of(cells, self.aabbs, origins)
        samples = _march.march(
            origins, directions, bounds, shape, cells, render_step_size, cone_angle, stratified
        )

        field, name = (alpha_fn, "alphas") if sigma_fn is None else (sigma_fn, "sigmas")
        if samples.layout.samples == 0:
            self._warn_if_untouched(cells)
        elif field is not None and (early_stop_eps > 0 or alpha_thre > 0):
            found = without_grad(field, samples.t_starts, samples.t_ends, samples.ray_indices)
            source = _check.floats(name, found, (samples.layout.samples,), origins, strided_dims=1)
            cap = _grid.mean_of(_check.shaped("occs", self.occs, None, origins)) if alpha_thre > 0 else None
            samples = _march.prune(samples, source, sigma_fn is not None, early_stop_eps, alpha_thre, cap)
        return samples.for_the_caller()

    @uncompiled
    def update_every_n_steps(
        self,
        step: int,
        occ_eval_fn: Callable[..., Tensor],
        occ_thre: float = 1e-2,
        ema_decay: float = 0.95,
        warmup_steps: int = 256,
        n: int = 16,
    ) -> None:
        """At every n-th step, sets occs = max(ema_decay * occs, occ_eval_fn(points)) and thresholds them.

        It visits every cell before `warmup_steps`, and then a quarter of them and the occupied ones.
        """
        if self._update_is_due(step, n):
            self._update(
                step=step,
                occ_eval_fn=occ_eval_fn,
                occ_thre=occ_thre,
                ema_decay=ema_decay,
                warmup_steps=warmup_steps,
            )

    @uncompiled
    @torch.no_grad()
    def _update(
        self,
        step: int,
        occ_eval_fn: Callable[..., Tensor],
        occ_thre: float = 0.01,
        ema_decay: float = 0.95,
        warmup_steps: int = 256,
    ) -> None:
        shape, occs = self._checked_state()
        options = (ema_decay, occ_thre, bool(step < warmup_steps), self._seed_for(step))
        self.binaries = _grid.updated(shape, self.binaries, occs, occs < 0, occ_eval_fn, *options)

    @uncompiled
    @torch.no_grad()
    def mark_invisible_cells(
        self, K: Tensor, c2w: Tensor, width: int, height: int, near_plane: float = 0.0, chunk: int = 32**3
    ) -> None:
        """Sets `occs` to -1 where no camera sees a cell, or one sees it before `near_plane`; else to 0.

        `K` is (n, 3, 3) or (1, 3, 3); `c2w` is (n, 3, 4) or (n, 4, 4), with OpenCV's axes. Earlier marks
        stay. `chunk` is ignored, since nothing is stored for each camera and cell.
        """
        shape, occs = self._checked_state()
        size = (_check.count("width", width, 1), _check.count("height", height, 1))
        marks = _grid.invisible(shape, self.binaries, _camera_rows(K, c2w, occs), size, near_plane) | (
            occs < 0
        )
        occs.zero_().masked_fill_(marks, -1)

    def _checked_state(self) -> tuple[_grid.Shape, Tensor]:
        shape = _shape_of(self.binaries, self.aabbs, None)
        return shape, _check.shaped("occs", self.occs, (self.binaries.numel(),), self.binaries)


def _camera_rows(K: Tensor, c2w: Tensor, beside: Tensor) -> Tensor:
    poses = _check.shaped("c2w", c2w, (-1, -1, 4), beside).cpu().double()
    intrinsics = _check.shaped("K", K, (-1, 3, 3), beside).cpu().double()
    if len(poses) == 0 or poses.shape[1] not in (3, 4) or not bool(poses.isfinite().all()):
        raise ValueError(
            f"c2w must be one or more finite 3x4 or 4x4 matrices, got shape {tuple(poses.shape)}"
        )
    if len(intrinsics) not in (1, len(poses)):
        raise ValueError(f"K must have 1 or {len(poses)} matrices, got {len(intrinsics)}")
    for name, matrices in (("K", intrinsics), ("c2w", poses[:, :3, :3])):
        if not bool((matrices.det().abs() > 0).all() and matrices.isfinite().all()):
            raise ValueError(f"{name} must be finite and invertible")
    intrinsics = intrinsics.expand(len(poses), 3, 3)
    # A camera has positive focal lengths and no skew. Whatever else K holds goes into the pose's axes.
    plain = intrinsics * torch.tensor([[1, 0, 1], [0, 1, 1], [0, 0, 1]], device="cpu")
    plain.diagonal(dim1=1, dim2=2).abs_()
    axes = poses[:, :3, :3] @ torch.linalg.solve(intrinsics, plain)
    matrices = torch.cat([axes, poses[:, :3, 3:]], 2).flatten(1)
    return (
        torch.cat([plain[:, [0, 1, 0, 1], [0, 1, 2, 2]], matrices], 1).float().to(beside.device).contiguous()
    )
