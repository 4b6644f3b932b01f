"""Scans, sums, the distortion loss and padding along rays, with their gradients."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from . import _check, _modes, _plain
from ._autograd import apply, needs_replay, replay, room_for
from ._layout import AnyLayout, Layout, ray_indices_of
from ._native import Function

_scan = Function("scan")
_scan_backward = Function("scan_backward")
_accumulate = Function("accumulate")
_accumulate_backward = Function("accumulate_backward")
_distortion = Function("distortion")
_distortion_backward = Function("distortion_backward")
_to_padded = Function("to_padded")
_from_padded = Function("from_padded")


def run_scan(values: Tensor, layout: Layout, product: bool, inclusive: bool) -> Tensor:
    output = torch.empty_like(values)
    _scan(values, *layout.words, product, inclusive, values, output, *layout.scratch(values))
    return output


def run_scan_backward(
    values: Tensor | None, layout: Layout, product: bool, inclusive: bool, upstream: Tensor
) -> Tensor:
    gradient = upstream.new_empty(upstream.shape)
    arrays = (values, upstream.contiguous(), gradient)
    _scan_backward(upstream, *layout.words, product, inclusive, *arrays, *layout.scratch(upstream))
    return gradient


def _any_input(shape: Any, beside: Tensor) -> Tensor:
    """For the replay of a linear function, which saves no input since its gradient depends on none."""
    return torch.zeros(shape, dtype=beside.dtype, device=beside.device, requires_grad=True)


class _Scan(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, layout: Layout, product: bool, inclusive: bool) -> Any:
        ctx.plan = (layout, product, inclusive)
        ctx.save_for_backward(values if product else None)
        return run_scan(values, layout, product, inclusive)

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        (values,), (layout, product, inclusive) = ctx.saved_tensors, ctx.plan
        if needs_replay(upstream):
            inputs = [values if product else _any_input(upstream.shape, upstream)]
            return replay(
                ctx, lambda x: _plain.scan(x, layout.plain(), product, inclusive), inputs, [upstream]
            )
        return run_scan_backward(values, layout, product, inclusive, upstream), None, None, None


class _Accumulate(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Any, values: Tensor, layout: Layout) -> Any:
        channels = values.shape[-1]
        rays = values.shape[:-2] if layout.offsets is None else (layout.rays,)
        sums = values.new_empty((*rays, channels))
        _accumulate(values, *layout.words, weights, values, channels, sums, *layout.scratch(values))
        ctx.save_for_backward(weights, values)
        ctx.layout = layout
        return sums

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        weights, values = inputs = ctx.saved_tensors
        if needs_replay(upstream):
            return replay(ctx, lambda w, v: _plain.accumulate(w, v, ctx.layout.plain()), inputs, [upstream])
        gradients = room_for(inputs, ctx.needs_input_grad)
        arrays = (weights, values, values.shape[-1], upstream.contiguous(), *gradients)
        _accumulate_backward(values, *ctx.layout.words, *arrays)
        return (*gradients, None)


class _Distortion(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, weights: Tensor, t_starts: Tensor, t_ends: Tensor, layout: Layout) -> Any:
        loss = weights.new_empty(layout.rays)
        _distortion(weights, *layout.words, t_starts, t_ends, weights, loss, *layout.scratch(weights))
        ctx.save_for_backward(weights, t_starts, t_ends)
        ctx.layout = layout
        return loss

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        w, t_starts, t_ends = inputs = ctx.saved_tensors
        layout = ctx.layout
        if needs_replay(upstream):
            return replay(ctx, lambda x, a, b: _plain.distortion(x, a, b, layout.plain()), inputs, [upstream])
        gradient = torch.empty_like(w)
        _distortion_backward(
            w, *layout.words, t_starts, t_ends, w, upstream.contiguous(), gradient, *layout.scratch(w)
        )
        if not any(ctx.needs_input_grad[1:]):
            return gradient, None, None, None
        # The loss is linear in the distances.
        rays = ray_indices_of(layout)
        total, in_front = (
            _Accumulate.apply(None, w.unsqueeze(-1), layout)[rays, 0],
            run_scan(w, layout, False, False),
        )
        by_either, by_width = upstream[rays] * w * (2 * in_front + w - total), upstream[rays] * w * w / 3
        return gradient, by_either - by_width, by_either + by_width, None


class _Pad(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, packed: Tensor, layout: Layout, width: int) -> Any:
        padded = packed.new_empty((layout.rays, width, packed.shape[1]))
        _to_padded(packed, *layout.words, width, packed.shape[1], packed, padded)
        ctx.layout = layout
        return padded

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> Any:
        _, width, channels = upstream.shape
        shape = (ctx.layout.samples, channels)
        if needs_replay(upstream):
            return replay(
                ctx,
                lambda x: _plain.pad(x, ctx.layout.plain(), width),
                [_any_input(shape, upstream)],
                [upstream],
            )
        gradient = upstream.new_empty(shape)
        _from_padded(upstream, *ctx.layout.words, width, channels, upstream.contiguous(), gradient)
        return gradient, None, None


def scan(inputs: Tensor, layout: AnyLayout, product: bool, inclusive: bool) -> Tensor:
    if isinstance(layout, Layout) and _modes.suit_kernels(inputs):
        output = apply(_Scan, layout.take(_check.single(inputs)), layout, product, inclusive)
    else:
        output = _plain.scan(layout.take(_check.widened(inputs)), layout.plain(), product, inclusive)
    return _check.narrowed(layout.restore(output), _check.result_dtype(inputs))


def accumulate(weights: Tensor, values: Any, layout: AnyLayout) -> Tensor:
    """`values` has one more axis than `weights`, for its channels, or is None for ones."""
    dtype = _check.result_dtype(weights, values if isinstance(values, Tensor) else None)
    if values is None:
        factors, terms, channels = None, weights.unsqueeze(-1), 1
    else:
        factors, terms, channels = weights, values, _check.channels("values", values, weights.shape, weights)
        if weights.is_floating_point() and not (values.is_floating_point() or values.is_complex()):
            terms = values.to(torch.promote_types(weights.dtype, torch.float32))
    by_kernel = isinstance(layout, Layout) and channels > 0 and _modes.suit_kernels(weights, terms)
    convert = _check.single if by_kernel else _check.widened
    inputs = (None if factors is None else layout.take(convert(factors)), layout.take(convert(terms)))
    sums = apply(_Accumulate, *inputs, layout) if by_kernel else _plain.accumulate(*inputs, layout.plain())
    return _check.narrowed(sums, dtype)


def distortion(weights: Tensor, t_starts: Tensor, t_ends: Tensor, layout: AnyLayout) -> Tensor:
    """The loss of each ray, from flat tensors."""
    _check.shaped("t_starts", t_starts, weights.shape, weights)
    inputs = (weights, t_starts, _check.shaped("t_ends", t_ends, weights.shape, weights))
    if isinstance(layout, Layout) and _modes.suit_kernels(*inputs):
        loss = _Distortion.apply(*(layout.take(_check.single(x)) for x in inputs), layout)
    else:
        w, starts, ends = (layout.take(_check.widened(x)) for x in inputs)
        loss = _plain.distortion(w, starts, ends, layout.plain())
    return _check.narrowed(loss, _check.result_dtype(*inputs))


def pad(packed: Tensor, layout: AnyLayout, width: int) -> Tensor:
    if isinstance(layout, Layout) and _modes.suit_kernels(packed):
        return _Pad.apply(layout.take(_check.single(packed)), layout, width).to(packed.dtype)
    return _plain.pad(layout.take(packed), layout.plain(), width)
