"""Where rays end, from their weights."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .. import _check
from .._autograd import contiguous, first_order
from .._composite import depth_moments_backward
from .._layout import Layout
from .._modes import uncompiled
from .._native import Function
from .samples import Samples, intervals_of, padded_gradients

_depth_moments = Function("depth_moments")
_median_depth = Function("median_depth")


class _Moments(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, w: Tensor, t_starts: Tensor, t_ends: Tensor, layout: Layout, min_opacity: float
    ) -> Any:
        moments = w.new_empty(layout.rays), w.new_empty(layout.rays)
        _depth_moments(w, *layout.words, t_starts, t_ends, w, min_opacity, *moments, *layout.scratch(w))
        ctx.save_for_backward(w, t_starts, t_ends)
        ctx.set_materialize_grads(False)
        ctx.layout, ctx.min_opacity = layout, min_opacity
        return moments

    @staticmethod
    @first_order
    def backward(ctx: Any, inputs: Any, *upstream: Tensor | None) -> Any:
        w, t_starts, t_ends = inputs
        gradients = padded_gradients(inputs, ctx.needs_input_grad)
        arrays = (t_starts, t_ends, w, ctx.min_opacity, *contiguous(*upstream), *gradients)
        depth_moments_backward(w, *ctx.layout.words, *arrays, *ctx.layout.scratch(w))
        return *gradients, None, None


@uncompiled
def depth_moments(
    samples: Samples, weights: Tensor, *, min_opacity: float = 2.0**-23
) -> tuple[Tensor, Tensor]:
    """The expected depth and its variance, each (rays,), and 0 for an empty ray.

    They are the weighted sums of the midpoints and of their squared deviations, divided by the larger of the
    opacity and `min_opacity`.
    """
    layout, t_starts, t_ends = intervals_of(samples)
    w = _check.floats("weights", weights, t_starts.shape, t_starts)
    return _Moments.apply(w, t_starts, t_ends, layout, _check.number("min_opacity", min_opacity))


@uncompiled
def median_depth(samples: Samples, weights: Tensor) -> Tensor:
    """(rays,): the midpoint at which a ray's weights first reach 1/2, else its last. It has no gradient."""
    layout, t_starts, t_ends = intervals_of(samples)
    w, median = _check.floats("weights", weights, t_starts.shape, t_starts), t_starts.new_empty(layout.rays)
    _median_depth(w, *layout.words, t_starts, t_ends, w, median, *layout.scratch(w))
    return median
