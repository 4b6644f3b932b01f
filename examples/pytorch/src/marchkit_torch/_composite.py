"""Weights, visibility and fused rendering, with their gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from . import _check, _modes, _plain
from ._autograd import apply, contiguous, needs_replay, replay, room_for
from ._layout import AnyLayout, Layout
from ._march import alpha_threshold, source_words
from ._modes import has_storage
from ._native import NO_ACTIVATION, Function, for_each_source
from ._shortcuts import allocator

_FLOAT32 = torch.float32

_weights = Function("weights")
_weights_backward = Function("weights_backward")
_visibility = Function("visibility")
_composite = Function("composite")
_composite_backward = Function("composite_backward")
# These two take activations and any number of channels.
composite_raw = for_each_source("composite_raw")
composite_raw_backward = for_each_source("composite_raw_backward")
depth_moments_backward = Function("depth_moments_backward")


class _Weights(torch.autograd.Function):
    """From density if there are distances, else from alpha."""

    @staticmethod
    def forward(ctx: Any, source: Tensor, t_starts: Any, t_ends: Any, layout: Layout) -> Any:
        is_density = t_starts is not None
        outputs = [torch.empty_like(source), torch.empty_like(source)]
        alphas = torch.empty_like(source) if is_density else None
        samples = (*layout.words, t_starts, t_ends, *source_words(source, is_density))
        _weights(source, *samples, None, None, None, *outputs, alphas, *layout.scratch(source))
        ctx.save_for_backward(source, t_starts, t_ends)
        ctx.set_materialize_grads(False)
        ctx.layout = layout
        return (*outputs, alphas)

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor | None) -> Any:
        source, t_starts, t_ends = inputs = ctx.saved_tensors
        if needs_replay(*upstream):
            return replay(ctx, lambda x, a, b: _plain.weights(x, a, b, ctx.layout.plain()), inputs, upstream)
        gradients = room_for(inputs, ctx.needs_input_grad)
        samples = (*ctx.layout.words, t_starts, t_ends, *source_words(source, t_starts is not None))
        memory = ctx.layout.scratch(source)
        _weights_backward(source, *samples, None, None, None, *contiguous(*upstream), *gradients, *memory)
        return (*gradients, None)


def row_words(rows: Tensor | None) -> tuple[Any, ...]:
    """Rows with any strides, or contiguous."""
    if rows is None:
        return None, 1, 1
    return (rows, *rows.stride()) if rows.dim() == 2 else (rows, rows.shape[-1], 1)


def background_words(background: Tensor | None) -> tuple[Tensor | None, int]:
    return background, 0 if background is None else 1 if background.dim() == 1 else background.shape[0]


def _render_words(
    layout: Layout,
    source: Tensor,
    is_density: bool,
    rgbs: Tensor,
    t_starts: Any,
    t_ends: Any,
    background: Any,
) -> tuple[Any, ...]:
    opacity, values, channels = source_words(source, is_density), row_words(rgbs), rgbs.shape[-1]
    fields = (
        opacity + values
        if channels == 3
        else (*opacity[:2], *NO_ACTIVATION, *values, channels, *NO_ACTIVATION)
    )
    return (*layout.words, t_starts, t_ends, *fields, *background_words(background))


def blend(color: Tensor, opacity: Tensor, background: Any) -> Tensor:
    return color if background is None else color + (1 - opacity) * background


class _Render(torch.autograd.Function):
    """`plan` is the layout, whether the source is density, and an expected depth's least opacity or 0."""

    @staticmethod
    def forward(
        ctx: Any, source: Tensor, rgbs: Tensor, t_starts: Tensor, t_ends: Tensor, background: Any, plan: Any
    ) -> Any:
        layout, is_density, min_opacity = ctx.plan = plan
        empty, shape, channels = allocator(source), (*source.shape,), rgbs.shape[-1]
        rays = shape[:-1] if layout.offsets is None else (layout.rays,)
        per_ray = (empty((*rays, channels)), empty((*rays, 1)), empty((*rays, 1)))
        per_sample = (empty(shape), empty(shape), empty(shape) if is_density else None)
        inputs = _render_words(layout, source, is_density, rgbs, t_starts, t_ends, background)
        call = _composite if channels == 3 else composite_raw[is_density]
        call.untraced(source, *inputs, min_opacity, *per_ray, *per_sample, *layout.scratch(source))
        ctx.save_for_backward(
            source, rgbs, t_starts, t_ends, background, per_sample[0] if min_opacity else None
        )
        ctx.set_materialize_grads(False)
        return per_ray + per_sample

    @staticmethod
    def backward(ctx: Any, by_color: Tensor | None, *upstream: Tensor | None) -> Any:
        source, rgbs, t_starts, t_ends, background, weights = ctx.saved_tensors
        layout, is_density, min_opacity = ctx.plan
        if needs_replay(by_color, *upstream):

            def plain(x: Tensor, values: Tensor, a: Tensor, b: Tensor) -> list[Any]:
                color, *others = _plain.render(x, values, a, b, layout.plain(), is_density, min_opacity)
                return [blend(color, others[0], background), *others]

            return replay(ctx, plain, (source, rgbs, t_starts, t_ends), (by_color, *upstream))
        by_opacity, by_depth, by_weights, by_trans, by_alphas = contiguous(*upstream)
        memory, wanted = layout.scratch(source), ctx.needs_input_grad
        gradients = room_for((source, rgbs, t_starts, t_ends), wanted)

        # An expected depth is a function of the weights and distances, so its gradient reaches those first.
        by_distances: list[Tensor | None] = []
        if by_depth is not None and min_opacity:
            through_depth: Any
            through_depth, *by_distances = room_for((source, t_starts, t_ends), (True, *wanted[2:]))
            arrays = (t_starts, t_ends, weights, min_opacity, by_depth, None, through_depth, *by_distances)
            depth_moments_backward(source, *layout.words, *arrays, *memory)
            by_weights = through_depth if by_weights is None else through_depth.add_(by_weights)
            by_depth = None

        inputs = _render_words(layout, source, is_density, rgbs, t_starts, t_ends, background)
        # The gradient of a sum is one value with no strides, and is read in place.
        by_color = by_color if by_color is None or by_color.dim() == 2 else by_color.contiguous()
        by_outputs = (*row_words(by_color), None, by_opacity, by_depth, by_weights, by_trans, by_alphas)
        call = _composite_backward if rgbs.shape[-1] == 3 else composite_raw_backward[is_density]
        call.untraced(source, *inputs, *by_outputs, *gradients, *memory)
        for total, part in zip(gradients[2:], by_distances):
            if total is not None and part is not None:
                total.add_(part)
        return (*gradients, None, None)


def _checked(source: Tensor, distances: Any) -> tuple[Tensor, ...]:
    if distances is None:
        return (source,)
    shape = source.shape
    return (
        source,
        _check.shaped("t_starts", distances[0], shape, source),
        _check.shaped("t_ends", distances[1], shape, source),
    )


def _for_kernels(
    layout: Layout, source: Tensor, t_starts: Any = None, t_ends: Any = None
) -> tuple[Tensor, Any, Any]:
    values = layout.take(_check.single(source, strided_dims=1))
    if t_starts is None:
        return values, None, None
    return values, layout.take(_check.single(t_starts)), layout.take(_check.single(t_ends))


def weights(source: Tensor, distances: Any, layout: AnyLayout) -> tuple[Tensor, Tensor, Tensor]:
    """Weights, transmittance and alpha. `distances` is (t_starts, t_ends) for density, and None for alpha."""
    inputs = _checked(source, distances)
    if isinstance(layout, Layout) and _modes.suit_kernels(*inputs):
        outputs = apply(_Weights, *_for_kernels(layout, *inputs), layout)
    else:
        values, *ends = (layout.take(_check.widened(x)) for x in inputs)
        t_starts, t_ends = ends or (None, None)
        outputs = _plain.weights(values, t_starts, t_ends, layout.plain())
    dtype = _check.result_dtype(*inputs)
    found = [
        source if output is None else _check.narrowed(layout.restore(output), dtype) for output in outputs
    ]
    return found[0], found[1], found[2]


def visibility(
    source: Tensor,
    distances: Any,
    layout: AnyLayout,
    early_stop_eps: Any,
    alpha_thre: float,
    prefix_trans: Any = None,
) -> Tensor:
    inputs = _checked(source, distances)
    is_usual = prefix_trans is None and not isinstance(early_stop_eps, Tensor)
    if not (is_usual and isinstance(layout, Layout) and _modes.suit_kernels(*inputs)):
        _, trans, alphas = weights(_check.widened(source), distances, layout)
        lit = (trans if prefix_trans is None else trans * prefix_trans) >= early_stop_eps
        return lit & (alphas >= alpha_thre) if alpha_thre > 0 else lit
    values, t_starts, t_ends = _for_kernels(layout, *inputs)
    visible = values.new_empty(values.shape, dtype=torch.bool)
    samples = (*layout.words, t_starts, t_ends, *source_words(values, distances is not None))
    options = (early_stop_eps, alpha_threshold(alpha_thre), None)
    _visibility(values, *samples, *options, visible, *layout.scratch(values))
    return layout.restore(visible)


def _fusable(background: Any, beside: Tensor, layout: Layout, channels: int) -> bool:
    return (
        type(background) is Tensor
        and background.dtype is torch.float32
        and not background.requires_grad
        and has_storage(background)
        and background.device == beside.device
        and (
            background.shape == (channels,)
            or (beside.dim() <= 2 and background.shape == (layout.rays, channels))
        )
        and (layout.offsets is not None or beside.dim() > 1 or background.dim() == 1)
    )


def _is_usual(source: Any, rgbs: Any, t_starts: Tensor, t_ends: Any) -> bool:
    """Whether these are flat float32 samples of three channels, which need no other check or conversion."""
    shape, device = t_starts.shape, t_starts.device
    for x in (source, rgbs, t_starts, t_ends):
        if type(x) is not Tensor or x.dtype is not _FLOAT32 or x.device != device or not has_storage(x):
            return False
    return (
        len(shape) == 1
        and source.shape == t_ends.shape == shape
        and rgbs.shape == (shape[0], 3)
        and t_starts.is_contiguous()
        and t_ends.is_contiguous()
    )


def render(
    source: Tensor,
    is_density: bool,
    rgbs: Tensor,
    distances: tuple[Tensor, Tensor],
    layout: AnyLayout,
    background: Any,
    min_opacity: float,
) -> Sequence[Any]:
    """Each ray's colour, opacity and depth; each sample's weight, transmittance and (from density) alpha.

    The depth is divided by the larger of the opacity and `min_opacity`, unless that is 0.
    """
    t_starts, t_ends = distances
    plan = (layout, is_density, min_opacity)
    if (
        type(layout) is Layout
        and layout.order is None
        and _is_usual(source, rgbs, t_starts, t_ends)
        and (background is None or (_fusable(background, source, layout, 3) and background.is_contiguous()))
    ):
        return apply(_Render, source, rgbs, t_starts, t_ends, background, plan)
    shape = t_starts.shape
    _check.shaped("sigmas" if is_density else "alphas", source, shape, t_starts)
    _check.shaped("t_ends", t_ends, shape, t_starts)
    channels = _check.channels("rgbs", rgbs, shape, t_starts)
    if isinstance(layout, Layout) and channels > 0 and _modes.suit_kernels(source, rgbs, t_starts, t_ends):
        values, starts, ends = _for_kernels(layout, source, t_starts, t_ends)
        colors, fused = layout.take(_check.single(rgbs, strided_dims=2)), None
        if background is not None and _fusable(background, values, layout, channels):
            fused, background = background.contiguous(), None
        outputs = list(apply(_Render, values, colors, starts, ends, fused, plan))
    else:
        values, colors, starts, ends = (
            layout.take(_check.widened(x)) for x in (source, rgbs, t_starts, t_ends)
        )
        outputs = _plain.render(values, colors, starts, ends, layout.plain(), is_density, min_opacity)
    if not isinstance(layout, Layout) or layout.order is not None:
        outputs[3:] = [None if output is None else layout.restore(output) for output in outputs[3:]]
    dtype = _check.result_dtype(source, rgbs, t_starts, t_ends)
    if dtype is not torch.float32:
        outputs = [None if output is None else _check.narrowed(output, dtype) for output in outputs]
    try:
        outputs[0] = blend(outputs[0], outputs[1], background)
    except (RuntimeError, TypeError) as error:
        raise ValueError(f"render_bkgd cannot be blended with the colours: {error}") from error
    return outputs
