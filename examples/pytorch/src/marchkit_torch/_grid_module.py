"""What the grids of both interfaces have in common as modules."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from . import _check, _modes


class DeviceModule(torch.nn.Module):
    """A module that knows its device even when it has no state."""

    _dummy: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("_dummy", torch.empty(0), persistent=False)

    @property
    def device(self) -> torch.device:
        return self._dummy.device


class GridModule(DeviceModule):
    resolution: Tensor
    occs: Tensor
    # The step of the last update, and how many before it had the same step.
    _last_update: tuple[int, int] | None = None

    def __getattr__(self, name: str) -> Any:
        # Module's own search comes to the buffers last, and each march reads two.
        buffers = self.__dict__.get("_buffers", ())
        if name in buffers:
            return buffers[name]
        # Made on demand: as buffers they would take 32 bytes a cell, and DDP would broadcast them each step.
        if name == "grid_indices":
            return torch.arange(int(self.resolution.prod()), device=self.device)
        if name == "grid_coords":
            return torch.cartesian_prod(
                *(torch.arange(n, device=self.device) for n in self.resolution.tolist())
            )
        return super().__getattr__(name)

    def _update_is_due(self, step: int, n: int) -> bool:
        if not self.training:
            raise RuntimeError(
                "the grid is in eval mode; call train() first, or _update() to update it anyway"
            )
        return step % _check.count("n", n, 1) == 0

    def _seed_for(self, step: int) -> int:
        """Depends on no generator, so ranks with different seeds and resumed runs draw the same points."""
        step, last = int(step), self._last_update
        repeats = last[1] + 1 if last is not None and last[0] == step else 0
        self._last_update = (step, repeats)
        return (step + (repeats << 32)) % 2**63

    def _warn_if_untouched(self, cells: Tensor) -> None:
        if self._last_update is None and not bool(cells.any()):
            _modes.warn("the grid is empty and has never been updated, so no ray has samples")


def parse_resolution(resolution: Any) -> Tensor:
    if not isinstance(resolution, Tensor):
        sizes = resolution if hasattr(resolution, "__len__") else [resolution] * 3
        resolution = torch.tensor([_check.count("resolution", n, 1) for n in sizes], dtype=torch.int32)
    return _check.integers("resolution", resolution, (3,))


def parse_box(roi_aabb: Any) -> Tensor:
    box = roi_aabb if isinstance(roi_aabb, Tensor) else torch.tensor(roi_aabb, dtype=torch.float32)
    return _check.shaped("roi_aabb", box, (6,))
