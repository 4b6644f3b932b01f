"""From samples to pixels."""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .._autograd import contiguous, first_order
from .._composite import background_words, blend, composite_raw, composite_raw_backward, row_words
from .._layout import Layout
from .._modes import uncompiled
from .samples import Samples, intervals_of, padded_gradients
from .sources import Activated, OpacitySource, checked_background, checked_source, checked_values


class Composited(NamedTuple):
    """What composite() gives. What it was not asked for is None."""

    #: (rays, channels): sum(weight * values) + (1 - opacity) * background.
    color: Any
    #: (rays,): sum(weight).
    opacity: Tensor
    #: (rays,): sum(weight * midpoint).
    depth: Tensor
    #: (capacity,): transmittance * alpha.
    weights: Any
    #: (capacity,): the product of 1 - alpha over the samples in front.
    transmittance: Any
    alpha: Any


class _Plan(NamedTuple):
    layout: Layout
    is_density: bool
    # The words that follow the source, and those that follow the values.
    of_source: tuple[Any, ...]
    of_values: tuple[Any, ...]
    per_sample: bool


def _input_words(inputs: Any, plan: _Plan) -> tuple[Any, ...]:
    source, values, t_starts, t_ends, background = inputs
    fields = (source, source.stride(0), *plan.of_source, *row_words(values), *plan.of_values)
    return *plan.layout.words, t_starts, t_ends, *fields, *background_words(background)


class _Composite(torch.autograd.Function):
    """The inputs are the source, the values, t_starts, t_ends and the background."""

    @staticmethod
    def forward(ctx: Any, plan: _Plan, *inputs: Any) -> Any:
        ctx.plan, layout = plan, plan.layout
        source, values, *_ = inputs
        outputs = (
            source.new_empty((layout.rays, values.shape[1])),
            *(source.new_empty(layout.rays) for _ in range(2)),
            *(source.new_zeros(layout.samples) if plan.per_sample else None for _ in range(3)),
        )
        composite_raw[plan.is_density](
            source, *_input_words(inputs, plan), 0.0, *outputs, *layout.scratch(source)
        )
        ctx.save_for_backward(*inputs)
        ctx.set_materialize_grads(False)
        return outputs

    @staticmethod
    @first_order
    def backward(ctx: Any, inputs: Any, by_color: Tensor | None, *others: Tensor | None) -> Any:
        gradients = padded_gradients(inputs[:4], ctx.needs_input_grad[1:])
        upstream = (*row_words(by_color), None, *contiguous(*others))
        memory = ctx.plan.layout.scratch(inputs[0])
        composite_raw_backward[ctx.plan.is_density](
            inputs[0], *_input_words(inputs, ctx.plan), *upstream, *gradients, *memory
        )
        return None, *gradients, None


@uncompiled
def composite(
    samples: Samples,
    source: OpacitySource,
    values: Tensor | Activated | None = None,
    *,
    background: float | Tensor | None = None,
    per_sample: bool = False,
) -> Composited:
    """Composites each ray front to back, in float32. `per_sample` adds weights, transmittance and alpha.

    `values` is (capacity, channels), with any strides. `background` is a number, (channels,) or (rays,
    channels). Gradients reach the source, the values, the background, t_starts and t_ends.
    """
    layout, t_starts, t_ends = intervals_of(samples)
    raw, of_source = checked_source(source, t_starts)
    if values is None:
        if background is not None:
            raise ValueError("a background needs values to show through")
        black = raw.new_zeros(()).expand(layout.samples, 1)  # It spares the build a set of kernels.
        return composite(samples, source, black, per_sample=per_sample)._replace(color=None)
    rows, of_values = checked_values(values, t_starts)
    behind = checked_background(background, layout.rays, of_values[0], raw)
    is_learned = behind is not None and behind.requires_grad
    plan = _Plan(layout, source.is_density, of_source, of_values, per_sample)
    result = Composited(*_Composite.apply(plan, raw, rows, t_starts, t_ends, None if is_learned else behind))
    return (
        result._replace(color=blend(result.color, result.opacity[:, None], behind)) if is_learned else result
    )
