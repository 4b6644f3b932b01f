"""Finding samples and hits. Nothing here has a gradient."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _check, _march
from .._modes import uncompiled
from .._native import Function, for_each_source, random_counter, scratch
from .grid import Grid, grid_words
from .rays import Rays, ray_words
from .samples import Samples, intervals_of, room_for_samples
from .sources import OpacitySource, checked_source

_march_packed = Function("march_packed")
_list_cells = Function("list_cells")
_first_hit = Function("first_hit")
_prune_raw = for_each_source("prune_raw")


def step_words(
    step: Any, cone_angle: Any, max_step: Any, start_at_box: bool, cap: int, counter: Tensor | None
) -> tuple[Any, ...]:
    sizes = (
        _check.number("step", step),
        _check.number("cone_angle", cone_angle),
        _check.number("max_step", max_step),
    )
    return *sizes, bool(start_at_box), cap, -1, counter


@uncompiled
def march(
    rays: Rays,
    grid: Grid,
    capacity: int,
    *,
    step: float,
    cone_angle: float = 0.0,
    max_step: float = math.inf,
    start_at_box: bool = False,
    max_samples_per_ray: int = _march.NO_CAP,
    jitter: bool = False,
) -> Samples:
    """The steps whose midpoints are in occupied cells, in tensors of `capacity` rows.

    A step at t is min(max(step, cone_angle * t), max_step) long. The first is at t_min or, with
    `start_at_box`, where the ray enters the grid. `jitter` shifts each ray's steps by a draw from the
    device's generator.

    If the samples do not all fit, the leading rays that do are kept whole and the rest are empty. The
    result's report says how many those are, and what capacity would have held them all.
    """
    count, origins, *_ = batch = ray_words(rays)
    cap = _check.count("max_samples_per_ray", max_samples_per_ray)
    options = step_words(step, cone_angle, max_step, start_at_box, cap, random_counter(origins, jitter))
    samples, output = room_for_samples(origins, count, capacity, cap)
    _march_packed(
        origins,
        *batch,
        *grid_words(grid, origins),
        *options,
        *output,
        *scratch(origins, _march.march_bytes(count)),
    )
    return samples


@uncompiled
def march_cells(
    rays: Rays, grid: Grid, capacity: int, *, max_samples_per_ray: int = _march.NO_CAP
) -> Samples:
    """As march(), but with an interval for each occupied cell that a ray crosses, its cell and its face.

    A face is 2 * axis, plus 1 for the upper one, or -1 where the ray starts inside the cell.
    """
    count, origins, *_ = batch = ray_words(rays)
    cap = _check.count("max_samples_per_ray", max_samples_per_ray)
    cells, faces = origins.new_zeros((2, _check.count("capacity", capacity)), dtype=torch.int32)
    samples, output = room_for_samples(origins, count, capacity, cap, cells=cells, faces=faces)
    _list_cells(
        origins,
        *batch,
        *grid_words(grid, origins),
        cap,
        *output,
        cells,
        faces,
        *scratch(origins, _march.march_bytes(count)),
    )
    return samples


class Hits(NamedTuple):
    """For each ray, as in march_cells(). A miss is (inf, -1, -1)."""

    t: Tensor
    cells: Tensor
    faces: Tensor


@uncompiled
def first_hit(rays: Rays, grid: Grid) -> Hits:
    """Where each ray enters its first occupied cell."""
    count, origins, *_ = batch = ray_words(rays)
    hits = Hits(origins.new_empty(count), *origins.new_empty((2, count), dtype=torch.int32))
    _first_hit(origins, *batch, *grid_words(grid, origins), *hits)
    return hits


@uncompiled
def prune_invisible(
    samples: Samples,
    source: OpacitySource,
    capacity: int | None = None,
    *,
    early_stop_eps: float = 1e-4,
    alpha_threshold: float = 0.0,
    alpha_threshold_cap: Tensor | None = None,
) -> Samples:
    """The samples whose transmittance reaches `early_stop_eps` and whose alpha reaches `alpha_threshold`.

    `alpha_threshold_cap`, such as a grid's `mean`, bounds that threshold from the device. The capacity is by
    default that of `samples`. A smaller one saves later calls their padding, and overflows as in march().
    """
    layout, t_starts, t_ends = intervals_of(samples)
    raw, activation = checked_source(source, t_starts)
    indices = samples.ray_indices
    if indices is not None:
        indices = _check.exact("samples.ray_indices", indices, torch.int64, raw.shape, raw).contiguous()
    cap = (
        None
        if alpha_threshold_cap is None
        else _check.floats("alpha_threshold_cap", alpha_threshold_cap, (), raw)
    )
    options = (
        _check.number("early_stop_eps", early_stop_eps),
        _check.number("alpha_threshold", alpha_threshold),
        cap,
    )
    rows = layout.samples if capacity is None else capacity
    kept, output = room_for_samples(raw, layout.rays, rows, layout.longest_ray, slot_rays=samples.slot_rays)
    memory = scratch(raw, _march.prune_bytes(layout.rays, layout.samples))
    _prune_raw[source.is_density](
        raw,
        *layout.words,
        indices,
        t_starts,
        t_ends,
        raw,
        raw.stride(0),
        *activation,
        *options,
        *output,
        *memory,
    )
    return kept
