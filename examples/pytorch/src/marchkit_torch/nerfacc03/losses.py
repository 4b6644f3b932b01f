"""Mip-NeRF 360's distortion loss."""

from __future__ import annotations

from torch import Tensor

from .. import _layout, _segments
from ._columns import flat


def distortion(packed_info: Tensor, weights: Tensor, t_starts: Tensor, t_ends: Tensor) -> Tensor:
    """(n_rays,): the sum of w_i w_j |m_i - m_j| over pairs of samples, plus that of w^2 width / 3."""
    masses = flat("weights", weights, may_be_flat=True)
    layout = _layout.by_packed_info(packed_info, masses)
    return _segments.distortion(
        masses, flat("t_starts", t_starts, masses), flat("t_ends", t_ends, masses), layout
    )
