"""Calls into the C library. native/export.hpp describes the convention."""

from __future__ import annotations

import ctypes
import struct
import sys
from pathlib import Path
from typing import Any, Callable

import torch
from torch import Tensor

from . import _modes
from ._shortcuts import allocator, current_stream

# The words of an activation are its kind and its bias.
NO_ACTIVATION = (0, 0.0)
_Reply, _read_reply = ctypes.c_int64 * 5, struct.Struct("5q").unpack


def built(name: str) -> Path:
    """A file or folder that the package's build made."""
    # An editable install has two folders: the sources and the build's.
    for folder in sys.modules["marchkit_torch"].__path__:
        if (Path(folder) / name).exists():
            return Path(folder) / name
    raise ImportError(f"marchkit_torch has no {name}; build it with: pip install ./examples/pytorch")


_library = ctypes.CDLL(str(built("libmarchkit.dll" if sys.platform == "win32" else "libmarchkit.so")))


def place_of(tensor: Tensor) -> tuple[int, int]:
    """The CUDA device and its current stream, or (-1, 0) for the CPU."""
    if tensor.is_cuda:
        index = tensor.get_device()
        return index, current_stream(index)
    if not tensor.is_cpu:
        raise ValueError(f"tensors must be on the CPU or a CUDA device, got {tensor.device}")
    return -1, 0


class Function:
    """A native function, run on the device and current stream of the tensor `on`.

    Pointer arguments are tensors or None. The caller has checked their dtype, size, device and contiguity.
    """

    def __init__(self, name: str) -> None:
        self._call = _library[f"marchkit_{name}"]
        self._call.restype = ctypes.c_char_p
        words = self._call(None, None).decode()
        self._pack = struct.Struct(words).pack
        self._pointers = [i for i, code in enumerate(words) if code == "P"]

    def _run(self, words: list[Any], reply: Any) -> None:
        for i in self._pointers:
            tensor = words[i]
            words[i] = 0 if tensor is None else tensor.data_ptr()
        failure = self._call(self._pack(*words), reply)
        if failure is not None:
            raise (ValueError if failure[:1] == b"V" else RuntimeError)(failure[1:].decode())

    def __call__(self, on: Tensor, *arguments: Any) -> None:
        _modes.require_eager()
        self._run([*place_of(on), *arguments], None)

    def untraced(self, on: Tensor, *arguments: Any) -> None:
        """For a caller that has just seen that nothing is_traced()."""
        self._run([*place_of(on), *arguments], None)

    def ask(self, on: Tensor, *arguments: Any) -> tuple[int, ...]:
        """For a function that waits for its report and replies with five integers."""
        if _modes.is_capturing(on):
            raise RuntimeError(
                "this call waits for the size of its result, so a CUDA graph cannot capture it; "
                "marchkit_torch.march() and its companions never wait"
            )
        _modes.require_eager()
        return self.follow_up(on, *arguments)

    def follow_up(self, on: Tensor, *arguments: Any) -> tuple[int, ...]:
        """As ask(), within a call that has asked already."""
        reply = _Reply()
        self._run([*place_of(on), *arguments], reply)
        return _read_reply(reply)


def for_each_source(name: str) -> dict[bool, Function]:
    """The two forms of a function that takes an activated source, by whether that is density."""
    return {True: Function(f"{name}_density"), False: Function(f"{name}_alpha")}


def size_function(name: str, arguments: int) -> Callable[..., int]:
    function = _library[f"marchkit_{name}"]
    function.argtypes = [ctypes.c_int64] * arguments
    function.restype = ctypes.c_int64
    return function


def scratch(on: Tensor, size: int) -> tuple[Tensor | None, int]:
    """The words of a scratch argument. PyTorch's allocator orders its reuse on the stream."""
    return allocator(on)((size,), torch.uint8) if size else None, size


def random_counter(on: Tensor, wanted: bool) -> Tensor | None:
    """Names a call's draws. It comes from the device's generator, so `torch.manual_seed` repeats it."""
    return on.new_empty(1, dtype=torch.int64).random_() if wanted else None


def random_seed(on: Tensor) -> int:
    """The same on the host, which saves a launch in a call that no graph can capture anyway."""
    generator = torch.cuda.default_generators[on.get_device()] if on.is_cuda else None
    if generator is None or not hasattr(generator, "get_offset"):  # That came with PyTorch 2.1.
        return int(on.new_empty(1, dtype=torch.int64).random_())
    offset = generator.get_offset()
    generator.set_offset(offset + 4)  # PyTorch's offsets are multiples of 4.
    return (generator.initial_seed() * 0x9E3779B97F4A7C15 + offset) % 2**63


def built_with_cuda() -> bool:
    """Whether this build takes CUDA tensors."""
    return bool(size_function("built_with_cuda", 0)())
