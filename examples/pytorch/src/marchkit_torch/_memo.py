"""Remembers what was worked out from a tensor, for as long as the tensor lives unchanged."""

from __future__ import annotations

import weakref
from typing import Any, Generic, TypeVar

from torch import Tensor

from ._native import place_of

Value = TypeVar("Value")


def _stamp(tensor: Tensor) -> tuple[Any, ...] | None:
    if tensor.is_inference():  # Its edits are not counted.
        return None
    # A value is neither ordered nor kept alive for any stream but the one that made it.
    return tensor._version, tensor.data_ptr(), tensor.shape, place_of(tensor)


class Memo(Generic[Value]):
    """Values are kept beside the tensors rather than on them, where they would be saved and copied too."""

    def __init__(self) -> None:
        self._entries: dict[int, tuple[Any, tuple[Any, ...], Value]] = {}

    def get(self, tensor: Tensor) -> Value | None:
        entry = self._entries.get(id(tensor))
        if entry is not None and entry[0]() is tensor and entry[1] == _stamp(tensor):
            return entry[2]
        return None

    def put(self, tensor: Tensor, value: Value) -> Value:
        stamp, key, entries = _stamp(tensor), id(tensor), self._entries
        if stamp is not None:
            entries[key] = (weakref.ref(tensor, lambda _: entries.pop(key, None)), stamp, value)
        return value
