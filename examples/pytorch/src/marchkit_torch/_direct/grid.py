"""A grid whose packed bits last from call to call."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import torch
from torch import Tensor

from .. import _check, _grid
from .._grid_module import parse_resolution
from .._modes import uncompiled
from .._native import scratch
from .sources import Activated, split

# In the order of marchkit::contraction_kind.
CONTRACTIONS = ("box", "tanh", "sphere", "cube")
_STATE_VERSION = 1


class Grid(torch.nn.Module):
    """Which cells to sample, and the running values from which update() decides that.

    `box` is the minimum corner, then the maximum. Level l of `levels` covers it scaled by 2**l about its
    centre. A `contraction` of "sphere", "cube" or "tanh" maps all of space into one level. The grid starts
    full or empty.
    """

    # A pickle names the class by this, which must outlast the package's private layout.
    __module__ = "marchkit_torch"

    #: (levels, x, y, z): each cell's opacity per step.
    values: Tensor
    #: The mean value at the last update, which suits prune_invisible()'s alpha_threshold_cap.
    mean: Tensor
    #: How many updates there have been, which names the next one's random draws.
    updates: Tensor
    _words: Tensor

    def __init__(
        self,
        box: Sequence[float] | Tensor,
        resolution: int | Sequence[int] | Tensor = 128,
        *,
        levels: int = 1,
        contraction: str = "box",
        full: bool = True,
    ) -> None:
        super().__init__()
        if contraction not in CONTRACTIONS:
            raise ValueError(f"contraction must be one of {CONTRACTIONS}, got {contraction!r}")
        size = (_check.count("levels", levels, 1), *parse_resolution(resolution).tolist())
        self._shape: _grid.Shape = (*checked_box(box), CONTRACTIONS.index(contraction), *size)
        words = _grid.sizes_of(self._shape).words
        self.register_buffer("values", torch.zeros(size, dtype=torch.float32))
        self.register_buffer("mean", torch.zeros((), dtype=torch.float32))
        self.register_buffer("updates", torch.zeros((), dtype=torch.int64))
        self.register_buffer("_words", torch.empty(words, dtype=torch.int64), persistent=False)
        self.build(torch.full(size, bool(full)))

    @uncompiled
    def build(self, occupied: Tensor) -> None:
        """Sets the cells from (levels, x, y, z) bools, until the next update."""
        words = grid_words(self)
        cells = _check.bools("occupied", occupied, self._shape[7:], words[-1])
        _grid.build_grid(cells, *words, cells.contiguous())

    @uncompiled
    def export(self) -> Tensor:
        """A copy of the cells, as (levels, x, y, z) bools."""
        return _grid.unpacked(self._shape, grid_words(self)[-1])

    @uncompiled
    @torch.no_grad()
    def update(
        self,
        field: Callable[[Tensor], Tensor | Activated],
        *,
        warming_up: bool = False,
        decay: float = 0.95,
        threshold: float = 0.01,
        scale: float = 1.0,
        seed: int = 0,
    ) -> None:
        """Sets value = max(decay * value, scale * field(point)) at a random point in each cell visited.

        It visits every cell while `warming_up`, and otherwise a quarter of them and the occupied ones. A cell
        is then occupied if its value is above `threshold`, or positive and at least the mean. `field` is
        called once, on points (n, 3) that are padded with zeros, and returns (n,) or (n, 1). Nothing waits.
        """
        state, values = self._state_words(), self.values
        options = (decay, threshold, scale, bool(warming_up), int(seed) % 2**63)
        sizes = _grid.sizes_of(self._shape)
        rows = values.numel() if warming_up else sizes.points_after_warmup
        points, cells = values.new_zeros((rows, 3)), values.new_empty(rows, dtype=torch.int32)
        count, memory = cells.new_empty(1), scratch(values, sizes.update_bytes)
        _grid.draw_grid_points(values, *state, *options, rows, points, cells, count, *memory)
        raw, activation = split(field(points))
        results = _check.single(_grid.field_results("field", raw, points))
        _grid.apply_grid_values(values, *state, *options, rows, cells, count, results, *activation, *memory)

    def _state_words(self) -> tuple[Any, ...]:
        words = grid_words(self)
        values = _check.exact("grid.values", self.values, torch.float32, self._shape[7:], words[-1])
        if not values.is_contiguous():
            raise ValueError("grid.values must be contiguous")
        updates = _check.exact("grid.updates", self.updates, torch.int64, (), values)
        return *words, values, None, updates, _check.exact("grid.mean", self.mean, torch.float32, (), values)

    # The words' layout is private and may change, so whatever is stored has the cells in their place.

    def _stored(self) -> dict[str, Tensor]:
        device = self._words.device
        return {
            "version": torch.tensor(_STATE_VERSION, device=device),
            "box": torch.tensor(self._shape[:6], dtype=torch.float32, device=device),
            "contraction": torch.tensor(self._shape[6], device=device),
            "occupied": self.export(),
        }

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        destination.update({prefix + name: tensor for name, tensor in self._stored().items()})

    def _load_from_state_dict(
        self,
        state: dict[str, Any],
        prefix: str,
        metadata: Any,
        strict: bool,
        missing: list[str],
        unexpected: list[str],
        errors: list[str],
    ) -> None:
        """A grid loads whole or not at all."""
        own = {**self._stored(), "values": self.values, "mean": self.mean, "updates": self.updates}
        saved = {name: state[prefix + name] for name in own if prefix + name in state}
        if len(saved) < len(own):
            missing.extend(prefix + name for name in own if name not in saved)
            return
        for name, tensor in own.items():
            is_fixed = name in ("version", "box", "contraction")
            if saved[name].shape != tensor.shape or (is_fixed and saved[name].tolist() != tensor.tolist()):
                found, wanted = (
                    x.tolist() if is_fixed else f"of shape {tuple(x.shape)}" for x in (saved[name], tensor)
                )
                errors.append(f"{prefix}{name} is {found} in the checkpoint, but {wanted} in this Grid")
                return
        if not bool((saved["values"] >= 0).all()):
            errors.append(f"{prefix}values holds a negative value or NaN")
            return
        ours = [prefix + name for name in own if name not in self._buffers]
        rest = {key: value for key, value in state.items() if key not in ours}
        super()._load_from_state_dict(rest, prefix, metadata, strict, missing, unexpected, errors)
        self._words = self._words.to(self.values.device)  # assign=True may have moved the rest.
        self.build(saved["occupied"].to(self.values.device, torch.bool))

    def __getstate__(self) -> dict[str, Any]:
        return {
            **vars(self),
            "_buffers": {**self._buffers, "_words": self.export()},
            "version": _STATE_VERSION,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("version") != _STATE_VERSION:
            raise ValueError("this Grid was pickled by a newer marchkit_torch")
        super().__setstate__(state)
        self._words = _grid.packed(self._shape, self._words)[-1]


def checked_box(box: Any) -> tuple[float, ...]:
    """Six numbers on the host, rounded to float32."""
    corners = torch.as_tensor(box, dtype=torch.float32, device="cpu")
    return _grid.first_box("box", _check.shaped("box", corners, (6,)))


def grid_words(grid: Grid, beside: Tensor | None = None) -> tuple[Any, ...]:
    """The shape, then the packed bits."""
    if not isinstance(grid, Grid):
        raise TypeError(f"grid must be a marchkit_torch.Grid, got {type(grid).__name__}")
    return *grid._shape, _check.exact(
        "the grid", grid._words, torch.int64, (_grid.sizes_of(grid._shape).words,), beside
    )
