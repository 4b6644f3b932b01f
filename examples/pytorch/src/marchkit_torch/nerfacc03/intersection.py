"""Rays against a box."""

from __future__ import annotations

import math

from torch import Tensor

from .. import _check, _geometry, _march
from .._modes import uncompiled

_MISS = 1e10


def _crossing(origins: Tensor, directions: Tensor, name: str, aabb: Tensor) -> tuple[Tensor, Tensor]:
    box = _check.floats(name, aabb, (6,), origins)
    t_enter, t_exit, hit = (
        part.view(-1) for part in _geometry.intersect(origins, directions, box[None], -math.inf)
    )
    missed = ~hit
    return t_enter.clamp_min(0).masked_fill_(missed, _MISS), t_exit.masked_fill(missed, _MISS)


@uncompiled
def ray_aabb_intersect(rays_o: Tensor, rays_d: Tensor, aabb: Tensor) -> tuple[Tensor, Tensor]:
    """Each ray's entry, raised to 0, and its exit. Both are 1e10 if its line misses the box."""
    return _crossing(*_march.checked_rays(rays_o, rays_d), "aabb", aabb)
