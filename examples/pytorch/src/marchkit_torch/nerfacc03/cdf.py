"""Resampling by weight."""

from __future__ import annotations

import torch
from torch import Tensor

from .. import _bins, _check, _layout
from .._modes import uncompiled
from ._columns import flat


@uncompiled
@torch.no_grad()
def ray_resampling(
    packed_info: Tensor, t_starts: Tensor, t_ends: Tensor, weights: Tensor, n_samples: int
) -> tuple[Tensor, Tensor, Tensor]:
    """The packed_info, t_starts and t_ends of `n_samples` intervals of equal weight on each non-empty ray."""
    masses = _check.floats("weights", flat("weights", weights, may_be_flat=True))
    starts = _check.floats("t_starts", flat("t_starts", t_starts, masses))
    ends = _check.floats("t_ends", flat("t_ends", t_ends, masses))
    layout = _layout.from_packed_info(packed_info, len(masses), masses)
    bins = _bins.packed_bins(masses, layout, _check.count("n_samples", n_samples))
    starts, ends = _bins.resample_edges(
        layout, layout.take(starts), layout.take(ends), layout.take(masses), bins
    )
    return _layout.packed_info_of(bins, torch.int32), starts, ends
