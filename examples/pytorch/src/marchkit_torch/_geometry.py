"""Intersections, contraction and cell look-up. None has a gradient."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from ._native import Function

_intersect_boxes = Function("intersect_boxes")
_contract = Function("contract")
_locate_points = Function("locate_points")


def intersect(
    origins: Tensor, directions: Tensor, boxes: Tensor, t_min: float
) -> tuple[Tensor, Tensor, Tensor]:
    """Entry, exit and hit, each (rays, boxes). A box that a ray leaves before `t_min` is missed."""
    shape = (len(origins), len(boxes))
    t_enter, t_exit = origins.new_empty(shape), origins.new_empty(shape)
    hit = origins.new_empty(shape, dtype=torch.bool)
    rays = (shape[0], origins, directions, None, t_min, None, math.inf, None)
    _intersect_boxes(origins, *rays, boxes, shape[1], t_enter, t_exit, hit)
    return t_enter, t_exit, hit


def contract(points: Tensor, box: tuple[float, ...], kind: int, inverse: bool) -> Tensor:
    output = points.new_empty(points.shape)
    _contract(points, *box, kind, inverse, len(points), points, output)
    return output


def locate(points: Tensor, shape: tuple[Any, ...]) -> Tensor:
    """Each point's flat cell index, or -1."""
    cells = points.new_empty(len(points), dtype=torch.int32)
    _locate_points(points, *shape, len(points), points, cells)
    return cells.long()
