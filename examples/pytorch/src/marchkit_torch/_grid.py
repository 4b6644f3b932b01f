"""Occupancy grids. The caller's tensors are the state; the library's packed bits are made from them."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

import torch
from torch import Tensor

from . import _check, _modes
from ._memo import Memo
from ._native import NO_ACTIVATION, Function, scratch, size_function

_grid_sizes = Function("grid_sizes")
build_grid = Function("build_grid")
_export_grid = Function("export_grid")
draw_grid_points = Function("draw_grid_points")
apply_grid_values = Function("apply_grid_values")
_mark_invisible_cells = Function("mark_invisible_cells")
_camera_bytes = size_function("camera_bytes", 1)

# A grid's shape as words: the box (6), the contraction, the levels and the resolution (3).
Shape = tuple[Any, ...]

_boxes: Memo[tuple[float, ...]] = Memo()


class Sizes(NamedTuple):
    words: int
    update_bytes: int
    points_after_warmup: int


@functools.lru_cache(maxsize=64)
def sizes_of(shape: Shape) -> Sizes:
    """Raises if the shape is not valid."""
    return Sizes(*_grid_sizes.ask(torch.empty(0, device="cpu"), *shape)[:3])


def first_box(name: str, boxes: Tensor) -> tuple[float, ...]:
    """The first of a cascade's boxes, on the host. This waits once for each new or edited tensor."""
    box = _boxes.get(boxes)
    if box is not None and _modes.is_capturing(boxes):
        same = torch.stack([now == then for now, then in zip(boxes.reshape(-1)[:6], box)]).all()
        _modes.require(same, f"{name} has changed since the CUDA graph was captured; capture it again")
    if box is None:
        _modes.require_eager()
        given = boxes.detach().reshape(-1, 6).cpu().double()
        if len(given) == 0 or not bool(given.isfinite().all() and (given[0, :3] < given[0, 3:]).all()):
            raise ValueError(f"{name} must be finite, with each minimum below its maximum")
        expected = cascade(given[0], len(given))
        slack = expected.abs().amax(1, keepdim=True) * (1e-5 if boxes.element_size() > 2 else 1e-2)
        if bool(((given - expected).abs() > slack).any()):
            raise ValueError(
                f"{name} must be a cascade: each box twice the one before, about the same centre"
            )
        box = _boxes.put(boxes, tuple(given[0].tolist()))
    return box


def scaled_box(box: Tensor, factor: float) -> Tensor:
    lo, hi = box[:3], box[3:]
    middle, reach = (lo + hi) * 0.5, (hi - lo) * (0.5 * factor)
    return torch.cat([middle - reach, middle + reach])


def cascade(box: Tensor, levels: int) -> Tensor:
    return torch.stack([scaled_box(box, 2**level) for level in range(levels)])


def packed(shape: Shape, cells: Tensor) -> tuple[Any, ...]:
    """The words of a grid, from a bool for each cell of the shape.

    Packed anew each time, since PyTorch does not count edits through `.data`, NumPy or a collective.
    """
    bits = cells.new_empty(sizes_of(shape).words, dtype=torch.int64)
    build_grid(cells, *shape, bits, cells.contiguous())
    return (*shape, bits)


def unpacked(shape: Shape, bits: Tensor) -> Tensor:
    """(levels, x, y, z) bools."""
    cells = bits.new_empty(shape[7:], dtype=torch.bool)
    _export_grid(bits, *shape, bits, cells)
    return cells


def mean_of(occs: Tensor) -> Tensor:
    return occs.detach().mean(dtype=torch.float32)


def _state(shape: Shape, cells: Tensor, values: Tensor, marks: Tensor | None) -> tuple[Any, ...]:
    return (*packed(shape, cells), values, marks, cells.new_zeros(1, dtype=torch.int64), values.new_empty(1))


def field_results(name: str, results: Any, points: Tensor) -> Tensor:
    found = _check.shaped(f"the result of {name}", results, None, points)
    if found.shape not in ((len(points),), (len(points), 1)):
        raise ValueError(f"{name} must return shape ({len(points)}, 1), got {tuple(found.shape)}")
    return found.reshape(-1)


def updated(
    shape: Shape,
    cells: Tensor,
    occs: Tensor,
    marks: Tensor | None,
    field: Callable[..., Tensor],
    decay: float,
    threshold: float,
    warming_up: bool,
    seed: int,
) -> Tensor:
    """One update. It changes `occs` in place, except where marked, and returns the new bools."""
    if not 0 <= decay <= 1:
        raise ValueError(f"ema_decay must be between 0 and 1, got {decay}")
    sizes = sizes_of(shape)
    values = torch.where(occs > 0, occs, torch.zeros_like(occs)).float().contiguous()  # NaN becomes 0.
    state = _state(shape, cells, values, marks)
    options = (decay, threshold, 1.0, warming_up, seed)
    memory = scratch(cells, sizes.update_bytes)

    capacity = cells.numel() if warming_up else sizes.points_after_warmup
    points, visited = values.new_empty((capacity, 3)), values.new_empty(capacity, dtype=torch.int32)
    drawn = visited.new_empty(1)
    draw_grid_points(cells, *state, *options, capacity, points, visited, drawn, *memory)
    n = int(drawn)

    # At most a level's worth at a time, which is what fields written for nerfacc have room for.
    results, per_level = values.new_empty(n), cells.shape[-3:].numel()
    for first in range(0, n, per_level):
        part = points[first : min(first + per_level, n)]
        results[first : first + len(part)] = field_results("occ_eval_fn", field(part), part)

    apply_grid_values(cells, *state, *options, n, visited, None, results, *NO_ACTIVATION, *memory)
    occs.copy_(values if marks is None else torch.where(marks, occs.float(), values))
    return unpacked(shape, state[len(shape)]).view(cells.shape)


def invisible(shape: Shape, cells: Tensor, cameras: Tensor, size: Sequence[int], near_plane: float) -> Tensor:
    """A flat bool for each cell. native/invisible_cells.cu describes the rows of `cameras`."""
    marks = cells.new_zeros(cells.numel())
    state = _state(shape, cells, cameras.new_zeros(cells.numel()), marks)
    memory = scratch(cells, _camera_bytes(len(cameras)))
    _mark_invisible_cells(cells, *state, cameras, len(cameras), *size, near_plane, *memory)
    return marks
