"""Maps between space and the unit cube. They have no gradient."""

from __future__ import annotations

from enum import Enum
from typing import Any

from torch import Tensor

from .. import _check, _geometry, _grid
from .._modes import uncompiled


class ContractionType(Enum):
    """With u = (x - min) / (max - min): u itself; tanh(u - 1/2) / 2 + 1/2; or Mip-NeRF 360's ball."""

    AABB = 0
    UN_BOUNDED_TANH = 1
    UN_BOUNDED_SPHERE = 2

    def to_cpp_version(self) -> int:
        """The value of marchkit::contraction_kind."""
        return self.value


def _kind(name: str, contraction: Any) -> int:
    if not isinstance(contraction, ContractionType):
        raise TypeError(f"{name} must be a ContractionType, got {contraction!r}")
    return contraction.value


def _map(x: Tensor, roi: Tensor, contraction: ContractionType, inverse: bool) -> Tensor:
    points = _check.floats("x", x, (-1, 3))
    box = _grid.first_box("roi", _check.shaped("roi", roi, (6,), points))
    return _geometry.contract(points, box, _kind("type", contraction), inverse)


@uncompiled
def contract(x: Tensor, roi: Tensor, type: ContractionType = ContractionType.AABB) -> Tensor:
    """The unit coordinates of the points (n, 3), for the box `roi`: its minimum, then its maximum."""
    return _map(x, roi, type, inverse=False)


@uncompiled
def contract_inv(x: Tensor, roi: Tensor, type: ContractionType = ContractionType.AABB) -> Tensor:
    """The reverse of contract(). A point that nothing maps to gives NaN."""
    return _map(x, roi, type, inverse=True)
