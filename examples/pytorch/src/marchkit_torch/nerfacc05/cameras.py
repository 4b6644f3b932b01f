"""Inverses of OpenCV's lens models, for normalised points (..., 2). They have no gradient."""

from __future__ import annotations

from torch import Tensor

from .. import _check
from .._modes import uncompiled
from .._native import Function

_undistort = Function("undistort")


def _undistorted(
    uv: Tensor, params: Tensor, counts: tuple[int, ...], fisheye: bool, eps: float, iters: int
) -> Tensor:
    points = _check.floats("uv", uv)
    if points.shape[-1:] != (2,):
        raise ValueError(f"uv must have shape (..., 2), got {tuple(points.shape)}")
    lenses = _check.floats("params", params, None, points).detach()
    if lenses.dim() == 0 or lenses.shape[-1] not in counts:
        raise ValueError(f"the last axis of params must have a size in {counts}, got {tuple(lenses.shape)}")
    count = lenses.shape[-1]
    if count == 0:
        return uv
    stride = 0 if lenses.numel() == count else count
    if stride:
        try:
            lenses = lenses.expand(*points.shape[:-1], count).contiguous()
        except RuntimeError as error:
            raise ValueError(f"params does not broadcast to the points of uv: {error}") from error
    output = points.new_empty(points.shape)
    # nerfacc stops one Newton step after an error of eps, and the library's first step only reaches `uv`.
    search = (min(eps, 1e-6), _check.count("iters", iters) + 1)
    _undistort(points, fisheye, lenses, count, stride, *search, points.numel() // 2, points, output)
    return output.to(_check.result_dtype(uv))


@uncompiled
def opencv_lens_undistortion(uv: Tensor, params: Tensor, eps: float = 1e-6, iters: int = 10) -> Tensor:
    """`params` is the first 0, 1, 2, 4 or 8 of k1 k2 p1 p2 k3 k4 k5 k6, for all points or for each."""
    return _undistorted(uv, params, (0, 1, 2, 4, 8), False, eps, iters)


@uncompiled
def opencv_lens_undistortion_fisheye(
    uv: Tensor, params: Tensor, eps: float = 1e-6, iters: int = 10
) -> Tensor:
    """`params` is k1 k2 k3 k4, for all points or for each."""
    return _undistorted(uv, params, (4,), True, eps, iters)
