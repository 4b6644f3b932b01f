"""Packed samples in a fixed capacity, whose number stays on the device."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from .. import _check, _march, _modes
from .._layout import Layout


def _report_field(place: int, meaning: str) -> Any:
    return property(lambda report: report._memory.view(torch.int32)[place], doc=meaning)


class Report:
    """What a march or a prune found. Each field is a 0-d tensor on the device, so only reading one waits."""

    def __init__(self, memory: Tensor) -> None:
        self._memory = memory

    @property
    def samples_needed(self) -> Tensor:
        """The capacity that would hold every ray."""
        return self._memory[0]

    samples = _report_field(2, "The samples stored.")
    whole_rays = _report_field(3, "The leading rays that fit. Later rays are stored as empty.")
    rays_at_sample_cap = _report_field(4, "Rays with more samples than max_samples_per_ray.")
    rays_at_step_limit = _report_field(5, "Rays cut short after 2**22 steps.")
    rays_at_precision_limit = _report_field(6, "Rays cut short where their step is too small for float32.")
    invalid_rays = _report_field(7, "Rays with a NaN, an infinite origin or direction, or no direction.")
    longest_ray = _report_field(8, "The most samples on one ray, stored or not. A prune gives 0.")


@dataclass(frozen=True, eq=False)
class Samples:
    """Ray r has rows offsets[r] up to offsets[r + 1], which are int32, of every per-sample tensor.

    Each such tensor has `capacity` rows. The rows after the last ray's are padding: the calls ignore them in
    what they read, and set them to zero in what they return, gradients included.
    """

    offsets: Tensor
    t_starts: Tensor
    t_ends: Tensor
    ray_indices: Tensor | None = None
    report: Report | None = None
    #: From march_cells(): each interval's flat cell index, and the face by which the ray entered it.
    cells: Tensor | None = None
    faces: Tensor | None = None
    #: From a ResumableBatch, whose offsets are by slot: the ray in each slot.
    slot_rays: Tensor | None = None
    #: A bound on the samples of one ray. Up to 2,048, it saves compositing a launch.
    longest_ray: int = _march.NO_CAP

    @property
    def capacity(self) -> int:
        return self.t_starts.shape[0]


def intervals_of(samples: Samples) -> tuple[Layout, Tensor, Tensor]:
    """The layout, t_starts and t_ends."""
    _modes.require_eager()
    if not isinstance(samples, Samples):
        raise TypeError(f"samples must be a Samples, got {type(samples).__name__}")
    t_starts = _check.floats("samples.t_starts", samples.t_starts, (-1,))
    t_ends = _check.floats("samples.t_ends", samples.t_ends, t_starts.shape, t_starts)
    offsets = _check.exact("samples.offsets", samples.offsets, torch.int32, (-1,), t_starts)
    if len(offsets) == 0:
        raise ValueError("samples.offsets must have one more entry than there are rays")
    longest_ray = _check.count("samples.longest_ray", samples.longest_ray)
    return Layout(offsets.contiguous(), len(offsets) - 1, len(t_starts), longest_ray), t_starts, t_ends


def room_for_samples(
    on: Tensor, rays: int, capacity: Any, longest_ray: int, **more: Any
) -> tuple[Samples, tuple[Any, ...]]:
    """Samples for a call to fill, and their words."""
    rows = _check.count("capacity", capacity)
    offsets, report = on.new_empty(rays + 1, dtype=torch.int32), on.new_empty(5, dtype=torch.int64)
    indices, t_starts, t_ends = on.new_zeros(rows, dtype=torch.int64), on.new_zeros(rows), on.new_zeros(rows)
    samples = Samples(offsets, t_starts, t_ends, indices, Report(report), longest_ray=longest_ray, **more)
    return samples, (offsets, rays, rows, longest_ray, indices, t_starts, t_ends, report)


def padded_gradients(inputs: Sequence[Any], wanted: Sequence[bool]) -> list[Tensor | None]:
    """Memory for each gradient that is wanted. A kernel writes no padding, and a field would train on it."""
    return [tensor.new_zeros(tensor.shape) if needs else None for tensor, needs in zip(inputs, wanted)]
