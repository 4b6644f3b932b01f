"""From ray indices to starts and counts."""

from __future__ import annotations

from torch import Tensor

from .. import _layout


def pack_info(ray_indices: Tensor, n_rays: int | None = None) -> Tensor:
    """(n_rays, 2): each ray's first sample and its count, in the dtype of the ascending `ray_indices`."""
    return _layout.pack_info(ray_indices, n_rays)
