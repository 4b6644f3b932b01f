"""Scans along the last axis, or along the rays of a flat tensor given `packed_info` or `indices`."""

from __future__ import annotations

from torch import Tensor

from .. import _check, _layout, _segments


def _scan(
    inputs: Tensor, packed_info: Tensor | None, indices: Tensor | None, product: bool, inclusive: bool
) -> Tensor:
    if indices is None:
        layout = _layout.resolve("inputs", _check.shaped("inputs", inputs), packed_info)
    elif packed_info is None:
        layout = _layout.by_ray_indices(indices, None, _check.shaped("inputs", inputs, (-1,)), "indices")
    else:
        raise ValueError("give packed_info or indices, not both")
    return _segments.scan(inputs, layout, product, inclusive)


def inclusive_sum(inputs: Tensor, packed_info: Tensor | None = None, indices: Tensor | None = None) -> Tensor:
    """(2, 3, 4) gives (2, 5, 9)."""
    return _scan(inputs, packed_info, indices, product=False, inclusive=True)


def exclusive_sum(inputs: Tensor, packed_info: Tensor | None = None, indices: Tensor | None = None) -> Tensor:
    """(2, 3, 4) gives (0, 2, 5)."""
    return _scan(inputs, packed_info, indices, product=False, inclusive=False)


def inclusive_prod(
    inputs: Tensor, packed_info: Tensor | None = None, indices: Tensor | None = None
) -> Tensor:
    """(2, 3, 4) gives (2, 6, 24)."""
    return _scan(inputs, packed_info, indices, product=True, inclusive=True)


def exclusive_prod(
    inputs: Tensor, packed_info: Tensor | None = None, indices: Tensor | None = None
) -> Tensor:
    """(2, 3, 4) gives (1, 2, 6)."""
    return _scan(inputs, packed_info, indices, product=True, inclusive=False)
