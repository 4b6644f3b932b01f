"""A batch of rays."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from torch import Tensor

from .. import _check, _march, _modes


class Rays(NamedTuple):
    """Ray i is origins[i] + t * directions[i], each (n, 3), for t from `t_min` to `t_max`.

    Each bound is a number, or a tensor with one for each ray. A ray whose bool in `mask` is false has no
    samples.
    """

    origins: Tensor
    directions: Tensor
    t_min: float | Tensor = 0.0
    t_max: float | Tensor = math.inf
    mask: Tensor | None = None


def ray_words(rays: Rays) -> tuple[Any, ...]:
    """The count, the origins, the directions, and then the rest."""
    _modes.require_eager()
    if not isinstance(rays, Rays):
        raise TypeError(f"rays must be a Rays, got {type(rays).__name__}")
    origins, directions = _march.checked_rays(
        rays.origins, rays.directions, ("rays.origins", "rays.directions")
    )
    count = origins.shape[0]
    bounds = _march.bound(origins, True, t_min=rays.t_min) + _march.bound(origins, False, t_max=rays.t_max)
    mask = None if rays.mask is None else _check.bools("rays.mask", rays.mask, (count,), origins).contiguous()
    return count, origins, directions, *bounds, mask
