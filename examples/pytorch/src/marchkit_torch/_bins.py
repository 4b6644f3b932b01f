"""Resampling, search and the proposal sampler's steps."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from . import _plain
from ._autograd import needs_replay, replay
from ._layout import Layout
from ._native import Function, random_counter, scratch, size_function

_resampled_offsets = Function("resampled_offsets")
_resample_centers = Function("resample_centers")
_resample_edges = Function("resample_edges")
_search_sorted = Function("search_sorted")
_propose = Function("propose")
_interlevel = Function("interlevel")
_interlevel_backward = Function("interlevel_backward")
_bins_bytes = size_function("bins_bytes", 1)
_resample_bytes = size_function("resample_bytes", 2)


def packed_bins(on: Tensor, layout: Layout, counts: Tensor | int) -> Layout:
    """So many bins on each ray that is not empty in `layout`. This waits."""
    offsets = on.new_empty(layout.rays + 1, dtype=torch.int32)
    wanted = (counts, 0) if isinstance(counts, Tensor) else (None, counts)
    memory = scratch(on, _bins_bytes(layout.rays))
    bins, _, _, negative, longest = _resampled_offsets.ask(on, *layout.words, *wanted, offsets, *memory)
    if negative:
        raise ValueError("n_intervals_per_ray has a negative or too large entry")
    return Layout(offsets, layout.rays, bins, longest)


def resample_centers(
    layout: Layout, edges: Tensor, cdf: Tensor, stratified: bool, bins: Layout, outputs: tuple[Any, ...]
) -> None:
    """`outputs` is t_starts, t_ends, edges (for dense bins) and centres, or None for each."""
    counter = random_counter(edges, stratified)
    _resample_centers(edges, *layout.words, edges, cdf, counter, *bins.words, *outputs)


def resample_edges(
    layout: Layout, t_starts: Tensor, t_ends: Tensor, weights: Tensor, bins: Layout
) -> list[Tensor]:
    outputs = [weights.new_empty((bins.samples, 1)) for _ in range(2)]
    memory = scratch(weights, _resample_bytes(layout.rays, layout.samples))
    _resample_edges(
        weights, *layout.words, t_starts, t_ends, weights, *bins.words, *outputs, None, None, *memory
    )
    return outputs


def search(key_layout: Layout, keys: Tensor, layout: Layout, queries: Tensor) -> list[Tensor]:
    sides = [queries.new_empty(queries.shape, dtype=torch.int64) for _ in range(2)]
    _search_sorted(keys, *key_layout.words, keys, *layout.words, queries, *sides)
    return sides


def propose(
    like: Tensor, level: tuple[Tensor, Tensor] | None, spacing: tuple[Any, ...], bins: int, stratified: bool
) -> tuple[Tensor, Tensor, Tensor]:
    """The edges in s, t_starts and t_ends of the level after `level`, which is its edges and CDF, or None."""
    rays = spacing[0]
    edges, t_starts, t_ends = (like.new_empty((rays, n)) for n in (bins + 1, bins, bins))
    edges_before, cdf = level or (None, None)
    before = Layout(None, rays, 0 if level is None else level[0].numel())
    output = (*Layout(None, rays, rays * bins).words, t_starts, t_ends, edges, None)
    _propose(like, *before.words, edges_before, cdf, *spacing, random_counter(like, stratified), *output)
    return edges, t_starts, t_ends


def _interlevel_words(
    edges: Tensor, cdf: Tensor, proposal_edges: Tensor, proposal_cdf: Tensor
) -> tuple[Any, ...]:
    rays, bins = edges.shape[0], edges.shape[1] - 1
    proposal = Layout(None, rays, proposal_edges.numel())
    return (rays, bins, edges, cdf, *proposal.words, proposal_edges, proposal_cdf)


class Interlevel(torch.autograd.Function):
    """The loss of each final bin, from edges, CDF, proposal edges and proposal CDF, as rows."""

    @staticmethod
    def forward(ctx: Any, *inputs: Tensor) -> Any:
        words = _interlevel_words(*inputs)
        loss = inputs[0].new_empty(words[:2])
        _interlevel(loss, *words, loss)
        ctx.save_for_backward(*inputs)
        return loss

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        inputs = ctx.saved_tensors
        if needs_replay(upstream):
            return replay(ctx, _plain.interlevel, inputs, [upstream])
        gradient = torch.empty_like(inputs[3])
        _interlevel_backward(gradient, *_interlevel_words(*inputs), upstream.contiguous(), gradient)
        return None, None, None, gradient
