"""Between the library's offsets and nerfacc's three ways of saying which ray a sample is on."""

from __future__ import annotations

import math
from typing import Any, Union

import torch
from torch import Tensor

from . import _check, _modes, _plain
from ._memo import Memo
from ._native import Function, scratch, size_function
from ._plain import PlainLayout
from ._shortcuts import allocator, outside_inference

_offsets_from_ray_indices = Function("offsets_from_ray_indices")
_offsets_from_packed_info = Function("offsets_from_packed_info")
_ray_indices = Function("ray_indices")
_packed_info = Function("packed_info")
_segment_bytes = size_function("segment_bytes", 2)
_LONGEST_SHORT_RAY = size_function("longest_short_ray", 0)()


class Layout:
    """Rays that cover `samples` rows end to end. Without offsets they are equally long.

    Where the caller's rows are in another order, row i here is the caller's row order[i], of `rows`. No ray
    has more than `longest_ray` samples.
    """

    __slots__ = ("interleaved", "longest_ray", "offsets", "order", "rays", "rows", "samples", "words")

    def __init__(self, offsets: Tensor | None, rays: int, samples: int, longest_ray: int = 2**31) -> None:
        self.offsets, self.rays, self.samples, self.rows = offsets, rays, samples, samples
        self.longest_ray = longest_ray
        self.words = (offsets, rays, samples, longest_ray)
        self.order: Tensor | None = None
        self.interleaved = False

    def take(self, values: Tensor) -> Tensor:
        return values if self.order is None else values.index_select(0, self.order)

    def restore(self, values: Tensor) -> Tensor:
        """The reverse of take(). Rows on no ray are zero."""
        if self.order is None:
            return values
        return values.new_zeros((self.rows, *values.shape[1:])).index_copy(0, self.order, values)

    def scratch(self, on: Tensor) -> tuple[Tensor | None, int]:
        if self.longest_ray <= _LONGEST_SHORT_RAY:
            return None, 0
        return scratch(on, _segment_bytes(self.rays, self.samples))

    def plain(self) -> PlainLayout:
        """In this layout's own order, so still between take() and restore()."""
        if self.offsets is None:
            return PlainLayout()
        rows = torch.arange(self.samples, dtype=torch.int32, device=self.offsets.device)
        indices = torch.searchsorted(self.offsets, rows, right=True) - 1
        return PlainLayout(indices, self.rays, min(self.longest_ray, self.samples))


AnyLayout = Union[Layout, PlainLayout]

_layouts: Memo[Layout] = Memo()


def remember(ray_indices: Tensor, layout: Layout) -> None:
    """Spares later calls that are given this tensor a conversion and a wait."""
    _layouts.put(ray_indices, layout)


def dense(values: Tensor) -> Layout:
    return Layout(None, math.prod(values.shape[:-1]), values.numel())


def _find_offsets(function: Function, source: Tensor, rays: int, samples: int) -> Tensor:
    """The offsets, then the report's two flags, so that one copy brings all that the host needs."""
    memory = source.new_empty(rays + 3, dtype=torch.int32)
    function(source, source.long().contiguous(), samples, memory, rays, memory[rays + 1 :])
    return memory


def _convert(function: Function, name: str, source: Tensor, rays: int, samples: int) -> tuple[Layout, bool]:
    """The layout, and whether its rays cover the rows in order. This waits."""
    memory = _find_offsets(function, source, rays, samples)
    first, last, unsorted, out_of_range = torch.cat([memory[:1], memory[rays:]]).tolist()
    if out_of_range:
        raise ValueError(f"{name} has an entry out of range for {rays} rays and {samples} samples")
    return Layout(memory[: rays + 1], rays, samples), not unsorted and first == 0 and last == samples


def _captured(function: Function, name: str, source: Tensor, rays: int, samples: int) -> Layout:
    """A graph may be replayed on other contents, so it uses nothing remembered and converts each time."""
    memory = _find_offsets(function, source, rays, samples)
    in_order = (memory[0] == 0) & (memory[rays] == samples) & ~memory[rays + 1 :].bool().any()
    _modes.require(in_order, f"in a CUDA graph, {name} must be in range and cover the samples in order")
    return Layout(memory[: rays + 1], rays, samples)


def rays_named(ray_indices: Tensor) -> int:
    return max(int(ray_indices.max()) + 1, 0) if ray_indices.numel() else 0


def from_ray_indices(
    ray_indices: Any, n_rays: Any, beside: Tensor, name: str = "ray_indices", any_order: bool = False
) -> Layout:
    """For the rows of `beside`. Unless `any_order`, each ray's samples must be next to each other."""
    samples = beside.shape[0]
    indices = _check.integers(name, ray_indices, (samples,), beside)
    if _modes.is_capturing(indices):
        if n_rays is None:  # Counting them would wait. There are no more rays with samples than samples.
            indices, n_rays = (indices.diff(prepend=indices[:1]) != 0).cumsum(0), samples
        return _captured(_offsets_from_ray_indices, name, indices, _check.count("n_rays", n_rays), samples)
    layout = _layouts.get(indices)
    if layout is None or (n_rays is not None and n_rays != layout.rays):
        rays = _check.count("n_rays", rays_named(indices) if n_rays is None else n_rays)
        layout, in_order = _convert(_offsets_from_ray_indices, name, indices, rays, samples)
        if not in_order:
            ascending, order = torch.sort(indices, stable=True)
            layout, _ = _convert(_offsets_from_ray_indices, name, ascending, rays, samples)
            layout.order = outside_inference(order.clone)
            layout.interleaved = bool(((ascending.diff() == 0) & (order.diff() != 1)).any())
        _layouts.put(indices, layout)
    if layout.interleaved and not any_order:
        raise ValueError(f"{name} is not sorted: each ray's samples must be next to each other")
    return layout


def from_packed_info(packed_info: Any, rows: int, beside: Tensor | None, name: str = "packed_info") -> Layout:
    info = _check.integers(name, packed_info, (-1, 2), beside)
    if _modes.is_capturing(info):
        return _captured(_offsets_from_packed_info, name, info, info.shape[0], rows)
    layout = _layouts.get(info)
    if layout is not None and layout.rows == rows:
        return layout
    layout, in_order = _convert(_offsets_from_packed_info, name, info, info.shape[0], rows)
    if not in_order:
        starts, counts = info.long().unbind(1)
        offsets = torch.nn.functional.pad(counts.cumsum(0), (1, 0))
        samples = _check.count(f"the sum of the counts in {name}", int(offsets[-1]))
        layout = Layout(offsets.int(), info.shape[0], samples)
        shifts = (starts - offsets[:-1])[ray_indices_of(layout)]
        order = torch.arange(samples, device=info.device) + shifts
        layout.order, layout.rows = outside_inference(order.clone), rows
    return _layouts.put(info, layout)


def _must_be_plain(tensor: Tensor) -> bool:
    return _modes.is_traced() or not _modes.has_memory(tensor)


def by_ray_indices(
    ray_indices: Any, n_rays: Any, beside: Tensor, name: str = "ray_indices", any_order: bool = False
) -> AnyLayout:
    """from_ray_indices(), for a call that _plain.py has too."""
    # Only a wait could tell a graph whether indices that may be in any order need sorting.
    if _must_be_plain(beside) or (any_order and _modes.is_capturing(beside)):
        return PlainLayout(_check.integers(name, ray_indices, (beside.shape[0],), beside), n_rays)
    return from_ray_indices(ray_indices, n_rays, beside, name, any_order)


def by_packed_info(packed_info: Any, beside: Tensor) -> AnyLayout:
    """from_packed_info(), for a call that _plain.py has too."""
    if _must_be_plain(beside):
        return PlainLayout(_check.integers("packed_info", packed_info, (-1, 2), beside), packed_info.shape[0])
    return from_packed_info(packed_info, beside.shape[0], beside)


def resolve(
    name: str, values: Tensor, packed_info: Any = None, ray_indices: Any = None, n_rays: Any = None
) -> AnyLayout:
    """The layout of one value per sample: packed if either description is given, else by the last axis."""
    if packed_info is None and ray_indices is None:
        if values.dim() == 0:
            raise ValueError(f"{name} must have at least one dimension")
        return PlainLayout() if _must_be_plain(values) else dense(values)
    if values.dim() != 1:
        raise ValueError(f"{name} must have shape (n,) when packed, got {tuple(values.shape)}")
    if packed_info is not None:
        return by_packed_info(packed_info, values)
    return by_ray_indices(ray_indices, n_rays, values)


def ray_indices_of(layout: Layout) -> Tensor:
    """Of a packed layout, in its own order."""
    assert layout.offsets is not None
    indices = outside_inference(allocator(layout.offsets), (layout.samples,), torch.int64)
    _ray_indices(indices, *layout.words, indices)
    if layout.order is None:
        _layouts.put(indices, layout)
    return indices


def packed_info_of(layout: Layout, dtype: torch.dtype = torch.int64) -> Tensor:
    """Of a packed layout without an order."""
    assert layout.offsets is not None
    info = outside_inference(allocator(layout.offsets), (layout.rays, 2), torch.int64)
    _packed_info(info, *layout.words, info)
    info = outside_inference(info.to, dtype)
    _layouts.put(info, layout)
    return info


def pack_info(ray_indices: Any, n_rays: Any, dtype: torch.dtype | None = None) -> Tensor:
    indices = _check.integers("ray_indices", ray_indices, (-1,))
    rays = rays_named(indices) if n_rays is None else n_rays
    if _must_be_plain(indices):
        return _plain.pack_info(indices, rays).to(dtype or indices.dtype)
    layout = from_ray_indices(indices, rays, indices)
    if layout.order is not None:
        raise ValueError("ray_indices is not sorted")
    return packed_info_of(layout, dtype or indices.dtype)
