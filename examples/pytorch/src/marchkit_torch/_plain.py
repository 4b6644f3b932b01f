"""The differentiable calls again, in PyTorch's ordinary operations.

These take what the kernels cannot: float64 and integers, other devices, whatever _modes.py finds to be
traced, and derivatives beyond the first. Nothing here waits for a GPU or depends on a tensor's contents.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor

from . import _modes


class PlainLayout(NamedTuple):
    """`description` is ray indices (n,), packed_info (rays, 2), or None for rays along the last axis.

    `longest_ray` is given only for indices that are known to ascend.
    """

    description: Tensor | None = None
    rays: Any = None
    longest_ray: int | None = None

    def plain(self) -> PlainLayout:
        return self

    def take(self, values: Tensor) -> Tensor:
        return values

    def restore(self, values: Tensor) -> Tensor:
        """Rows on no ray are zero."""
        if self.description is None or self.description.dim() == 1:
            return values
        return values.masked_fill(self.ray_indices(values.shape[0]) < 0, 0)

    def ray_indices(self, rows: int) -> Tensor:
        """-1 for a row on no ray."""
        assert self.description is not None
        if self.description.dim() == 1:
            return self.description
        starts, counts = self.description.long().unbind(1)
        names = torch.arange(1, starts.shape[0] + 1, device=starts.device)
        changes = starts.new_zeros(rows + 1).index_add(0, starts, names).index_add(0, starts + counts, -names)
        return changes[:-1].cumsum(0) - 1


def _weigh(a: Tensor, b: Tensor) -> Tensor:
    """a * b, but as in the kernels: zero wins over infinity, and an infinite factor gives no gradient."""
    endless = a.isinf() | b.isinf()
    extreme = (a.detach() * b.detach()).masked_fill((a == 0) | (b == 0), 0)
    return torch.where(endless, extreme, a.masked_fill(endless, 0) * b.masked_fill(endless, 0))


def scan(values: Tensor, layout: PlainLayout, product: bool, inclusive: bool) -> Tensor:
    if layout.description is None:
        if not inclusive:
            values = torch.cat([torch.full_like(values[..., :1], int(product)), values[..., :-1]], -1)
        return values.cumprod(-1) if product else values.cumsum(-1)
    # The rounds below depend on the number of samples, so a compiler would need a graph for each.
    if _modes.is_compiling() and values.dtype is torch.float32 and _operator_serves():
        return torch.ops.marchkit.scan(values, layout.description, product, inclusive)
    if not (values.is_floating_point() or values.is_complex()):
        values = values.long()  # As cumsum does.
    indices = layout.ray_indices(values.shape[0])
    if layout.longest_ray is not None:
        return _scan_by_doubling(values, indices, layout.longest_ray, product, inclusive)
    indices, order = torch.sort(indices, stable=True)
    return _scan_by_doubling(values[order], indices, values.shape[0], product, inclusive)[order.argsort()]


HAS_OPERATORS = hasattr(torch.library, "custom_op")


def _operator_serves() -> bool:
    return HAS_OPERATORS and not _modes.in_transform() and not _modes.in_forward_mode()


def _scan_by_doubling(
    values: Tensor, indices: Tensor, longest: int, product: bool, inclusive: bool
) -> Tensor:
    """One scan of all the rows, less each ray's start, would cancel digits and spread one ray's NaN."""
    rows = torch.arange(values.shape[0], device=values.device)

    def earlier(terms: Tensor, by: int) -> Tensor:
        return terms.roll(by).masked_fill((rows < by) | (indices.roll(by) != indices), int(product))

    values, reach = values.clone() if inclusive else earlier(values, 1), 1
    while reach < longest:
        values = values * earlier(values, reach) if product else values + earlier(values, reach)
        reach *= 2
    return values


def accumulate(weights: Tensor | None, values: Tensor, layout: PlainLayout) -> Tensor:
    terms = values if weights is None else _weigh(weights.unsqueeze(-1), values)
    if layout.description is None:
        return terms.sum(-2)
    if layout.description.dim() == 1:
        return terms.new_zeros((layout.rays, terms.shape[-1])).index_add(0, layout.description, terms)
    places = layout.ray_indices(terms.shape[0]) + 1
    return terms.new_zeros((layout.rays + 1, terms.shape[-1])).index_add(0, places, terms)[1:]


def weights(source: Tensor, t_starts: Any, t_ends: Any, layout: PlainLayout) -> tuple[Tensor, Tensor, Any]:
    """Weights, transmittance and, if there are distances and so the source is density, alpha."""
    if t_starts is None:
        trans = scan(1 - source, layout, product=True, inclusive=False)
        return trans * source, trans, None
    optical_depths = _weigh(source, t_ends - t_starts)
    trans = torch.exp(-scan(optical_depths, layout, product=False, inclusive=False))
    alphas = -torch.expm1(-optical_depths)
    return trans * alphas, trans, alphas


def render(
    source: Tensor,
    values: Tensor,
    t_starts: Tensor,
    t_ends: Tensor,
    layout: PlainLayout,
    is_density: bool,
    min_opacity: float,
) -> list[Any]:
    per_sample = weights(source, t_starts if is_density else None, t_ends, layout)
    opacity = accumulate(None, per_sample[0].unsqueeze(-1), layout)
    depth = accumulate(per_sample[0], (t_starts / 2 + t_ends / 2).unsqueeze(-1), layout)
    depth = depth / opacity.clamp_min(min_opacity) if min_opacity else depth
    return [accumulate(per_sample[0], values, layout), opacity, depth, *per_sample]


def distortion(w: Tensor, t_starts: Tensor, t_ends: Tensor, layout: PlainLayout) -> Tensor:
    midpoints = t_starts / 2 + t_ends / 2
    in_front, moment = (scan(x, layout, product=False, inclusive=False) for x in (w, _weigh(w, midpoints)))
    spread = 2 * (_weigh(in_front, midpoints) - moment) + _weigh(w, t_ends - t_starts) / 3
    return accumulate(w, spread.unsqueeze(-1), layout).squeeze(-1)


def pad(packed: Tensor, layout: PlainLayout, width: int) -> Tensor:
    indices = layout.ray_indices(packed.shape[0])
    places = scan(torch.ones_like(indices), layout, product=False, inclusive=False)
    size = layout.rays * width
    # One more row takes the samples that have no place.
    targets = (indices * width + places).masked_fill((indices < 0) | (places >= width), size)
    padded = packed.new_zeros((size + 1, packed.shape[1])).index_add(0, targets, packed)
    return padded[:size].view(layout.rays, width, packed.shape[1])


def pack_info(ray_indices: Tensor, rays: int) -> Tensor:
    counts = ray_indices.new_zeros(rays).index_add(0, ray_indices, torch.ones_like(ray_indices))
    return torch.stack([counts.cumsum(0) - counts, counts], 1)


def interlevel(edges: Tensor, cdf: Tensor, proposal_edges: Tensor, proposal_cdf: Tensor) -> Tensor:
    beyond, last = torch.searchsorted(proposal_edges, edges, right=True), proposal_edges.shape[1] - 1
    before, after = (proposal_cdf.gather(1, i.clamp(0, last)) for i in (beyond[:, :-1] - 1, beyond[:, 1:]))
    mass = cdf.diff()
    return (mass - (after - before)).clamp_min(0).square() / (mass + 1e-7)
