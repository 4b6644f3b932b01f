"""Argument checks. Each names the argument at fault, and none waits for the GPU."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

_FLOAT32 = torch.float32
_HALVES = (torch.float16, torch.bfloat16)


def shaped(name: str, value: Any, shape: Sequence[int] | None = None, beside: Tensor | None = None) -> Tensor:
    """A tensor of this shape, in which -1 is any size, on the device of `beside`."""
    if not isinstance(value, Tensor):
        raise TypeError(f"{name} must be a tensor, got {type(value).__name__}")
    if shape is not None and value.shape != shape:
        given = tuple(value.shape)
        if len(given) != len(shape) or any(n != -1 and n != size for n, size in zip(shape, given)):
            raise ValueError(f"{name} must have shape {str(tuple(shape)).replace('-1', 'n')}, got {given}")
    if beside is not None and value.device != beside.device:
        raise ValueError(f"{name} is on {value.device}, but the other tensors are on {beside.device}")
    return value


def channels(name: str, value: Any, rows: Sequence[int], beside: Tensor) -> int:
    """The size of the one axis that `value` has after those of `rows`."""
    shape = shaped(name, value, None, beside).shape
    if not shape or shape[:-1] != rows:
        shaped(name, value, (*rows, -1))
    return shape[-1]


def floats(
    name: str,
    value: Any,
    shape: Sequence[int] | None = None,
    beside: Tensor | None = None,
    strided_dims: int = 0,
) -> Tensor:
    """As single() gives it, for a call that only a kernel can do."""
    if (
        type(value) is Tensor
        and value.dtype is _FLOAT32
        and (shape is None or value.shape == shape)
        and (value.is_cuda or value.is_cpu if beside is None else value.device == beside.device)
    ):
        return value if strided_dims and value.dim() == strided_dims else value.contiguous()
    tensor = shaped(name, value, shape, beside)
    if beside is None and not (tensor.is_cuda or tensor.is_cpu):
        raise ValueError(f"{name} must be on the CPU or a CUDA device, got {tensor.device}")
    if tensor.dtype is not _FLOAT32 and tensor.dtype not in _HALVES:
        raise TypeError(f"{name} must be float32, float16 or bfloat16, got {tensor.dtype}")
    return single(tensor, strided_dims)


def integers(name: str, value: Any, shape: Sequence[int], beside: Tensor | None = None) -> Tensor:
    tensor = shaped(name, value, shape, beside)
    if tensor.dtype is not torch.int64 and tensor.dtype is not torch.int32:
        raise TypeError(f"{name} must be int64 or int32, got {tensor.dtype}")
    return tensor


def exact(
    name: str, value: Any, dtype: torch.dtype, shape: Sequence[int] | None, beside: Tensor | None = None
) -> Tensor:
    tensor = shaped(name, value, shape, beside)
    if tensor.dtype is not dtype:
        raise TypeError(f"{name} must be {str(dtype).removeprefix('torch.')}, got {tensor.dtype}")
    return tensor


def bools(name: str, value: Any, shape: Sequence[int] | None, beside: Tensor | None = None) -> Tensor:
    return exact(name, value, torch.bool, shape, beside)


def count(name: str, value: Any, least: int = 0) -> int:
    number = int(value)
    if number != value or not least <= number < 2**31:
        raise ValueError(f"{name} must be an integer from {least} to 2**31 - 1, got {value}")
    return number


def number(name: str, value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise TypeError(f"{name} must be one number, got {value!r}") from error


def single(tensor: Tensor, strided_dims: int = 0) -> Tensor:
    """As contiguous float32. With exactly `strided_dims` dimensions it keeps its strides, to be passed on."""
    if tensor.dtype is not _FLOAT32:
        tensor = tensor.float()
    return tensor if tensor.dim() == strided_dims else tensor.contiguous()


def widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.dtype in _HALVES else tensor


def narrowed(result: Tensor, dtype: torch.dtype) -> Tensor:
    """Gives a float32 result its result_dtype(). Any other is what PyTorch's arithmetic made it."""
    return result.to(dtype) if dtype is not _FLOAT32 and result.dtype is _FLOAT32 else result


def result_dtype(*inputs: Tensor | None) -> torch.dtype:
    """What PyTorch's arithmetic would give, except that autocast keeps float32."""
    for tensor in inputs:
        if tensor is not None and tensor.dtype is not _FLOAT32:
            return _promoted(inputs)
    return _FLOAT32


def _promoted(inputs: Sequence[Tensor | None]) -> torch.dtype:
    dtypes = {tensor.dtype for tensor in inputs if tensor is not None and tensor.is_floating_point()}
    if torch.float64 in dtypes:
        return torch.float64
    if len(dtypes) != 1 or _FLOAT32 in dtypes:
        return _FLOAT32
    return _FLOAT32 if _in_autocast() else dtypes.pop()


def _in_autocast() -> bool:
    try:
        return torch.is_autocast_enabled("cuda") or torch.is_autocast_enabled("cpu")
    except TypeError:  # Before PyTorch 2.4.
        return torch.is_autocast_enabled() or torch.is_autocast_cpu_enabled()
