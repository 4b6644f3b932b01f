"""Occupancy grids of one level, plain or contracted."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import torch
from torch import Tensor

from .. import _check, _geometry, _grid
from .._grid_module import DeviceModule, GridModule, parse_box, parse_resolution
from .._modes import uncompiled
from .contraction import ContractionType, _kind


@uncompiled
@torch.no_grad()
def query_grid(samples: Tensor, grid_roi: Tensor, grid_values: Tensor, grid_type: ContractionType) -> Tensor:
    """The value, of any dtype, in the cell of each point (n, 3), or zero outside the grid."""
    points = _check.floats("samples", samples, (-1, 3))
    values = _check.shaped("grid_values", grid_values, (-1, -1, -1), points)
    box = _grid.first_box("grid_roi", _check.shaped("grid_roi", grid_roi, (6,), points))
    cells = _geometry.locate(points, (*box, _kind("grid_type", grid_type), 1, *values.shape))
    return values.reshape(-1)[cells].masked_fill_(cells < 0, 0)


class Grid(DeviceModule):
    """What ray_marching() needs of a grid. A subclass sets `_roi_aabb`, `_binary` and `_contraction_type`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__()

    def _required(self, name: str) -> Any:
        value = getattr(self, name, None)
        if value is None:
            raise NotImplementedError(f"{type(self).__name__} must set {name}")
        return value

    @property
    def roi_aabb(self) -> Tensor:
        return self._required("_roi_aabb")

    @property
    def binary(self) -> Tensor:
        return self._required("_binary")

    @property
    def contraction_type(self) -> ContractionType:
        return self._required("_contraction_type")


def _cells_of(grid: Grid, beside: Tensor | None) -> tuple[_grid.Shape, Tensor]:
    cells = _check.bools("grid.binary", grid.binary, (-1, -1, -1), beside)
    box = _grid.first_box("grid.roi_aabb", _check.shaped("grid.roi_aabb", grid.roi_aabb, (6,)))
    return (*box, _kind("grid.contraction_type", grid.contraction_type), 1, *cells.shape), cells


class OccupancyGrid(Grid, GridModule):
    """A grid that follows a field. It starts empty. `_binary` and `occs` may be edited or replaced."""

    NUM_DIM: int = 3
    _binary: Tensor

    def __init__(
        self,
        roi_aabb: Sequence[float] | Tensor,
        resolution: int | Sequence[int] | Tensor = 128,
        contraction_type: ContractionType = ContractionType.AABB,
    ) -> None:
        super().__init__()
        box, size = parse_box(roi_aabb), parse_resolution(resolution)
        kind = _kind("contraction_type", contraction_type)
        _grid.sizes_of((*_grid.first_box("roi_aabb", box), kind, 1, *size.tolist()))
        self.num_cells = int(size.prod())
        self._contraction_type = contraction_type
        self.register_buffer("_roi_aabb", box)
        self.register_buffer("_binary", torch.zeros(size.tolist(), dtype=torch.bool))
        self.register_buffer("resolution", size)
        self.register_buffer("occs", torch.zeros(self.num_cells))

    @uncompiled
    def every_n_step(
        self,
        step: int,
        occ_eval_fn: Callable[..., Tensor],
        occ_thre: float = 1e-2,
        ema_decay: float = 0.95,
        warmup_steps: int = 256,
        n: int = 16,
    ) -> None:
        """At every n-th step, sets occs = max(ema_decay * occs, occ_eval_fn(points)) and thresholds them."""
        if self._update_is_due(step, n):
            self._update(
                step=step,
                occ_eval_fn=occ_eval_fn,
                occ_thre=occ_thre,
                ema_decay=ema_decay,
                warmup_steps=warmup_steps,
            )

    @uncompiled
    @torch.no_grad()
    def _update(
        self,
        step: int,
        occ_eval_fn: Callable[..., Tensor],
        occ_thre: float = 0.01,
        ema_decay: float = 0.95,
        warmup_steps: int = 256,
    ) -> None:
        shape, cells = _cells_of(self, None)
        occs = _check.shaped("occs", self.occs, (cells.numel(),), cells)
        options = (ema_decay, occ_thre, bool(step < warmup_steps), self._seed_for(step))
        self._binary = _grid.updated(shape, cells, occs, None, occ_eval_fn, *options)

    @uncompiled
    def query_occ(self, samples: Tensor) -> Tensor:
        """Whether each point (n, 3) is in an occupied cell."""
        return query_grid(samples, self.roi_aabb, self.binary, self.contraction_type)
