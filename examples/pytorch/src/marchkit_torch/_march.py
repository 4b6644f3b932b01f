"""Marching and pruning. Each usually waits once, for the number of samples."""

from __future__ import annotations

import math
from typing import Any, Callable

import torch
from torch import Tensor

from . import _check, _grid, _modes
from ._layout import Layout, remember
from ._native import Function, random_seed, scratch, size_function
from ._shortcuts import allocator, outside_inference

_march = Function("march")
_march_cells = Function("march_cells")
_prune_invisible = Function("prune_invisible")
_shared_edges = Function("shared_edges")
march_bytes = size_function("march_bytes", 1)
prune_bytes = size_function("prune_bytes", 2)
_edges_bytes = size_function("edges_bytes", 1)

NO_CAP = 2**22

# Samples a ray in the last march with each step. With room for that guess, both passes are queued before
# the one wait. A wrong guess costs a second wait, and changes no result.
_samples_per_ray: dict[tuple[float, float], float] = {}
_LARGEST_GUESS = 2**22


class Samples:
    __slots__ = ("layout", "ray_indices", "t_ends", "t_starts")

    def __init__(self, layout: Layout, arrays: tuple[Tensor, Tensor, Tensor]) -> None:
        """`arrays` may have room for more samples than `layout` has."""
        self.layout, n = layout, layout.samples
        self.ray_indices, self.t_starts, self.t_ends = (
            arrays[0].resize_(n),
            arrays[1].resize_(n),
            arrays[2].resize_(n),
        )

    def for_the_caller(self) -> tuple[Tensor, Tensor, Tensor]:
        remember(self.ray_indices, self.layout)
        return self.ray_indices, self.t_starts, self.t_ends


def _arrays(empty: Callable[..., Tensor], n: int) -> tuple[Tensor, Tensor, Tensor]:
    """Room for ray indices, t_starts and t_ends."""
    shape = (n,)
    return outside_inference(empty, shape, torch.int64), empty(shape), empty(shape)


def source_words(source: Tensor, is_density: bool) -> tuple[Tensor, int, bool]:
    """Density or alpha: flat with any stride, or contiguous."""
    return source, source.stride(0) if source.dim() == 1 else 1, is_density


def checked_rays(
    rays_o: Any, rays_d: Any, names: tuple[str, str] = ("rays_o", "rays_d")
) -> tuple[Tensor, Tensor]:
    origins = _check.floats(names[0], rays_o)
    if origins.dim() != 2 or origins.shape[1] != 3:
        raise ValueError(f"{names[0]} must have shape (n, 3), got {tuple(origins.shape)}")
    return origins, _check.floats(names[1], rays_d, origins.shape, origins)


def bound(origins: Tensor, lower: bool, **given: Any) -> tuple[Tensor | None, float]:
    """The words of the tightest of these bounds on t. Each is None, a number, or one for each ray."""
    each: Tensor | None = None
    limit: float | None = None
    for name, value in given.items():
        if value is None:
            continue
        if type(value) is float and limit is None:
            limit = value
        elif isinstance(value, Tensor) and (value.numel() != 1 or value.device == origins.device):
            rays = (origins.shape[0],)
            values = value.detach().reshape(1).expand(rays) if value.numel() == 1 else value.detach()
            values = _check.single(_check.shaped(name, values, rays, origins))
            each = values if each is None else each.maximum(values) if lower else each.minimum(values)
        else:
            plane = _check.number(name, value)
            limit = plane if limit is None else max(plane, limit) if lower else min(plane, limit)
    if limit is None:
        return each, -math.inf if lower else math.inf
    return None if each is None else each.clamp_min(limit) if lower else each.clamp_max(limit), limit


def march(
    origins: Tensor,
    directions: Tensor,
    bounds: tuple[Any, ...],
    shape: _grid.Shape,
    cells: Tensor,
    step: float,
    cone_angle: float,
    stratified: bool = False,
    cap: int = NO_CAP,
    mask: Tensor | None = None,
) -> Samples:
    """`bounds` is two results of bound(). A step that is not positive gives one sample for each cell."""
    rays, step, cone_angle = origins.shape[0], float(step), float(cone_angle)
    ray_words = (rays, origins, directions, *bounds, mask)
    empty = allocator(origins)
    offsets = empty((rays + 1,), torch.int32)
    if step <= 0:
        call, capacity = _march_cells, 0
        first = again = (*ray_words, *_grid.packed(shape, cells), cap, *scratch(origins, march_bytes(rays)))
    else:
        call, capacity = _march, int(1.25 * rays * _samples_per_ray.get((step, cone_angle), 0.0))
        capacity = capacity if capacity <= _LARGEST_GUESS else 0
        size = 8 * _grid.sizes_of(shape).words + march_bytes(rays)
        memory = empty((size,), torch.uint8), size
        seed = random_seed(origins) if stratified else -1
        task = (*ray_words, *shape, step, cone_angle, math.inf, False, cap, seed, None, *memory)
        first, again = (*task, cells.contiguous()), (*task, None)

    arrays = _arrays(empty, capacity)
    n, too_long, too_fine, _, longest = call.ask(origins, *first, offsets, rays, capacity, cap, *arrays)
    layout = Layout(offsets, rays, n, longest)
    if n > capacity:
        arrays = _arrays(empty, n)
        call.follow_up(origins, *again, *layout.words, *arrays)
    if len(_samples_per_ray) > 16:
        _samples_per_ray.clear()
    _samples_per_ray[step, cone_angle] = n / max(rays, 1)
    if too_long:
        _modes.warn("rays were cut short after 2**22 steps; narrow their near and far planes")
    if too_fine:
        _modes.warn("rays were cut short where the step is too small for float32")
    return Samples(layout, arrays)


def alpha_threshold(alpha_thre: float) -> float:
    """nerfacc tests alpha only against a positive threshold."""
    return -math.inf if alpha_thre <= 0 else alpha_thre


def prune(
    samples: Samples,
    source: Tensor,
    is_density: bool,
    early_stop_eps: float,
    alpha_thre: float,
    alpha_thre_cap: Tensor | None = None,
) -> Samples:
    _, rays, n, longest = samples.layout.words
    # The user's callback has had these tensors, and the kernel trusts their size.
    given = (samples.ray_indices, samples.t_starts, samples.t_ends)
    for tensor in given:
        if tensor.numel() != n:
            raise ValueError("sigma_fn and alpha_fn must not resize their arguments")
    empty = allocator(source)
    offsets = empty((rays + 1,), torch.int32)
    arrays = _arrays(empty, n)
    options = (early_stop_eps, alpha_threshold(alpha_thre), alpha_thre_cap)
    memory = scratch(source, prune_bytes(rays, n))
    inputs = (*samples.layout.words, *given, *source_words(source, is_density))
    output = (offsets, rays, n, longest, *arrays)
    kept = _prune_invisible.follow_up(source, *inputs, *options, *output, *memory)[0]
    return Samples(Layout(offsets, rays, kept, longest), arrays)


def shared_edges(layout: Layout, t_starts: Tensor, t_ends: Tensor) -> tuple[Layout, Tensor, Tensor, Tensor]:
    """The layout of the edges, their values, and whether a sample starts and ends at each."""
    capacity = 2 * layout.samples
    offsets, values = t_starts.new_empty(layout.rays + 1, dtype=torch.int32), t_starts.new_empty(capacity)
    is_start, is_end = (t_starts.new_empty(capacity, dtype=torch.bool) for _ in range(2))
    memory = scratch(t_starts, _edges_bytes(layout.rays))
    output = (capacity, offsets, values, is_start, is_end)
    n = _shared_edges.ask(t_starts, *layout.words, t_starts, t_ends, *output, *memory)[0]
    return Layout(offsets, layout.rays, n), values.resize_(n), is_start.resize_(n), is_end.resize_(n)
