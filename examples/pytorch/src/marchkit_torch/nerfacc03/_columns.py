"""Per-sample columns as the flat tensors that the rest of the package takes."""

from __future__ import annotations

from typing import Any

from torch import Tensor

from .. import _check


def flat(name: str, column: Any, beside: Tensor | None = None, may_be_flat: bool = False) -> Tensor:
    """From (n, 1) to (n,), where n is the length of `beside`, if given."""
    n = -1 if beside is None else beside.shape[0]
    if may_be_flat and isinstance(column, Tensor) and column.dim() == 1:
        return _check.shaped(name, column, (n,), beside)
    return _check.shaped(name, column, (n, 1), beside).squeeze(1)
