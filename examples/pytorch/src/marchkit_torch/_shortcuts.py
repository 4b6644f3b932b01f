"""Quicker ways into PyTorch. A batch takes longer to queue than to run, so each microsecond here counts.

Where a version of PyTorch lacks one of these private functions, a public one gives the same result.
"""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import Tensor

# This skips making a Stream object.
current_stream: Callable[[int], int] = getattr(
    torch._C, "_cuda_getCurrentRawStream", lambda index: torch.cuda.current_stream(index).cuda_stream
)
_current_device: Callable[[], int] = getattr(torch._C, "_cuda_getDevice", torch.cuda.current_device)
_set_grad_enabled: Callable[[bool], Any] = getattr(torch._C, "_set_grad_enabled", torch.set_grad_enabled)
_inference_mode: Any = getattr(torch._C, "_InferenceMode", None)
if not hasattr(_inference_mode, "__enter__"):
    _inference_mode = torch.inference_mode
# This skips the dispatcher on its way to the same allocator.
_empty_strided_cuda: Any = getattr(
    getattr(getattr(torch._C, "_dynamo", None), "guards", None), "_empty_strided_cuda", None
)


def _empty_on_current_gpu(shape: tuple[int, ...], dtype: torch.dtype = torch.float32) -> Tensor:
    if len(shape) == 1:
        return _empty_strided_cuda(shape, (1,), dtype)
    if len(shape) == 2:
        return _empty_strided_cuda(shape, (shape[1], 1), dtype)
    return torch.empty(shape, dtype=dtype, device="cuda")


def allocator(on: Tensor) -> Callable[..., Tensor]:
    """A function of a plain tuple, and a dtype unless float32, that gives a contiguous tensor beside `on`."""
    if on.is_cuda and _empty_strided_cuda is not None and on.get_device() == _current_device():
        return _empty_on_current_gpu
    return lambda shape, dtype=torch.float32: on.new_empty(shape, dtype=dtype)


def without_grad(function: Callable[..., Any], *arguments: Any) -> Any:
    enabled = torch.is_grad_enabled()
    _set_grad_enabled(False)
    try:
        return function(*arguments)
    finally:
        _set_grad_enabled(enabled)


def outside_inference(make: Callable[..., Tensor], *arguments: Any) -> Tensor:
    """A tensor whose edits PyTorch counts, which it does for none that is made in inference mode."""
    if not torch.is_inference_mode_enabled():
        return make(*arguments)
    with _inference_mode(False):
        return make(*arguments)
