"""Where to evaluate a field."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from .. import _check
from .._autograd import contiguous, first_order, room_for
from .._layout import Layout
from .._modes import uncompiled
from .._native import Function
from .rays import Rays, ray_words
from .samples import Samples, intervals_of, padded_gradients

_sample_points = Function("sample_points")
_sample_points_backward = Function("sample_points_backward")


def _input_words(layout: Layout, origins: Tensor, directions: Tensor, *distances: Tensor) -> tuple[Any, ...]:
    return layout.rays, origins, directions, None, 0.0, None, math.inf, None, *layout.words, *distances


class _Points(torch.autograd.Function):
    """The inputs are the origins, the directions, t_starts and t_ends."""

    @staticmethod
    def forward(ctx: Any, layout: Layout, padding: float, *inputs: Tensor) -> Any:
        on, shape = inputs[0], (layout.samples, 3)
        outputs = on.new_full(shape, padding), on.new_zeros(shape)
        _sample_points(on, *_input_words(layout, *inputs), *outputs)
        ctx.save_for_backward(*inputs)
        ctx.set_materialize_grads(False)
        ctx.layout = layout
        return outputs

    @staticmethod
    @first_order
    def backward(ctx: Any, inputs: Any, *upstream: Tensor | None) -> Any:
        wanted = ctx.needs_input_grad[2:]
        gradients = room_for(inputs[:2], wanted) + padded_gradients(inputs[2:], wanted[2:])
        arrays = (*contiguous(*upstream), *gradients, *ctx.layout.scratch(inputs[0]))
        _sample_points_backward(inputs[0], *_input_words(ctx.layout, *inputs), *arrays)
        return None, None, *gradients


@uncompiled
def sample_points(rays: Rays, samples: Samples, *, padding: float = 0.0) -> tuple[Tensor, Tensor]:
    """Each sample's midpoint in space and its ray's direction, each (capacity, 3).

    The positions' padding rows hold `padding`. A field that adds up its gradient with atomics is quicker if
    that is somewhere it ignores. Gradients reach the origins, the directions, t_starts and t_ends.
    """
    layout, t_starts, t_ends = intervals_of(samples)
    _, origins, directions, *_ = ray_words(rays)
    if samples.slot_rays is not None:
        origins, directions = (x.index_select(0, samples.slot_rays) for x in (origins, directions))
    _check.shaped("rays.origins", origins, (layout.rays, 3), t_starts)
    return _Points.apply(layout, _check.number("padding", padding), origins, directions, t_starts, t_ends)
