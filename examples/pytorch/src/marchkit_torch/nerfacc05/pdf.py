"""Search and inverse-CDF sampling along rays. Neither has a gradient."""

from __future__ import annotations

import torch
from torch import Tensor

from .. import _bins, _check, _layout
from .._layout import Layout
from .._modes import uncompiled
from .data_specs import RayIntervals, RaySamples
from .grid import _intervals_of


def _values_of(
    name: str, spec: RayIntervals | RaySamples, beside: Tensor | None = None
) -> tuple[Layout, Tensor]:
    if not hasattr(spec, "vals"):
        raise TypeError(f"{name} must be a RayIntervals or a RaySamples, got {type(spec).__name__}")
    values = _check.floats(f"{name}.vals", spec.vals, None, beside)
    if values.dim() > 1:
        return _layout.dense(values), values
    if values.dim() == 0 or spec.packed_info is None:
        raise ValueError(f"{name} must have vals of shape (n_rays, n), or of shape (n,) with packed_info")
    layout = _layout.from_packed_info(spec.packed_info, len(values), values, f"{name}.packed_info")
    return layout, layout.take(values)


@uncompiled
@torch.no_grad()
def searchsorted(
    sorted_sequence: RayIntervals | RaySamples, values: RayIntervals | RaySamples
) -> tuple[Tensor, Tensor]:
    """The indices of the keys to the left and right of each value, clamped to its ray's keys.

    They count within the ray for dense values, and within all the keys for flat ones.
    """
    key_layout, keys = _values_of("sorted_sequence", sorted_sequence)
    layout, queries = _values_of("values", values, keys)
    if layout.rays != key_layout.rays:
        raise ValueError(f"values has {layout.rays} rays, but sorted_sequence has {key_layout.rays}")
    sides = _bins.search(key_layout, keys, layout, queries)
    if key_layout.order is not None and key_layout.samples and layout.offsets is not None:
        sides = [torch.where(side < 0, side, key_layout.order[side]) for side in sides]
    return layout.restore(sides[0]), layout.restore(sides[1])


@uncompiled
@torch.no_grad()
def importance_sampling(
    intervals: RayIntervals, cdfs: Tensor, n_intervals_per_ray: Tensor | int, stratified: bool = False
) -> tuple[RayIntervals, RaySamples]:
    """New intervals and their centres, at even quantiles of `cdfs`, given at the edges of `intervals`.

    One count for all rays gives dense results, and a tensor of counts gives flat ones.
    """
    layout, edges = _values_of("intervals", intervals)
    cdf = layout.take(_check.floats("cdfs", cdfs, intervals.vals.shape, edges))
    rays = edges.shape[:-1] if layout.offsets is None else (layout.rays,)
    if not isinstance(n_intervals_per_ray, Tensor) or n_intervals_per_ray.dim() == 0:
        n = _check.count("n_intervals_per_ray", n_intervals_per_ray, 1)
        new_edges, centers = edges.new_empty((*rays, n + 1)), edges.new_empty((*rays, n))
        bins = Layout(None, layout.rays, layout.rays * n)
        _bins.resample_centers(layout, edges, cdf, stratified, bins, (None, None, new_edges, centers))
        return RayIntervals(new_edges), RaySamples(centers)

    counts = _check.integers("n_intervals_per_ray", n_intervals_per_ray.reshape(-1), (layout.rays,), edges)
    bins = _bins.packed_bins(edges, layout, counts.clamp(-1, 2**31 - 1).int().contiguous())
    t_starts, t_ends, centers = (edges.new_empty(bins.samples) for _ in range(3))
    _bins.resample_centers(layout, edges, cdf, stratified, bins, (t_starts, t_ends, None, centers))
    samples = RaySamples(centers, _layout.packed_info_of(bins), _layout.ray_indices_of(bins))
    return _intervals_of(bins, t_starts, t_ends), samples
