"""Rays against boxes and cascaded grids."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from .. import _check, _geometry, _grid, _layout, _march
from .._modes import uncompiled
from .data_specs import RayIntervals, RaySamples

_JUST_AHEAD = torch.finfo(torch.float32).tiny


@uncompiled
def ray_aabb_intersect(
    rays_o: Tensor,
    rays_d: Tensor,
    aabbs: Tensor,
    near_plane: float = -math.inf,
    far_plane: float = math.inf,
    miss_value: float = math.inf,
) -> tuple[Tensor, Tensor, Tensor]:
    """Entry, exit and hit, each (n_rays, n_boxes). A box behind the origin is missed.

    The entry is raised to `near_plane` and the exit lowered to `far_plane`; neither changes what is hit.
    """
    origins, directions = _march.checked_rays(rays_o, rays_d)
    boxes = _check.floats("aabbs", aabbs, (-1, 6), origins)
    t_enter, t_exit, hit = _geometry.intersect(origins, directions, boxes, _JUST_AHEAD)
    if (near_plane, far_plane, miss_value) != (-math.inf, math.inf, math.inf):
        missed = ~hit
        t_enter.clamp_min_(near_plane).masked_fill_(missed, miss_value)
        t_exit.clamp_max_(far_plane).masked_fill_(missed, miss_value)
    return t_enter, t_exit, hit


def _enlarge_aabb(aabb: Tensor, factor: float) -> Tensor:
    """The box scaled about its centre. Private in nerfacc, but its users import it."""
    return _grid.scaled_box(aabb, factor)


def _shape_of(binaries: Any, aabbs: Any, beside: Tensor | None) -> _grid.Shape:
    size = _check.exact("binaries", binaries, torch.bool, None, beside).shape
    if len(size) != 4:
        raise ValueError(f"binaries must have shape (levels, x, y, z), got {tuple(size)}")
    return (*_grid.first_box("aabbs", _check.shaped("aabbs", aabbs, (size[0], 6))), 0, *size)


def _intervals_of(layout: _layout.Layout, t_starts: Tensor, t_ends: Tensor) -> RayIntervals:
    edges, values, is_left, is_right = _march.shared_edges(layout, t_starts, t_ends)
    return RayIntervals(
        values, _layout.packed_info_of(edges), _layout.ray_indices_of(edges), is_left, is_right
    )


def _pad(spec: Any, size: int) -> None:
    for name, tensor in vars(spec).items():
        if name != "packed_info":
            setattr(spec, name, torch.cat([tensor, tensor.new_zeros(size - len(tensor))]))


@uncompiled
@torch.no_grad()
def traverse_grids(
    rays_o: Tensor,
    rays_d: Tensor,
    binaries: Tensor,
    aabbs: Tensor,
    near_planes: Tensor | None = None,
    far_planes: Tensor | None = None,
    step_size: float | None = 1e-3,
    cone_angle: float | None = 0.0,
    traverse_steps_limit: int | None = None,
    over_allocate: bool | None = False,
    rays_mask: Tensor | None = None,
    t_sorted: Tensor | None = None,
    t_indices: Tensor | None = None,
    hits: Tensor | None = None,
) -> tuple[RayIntervals, RaySamples, Tensor]:
    """The intervals in occupied cells, their midpoints, and where each ray stopped.

    Pass the last as `near_planes` to go on after `traverse_steps_limit` samples. A `step_size` of 0 or less
    gives one interval for each cell. `over_allocate` pads the arrays, at their end, to the limit.
    `t_sorted`, `t_indices` and `hits` are not needed, and are ignored.
    """
    origins, directions = _march.checked_rays(rays_o, rays_d)
    limit = traverse_steps_limit if traverse_steps_limit and traverse_steps_limit > 0 else 0
    if over_allocate and not limit:
        raise ValueError("over_allocate needs a positive traverse_steps_limit")
    if step_size is None:
        raise TypeError("step_size must be a number, got None")
    mask = (
        None
        if rays_mask is None
        else _check.bools("rays_mask", rays_mask, (len(origins),), origins).contiguous()
    )
    near = _march.bound(origins, True, near_planes=0.0 if near_planes is None else near_planes)
    far = _march.bound(origins, False, far_planes=far_planes)
    boxes = _check.floats("aabbs", aabbs, (-1, 6), origins)
    shape = _shape_of(binaries, aabbs, origins)
    cap = min(int(limit), _march.NO_CAP) or _march.NO_CAP
    marched_samples = _march.march(
        origins, directions, (*near, *far), shape, binaries, step_size, cone_angle or 0.0, cap=cap, mask=mask
    )
    layout, (ray_indices, t_starts, t_ends) = marched_samples.layout, marched_samples.for_the_caller()
    info = _layout.packed_info_of(layout)
    intervals = _intervals_of(layout, t_starts, t_ends)
    samples = RaySamples(
        (t_starts + t_ends) * 0.5, info, ray_indices, torch.ones_like(t_ends, dtype=torch.bool)
    )

    # A ray stops at its last sample if it reached the limit, and otherwise where it leaves the grid.
    _, t_exit, hit = (
        column[:, 0] for column in _geometry.intersect(origins, directions, boxes[-1:], -math.inf)
    )
    marched = hit if mask is None else hit & mask
    stops = t_exit.masked_fill(~marched, -math.inf).clamp_max(far[1] if far[0] is None else far[0])
    stops = stops.clamp_min(near[1] if near[0] is None else near[0])
    if layout.samples:
        counts, last = info[:, 1], t_ends[(info.sum(1) - 1).clamp_min(0)]
        stops = torch.where((counts == cap) | ((counts > 0) & (last > stops)), last, stops)

    if over_allocate:
        size = int(limit) * (len(origins) if mask is None else int(mask.sum()))
        _pad(intervals, 2 * size)
        _pad(samples, size)
    return intervals, samples, stops


def _traverse_grids_0_5_2(
    rays_o: Tensor,
    rays_d: Tensor,
    binaries: Tensor,
    aabbs: Tensor,
    near_planes: Tensor | None = None,
    far_planes: Tensor | None = None,
    step_size: float | None = 1e-3,
    cone_angle: float | None = 0.0,
) -> tuple[RayIntervals, RaySamples]:
    """The intervals in occupied cells, and their midpoints. This is traverse_grids() as 0.5.2 has it."""
    return traverse_grids(rays_o, rays_d, binaries, aabbs, near_planes, far_planes, step_size, cone_angle)[:2]
