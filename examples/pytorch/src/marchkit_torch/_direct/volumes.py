"""Projecting a volume of voxels."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from .. import _check
from .._autograd import first_order, room_for
from .._modes import uncompiled
from .._native import Function, scratch, size_function
from .grid import checked_box
from .rays import Rays, ray_words

_line_integrals = Function("line_integrals")
_back_project = Function("back_project")
_line_integrals_backward = Function("line_integrals_backward")
_scatter_bytes = size_function("scatter_bytes", 2)


class _LineIntegrals(torch.autograd.Function):
    """The rays come as their words, so that each tensor among them is saved and watched for edits."""

    @staticmethod
    def forward(ctx: Any, box: tuple[float, ...], voxels: Tensor, *rays: Any) -> Any:
        integrals = voxels.new_empty((rays[0], voxels.shape[3]))
        _line_integrals(voxels, *rays, *box, *voxels.shape, voxels, integrals)
        ctx.save_for_backward(voxels, *(word if isinstance(word, Tensor) else None for word in rays))
        ctx.box, ctx.numbers = box, [None if isinstance(word, Tensor) else word for word in rays]
        return integrals

    @staticmethod
    @first_order
    def backward(ctx: Any, saved: Any, upstream: Tensor) -> Any:
        voxels, wanted, weights = saved[0], ctx.needs_input_grad, upstream.contiguous()
        rays = [number if tensor is None else tensor for number, tensor in zip(ctx.numbers, saved[1:])]
        by_voxels, *by_rays = room_for((voxels, rays[1], rays[2]), (wanted[1], wanted[3], wanted[4]))
        words = (*rays, *ctx.box, *voxels.shape)
        if by_voxels is not None:
            memory = scratch(voxels, _scatter_bytes(voxels.shape[:3].numel(), voxels.shape[3]))
            _back_project(voxels, *words, by_voxels, weights, *memory)
        if wanted[3] or wanted[4]:
            _line_integrals_backward(voxels, *words, voxels, weights, *by_rays)
        return None, by_voxels, None, *by_rays, *[None] * (len(rays) - 3)


@uncompiled
def line_integrals(rays: Rays, volume: Tensor, box: Sequence[float]) -> Tensor:
    """For each ray, the sum of voxel * (t_end - t_start) over the cells that it crosses, as in a radiograph.

    `volume` is (x, y, z), which gives (rays,), or (x, y, z, channels), which gives (rays, channels). It fills
    `box`, the minimum corner and then the maximum. Gradients reach the origins, the directions and the
    volume, whose gradient is the back-projection.
    """
    _, origins, *_ = batch = ray_words(rays)
    voxels = _check.floats("volume", volume, None, origins)
    if voxels.dim() not in (3, 4):
        raise ValueError(
            f"volume must have shape (x, y, z) or (x, y, z, channels), got {tuple(voxels.shape)}"
        )
    if voxels.dim() == 4:
        return _LineIntegrals.apply(checked_box(box), voxels, *batch)
    return _LineIntegrals.apply(checked_box(box), voxels.unsqueeze(3), *batch).squeeze(1)
