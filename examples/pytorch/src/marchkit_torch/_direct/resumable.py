"""Rendering a chunk of samples at a time, so that opaque rays stop early."""

from __future__ import annotations

import math
from typing import Any

import torch
from torch import Tensor

from .. import _check
from .._composite import background_words, row_words
from .._modes import uncompiled
from .._native import Function, for_each_source, scratch, size_function
from .grid import Grid, grid_words
from .marching import step_words
from .rays import Rays, ray_words
from .samples import Samples, intervals_of, room_for_samples
from .sources import Activated, OpacitySource, checked_background, checked_source, checked_values

_start_rays = Function("start_rays")
_march_chunk = Function("march_chunk")
_composite_chunk = for_each_source("composite_chunk")
_resumable_bytes = size_function("resumable_bytes", 3)


class ResumableBatch:
    """A picture of `rays` that is made in rounds of march_chunk(), the field and composite_chunk().

    It is finished when `live_count` is 0, and a round after that changes nothing. There are no gradients.
    """

    def __init__(self, rays: Rays, channels: int = 3) -> None:
        count, origins, *_ = ray_words(rays)
        self._rays, self._count, self._channels = rays, count, _check.count("channels", channels, 1)
        self._live_rays, self._next_steps = origins.new_empty((2, count), dtype=torch.int32)
        self._live_count = origins.new_empty((), dtype=torch.int32)
        self._transmittance, self._opacity, self._depth = origins.new_empty((3, count))
        self._color, self._remainders = (origins.new_empty((count, self._channels + more)) for more in (0, 3))
        self.restart()

    @property
    def live_count(self) -> Tensor:
        """The unfinished rays, as a 0-d tensor on the device."""
        return self._live_count.view(())

    @property
    def color(self) -> Tensor:
        """(rays, channels). A ray gains the background when it finishes."""
        return self._color.view_as(self._color)

    @property
    def opacity(self) -> Tensor:
        return self._opacity.view(-1)

    @property
    def depth(self) -> Tensor:
        return self._depth.view(-1)

    def _words(self) -> tuple[Any, ...]:
        progress = (self._live_rays, self._live_count, self._next_steps, self._transmittance)
        return (
            self._count,
            self._channels,
            *progress,
            self._opacity,
            self._color,
            self._depth,
            self._remainders,
        )

    def _scratch(self, capacity: int) -> tuple[Any, ...]:
        return scratch(self._color, _resumable_bytes(self._count, capacity, self._channels))

    @uncompiled
    def restart(self) -> None:
        """Begins another picture, of whatever the rays' tensors now hold."""
        self._slots = self._count
        _start_rays(self._color, *self._words())

    @uncompiled
    def shrink_to_live(self) -> int:
        """Waits for the live count and returns it. Later chunks then have offsets for only that many rays."""
        self._slots = int(self._live_count)
        return self._slots

    @uncompiled
    def march_chunk(
        self,
        grid: Grid,
        capacity: int,
        *,
        step: float,
        max_samples_per_ray: int,
        cone_angle: float = 0.0,
        max_step: float = math.inf,
        start_at_box: bool = False,
    ) -> Samples:
        """As march(), for the next `max_samples_per_ray` samples of each live ray.

        Rays whose samples do not fit wait for a later round. That number and the capacity may change from
        round to round, but the grid and the other options may not.
        """
        _, origins, *_ = batch = ray_words(self._rays)
        _check.shaped("rays.origins", origins, (self._count, 3), self._color)
        cap = _check.count("max_samples_per_ray", max_samples_per_ray, 1)
        slot_rays = self._live_rays[: self._slots].long()
        chunk, output = room_for_samples(origins, self._slots, capacity, cap, slot_rays=slot_rays)
        options = step_words(step, cone_angle, max_step, start_at_box, cap, None)
        _march_chunk(
            origins,
            *batch,
            *grid_words(grid, origins),
            *options,
            *self._words(),
            *output,
            *self._scratch(chunk.capacity),
        )
        return chunk

    @uncompiled
    def composite_chunk(
        self,
        chunk: Samples,
        source: OpacitySource,
        values: Tensor | Activated,
        *,
        background: float | Tensor | None = None,
        early_stop_eps: float = 1e-4,
    ) -> None:
        """As composite(), behind the picture so far, for the last march_chunk()'s samples, pruned or not.

        A ray finishes when it has no samples left, or its transmittance is below `early_stop_eps`.
        """
        layout, t_starts, t_ends = intervals_of(chunk)
        if chunk.slot_rays is None:
            raise ValueError("chunk must come from march_chunk()")
        raw, of_source = checked_source(source, _check.shaped("chunk", t_starts, None, self._color))
        rows, of_values = checked_values(values, t_starts)
        _check.shaped("values", rows, (layout.samples, self._channels))
        behind = background_words(checked_background(background, self._count, self._channels, raw))
        fields = (raw, raw.stride(0), *of_source, *row_words(rows), *of_values)
        options = (*behind, _check.number("early_stop_eps", early_stop_eps))
        _composite_chunk[source.is_density](
            raw,
            *layout.words,
            t_starts,
            t_ends,
            *fields,
            *options,
            *self._words(),
            *self._scratch(layout.samples),
        )
