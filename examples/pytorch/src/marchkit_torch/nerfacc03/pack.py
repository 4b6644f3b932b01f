"""Between padded tensors, ray indices, and `packed_info`: each ray's first sample and its count."""

from __future__ import annotations

import warnings
from typing import Any

import torch
from torch import Tensor

from .. import _check, _layout, _segments
from .._modes import uncompiled


def pack_info(ray_indices: Tensor, n_rays: int | None = None) -> Tensor:
    """(n_rays, 2) int32, from ascending indices."""
    return _layout.pack_info(ray_indices, n_rays, torch.int32)


@uncompiled
def unpack_info(packed_info: Tensor, n_samples: int) -> Tensor:
    """The ray of each of the `n_samples` samples, as int64."""
    layout = _layout.from_packed_info(packed_info, _check.count("n_samples", n_samples), None)
    if layout.samples != layout.rows:
        raise ValueError(f"n_samples is {layout.rows}, but packed_info counts {layout.samples}")
    return layout.restore(_layout.ray_indices_of(layout))


def unpack_to_ray_indices(*args: Any, **kwargs: Any) -> Tensor:
    """The old name of unpack_info()."""
    warnings.warn("unpack_to_ray_indices is now called unpack_info", DeprecationWarning, stacklevel=2)
    return unpack_info(*args, **kwargs)


@uncompiled
def pack_data(data: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The rows of `data` (n_rays, n, channels) that `mask` (n_rays, n) selects, and their packed_info."""
    _check.shaped("data", data, (-1, -1, -1))
    rays, places = _check.bools("mask", mask, data.shape[:2], data).nonzero(as_tuple=True)
    return data[rays, places], pack_info(rays, len(data))


def unpack_data(packed_info: Tensor, data: Tensor, n_samples: int | None = None) -> Tensor:
    """(n_rays, n_samples, channels), padded with zeros. The default width is that of the longest ray."""
    layout = _layout.by_packed_info(packed_info, _check.shaped("data", data, (-1, -1)))
    if n_samples is None:
        n_samples = int(packed_info[:, 1].max()) if layout.rays else 0
    return _segments.pad(data, layout, _check.count("n_samples", n_samples))
