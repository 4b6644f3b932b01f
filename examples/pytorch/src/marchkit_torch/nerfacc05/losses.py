"""Mip-NeRF 360's distortion loss."""

from __future__ import annotations

from torch import Tensor

from .. import _check, _layout, _segments


def distortion(weights: Tensor, t_starts: Tensor, t_ends: Tensor, ray_indices: Tensor, n_rays: int) -> Tensor:
    """(n_rays, 1): the sum of w_i w_j |m_i - m_j| over pairs of samples, plus that of w^2 width / 3."""
    layout = _layout.by_ray_indices(ray_indices, n_rays, _check.shaped("weights", weights, (-1,)))
    return _segments.distortion(weights, t_starts, t_ends, layout).unsqueeze(-1)
