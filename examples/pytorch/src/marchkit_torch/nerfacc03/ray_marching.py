"""Marching through a grid, or through all of space."""

from __future__ import annotations

from typing import Callable

import torch
from torch import Tensor

from .. import _check, _march
from .._grid_module import GridModule
from .._modes import uncompiled
from .._shortcuts import without_grad
from .grid import Grid, _cells_of
from .intersection import _crossing

_FAR = 1e10
_ONE_HUGE_CELL = (-_FAR, -_FAR, -_FAR, _FAR, _FAR, _FAR, 0, 1, 1, 1, 1)


@uncompiled
def ray_marching(
    rays_o: Tensor,
    rays_d: Tensor,
    t_min: Tensor | None = None,
    t_max: Tensor | None = None,
    scene_aabb: Tensor | None = None,
    grid: Grid | None = None,
    sigma_fn: Callable[..., Tensor] | None = None,
    alpha_fn: Callable[..., Tensor] | None = None,
    early_stop_eps: float = 1e-4,
    alpha_thre: float = 0.0,
    near_plane: float | Tensor | None = None,
    far_plane: float | Tensor | None = None,
    render_step_size: float = 1e-3,
    stratified: bool = False,
    cone_angle: float = 0.0,
) -> tuple[Tensor, Tensor, Tensor]:
    """The ray_indices (n,), t_starts and t_ends (n, 1) of the steps in occupied cells.

    A ray runs from `t_min` to `t_max` if both are given, else through `scene_aabb`, else from 0 to 1e10; the
    planes, which may have a value for each ray, then narrow that. Given a field of (t_starts, t_ends,
    ray_indices), it drops the samples whose transmittance is below `early_stop_eps` or whose alpha is below
    `alpha_thre`.
    """
    if sigma_fn is not None and alpha_fn is not None:
        raise ValueError("give sigma_fn or alpha_fn, not both")
    if not render_step_size > 0:
        raise ValueError(f"render_step_size must be positive, got {render_step_size}")
    origins, directions = _march.checked_rays(rays_o, rays_d)
    if t_min is not None and t_max is not None:
        span: tuple[Tensor | float, Tensor | float] = (t_min, t_max)
    else:
        span = (0.0, _FAR) if scene_aabb is None else _crossing(origins, directions, "scene_aabb", scene_aabb)
    near = _march.bound(origins, True, t_min=span[0], near_plane=near_plane)
    far = _march.bound(origins, False, t_max=span[1], far_plane=far_plane)
    shape, cells = (
        (_ONE_HUGE_CELL, origins.new_ones(1, dtype=torch.bool)) if grid is None else _cells_of(grid, origins)
    )
    samples = _march.march(
        origins, directions, near + far, shape, cells, render_step_size, cone_angle, stratified
    )

    field, name = (alpha_fn, "alphas") if sigma_fn is None else (sigma_fn, "sigmas")
    n = samples.layout.samples
    if n == 0:
        if isinstance(grid, GridModule):
            grid._warn_if_untouched(cells)
    elif field is not None:
        columns = (samples.t_starts.unsqueeze(1), samples.t_ends.unsqueeze(1))
        source = _check.floats(name, without_grad(field, *columns, samples.ray_indices), (n, 1), origins)
        samples = _march.prune(samples, source, sigma_fn is not None, early_stop_eps, alpha_thre)
    ray_indices, t_starts, t_ends = samples.for_the_caller()
    return ray_indices, t_starts.unsqueeze(1), t_ends.unsqueeze(1)
