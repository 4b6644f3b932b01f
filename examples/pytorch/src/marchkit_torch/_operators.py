"""The packed scan as a PyTorch operator, which torch.compile keeps whole and runs with the kernels.

A compiled step needs no other: _plain.py builds the rest from this one and from what the compiler can fuse.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from . import _layout, _plain, _segments


def _layout_of(description: Tensor, values: Tensor) -> _layout.Layout:
    if description.dim() == 2:
        return _layout.from_packed_info(description, len(values), values)
    return _layout.from_ray_indices(description, None, values)


def _scan(values: Tensor, description: Tensor, product: bool, inclusive: bool) -> Tensor:
    layout = _layout_of(description, values)
    return layout.restore(_segments.run_scan(layout.take(values.contiguous()), layout, product, inclusive))


def _scan_backward(
    values: Tensor, description: Tensor, product: bool, inclusive: bool, upstream: Tensor
) -> Tensor:
    layout = _layout_of(description, values)
    factors, by = layout.take(values.contiguous()), layout.take(upstream)
    return layout.restore(_segments.run_scan_backward(factors, layout, product, inclusive, by))


def _save(ctx: Any, inputs: Any, output: Tensor) -> None:
    ctx.save_for_backward(*inputs[:2])
    ctx.kind = inputs[2:]


def _backward(ctx: Any, upstream: Tensor) -> Any:
    return torch.ops.marchkit.scan_backward(*ctx.saved_tensors, *ctx.kind, upstream), None, None, None


if _plain.HAS_OPERATORS:
    for _name, _function in (("scan", _scan), ("scan_backward", _scan_backward)):
        _operator = torch.library.custom_op(f"marchkit::{_name}", _function, mutates_args=())
        _operator.register_fake(lambda values, *_: values.new_empty(values.shape))
    torch.library.register_autograd("marchkit::scan", _backward, setup_context=_save)
