"""Opacity from a signed distance."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from .. import _check
from .._autograd import first_order
from .._layout import Layout
from .._modes import uncompiled
from .._native import Function, scratch, size_function
from .samples import Samples, intervals_of, padded_gradients

_neus_alpha = Function("neus_alpha")
_neus_alpha_backward = Function("neus_alpha_backward")
_surface_bytes = size_function("surface_bytes", 1)


class _NeusAlpha(torch.autograd.Function):
    """The inputs are t_starts, t_ends, the distances, the slopes, and the sharpness unless it is `fixed`."""

    @staticmethod
    def forward(ctx: Any, layout: Layout, fixed: float, *inputs: Any) -> Any:
        alpha = inputs[0].new_zeros(layout.samples)
        _neus_alpha(alpha, *layout.words, *inputs, fixed, alpha)
        ctx.save_for_backward(*inputs)
        ctx.layout, ctx.fixed = layout, fixed
        return alpha

    @staticmethod
    @first_order
    def backward(ctx: Any, inputs: Any, upstream: Tensor) -> Any:
        gradients = padded_gradients(inputs, ctx.needs_input_grad[2:])
        arrays = (upstream.contiguous(), *gradients, *scratch(upstream, _surface_bytes(ctx.layout.samples)))
        _neus_alpha_backward(upstream, *ctx.layout.words, *inputs, ctx.fixed, *arrays)
        return None, None, *gradients


@uncompiled
def compute_neus_alpha(
    samples: Samples, distances: Tensor, slopes: Tensor, sharpness: float | Tensor
) -> Tensor:
    """NeuS's alpha, for from_alpha(): clamp((P - N + 1e-5) / (P + 1e-5), 0, 1).

    P and N are sigmoid(sharpness * (distance -+ slope * width / 2)). `distances` are positive outside the
    surface, and `slopes` are their derivatives along the ray, which callers limit to 0 or below. `sharpness`
    is a positive number, or a tensor of one that may be learned.
    """
    layout, t_starts, t_ends = intervals_of(samples)
    values = _check.floats("distances", distances, t_starts.shape, t_starts)
    inputs = (t_starts, t_ends, values, _check.floats("slopes", slopes, values.shape, values))
    if not isinstance(sharpness, Tensor):
        return _NeusAlpha.apply(layout, _check.number("sharpness", sharpness), *inputs, None)
    return _NeusAlpha.apply(layout, 0.0, *inputs, _check.floats("sharpness", sharpness.squeeze(), (), values))
