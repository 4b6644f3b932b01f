"""What PyTorch is doing with a call, which decides whether the kernels may take it.

The kernels are reached by pointer, so a compiler, a recorder or a transform would see nothing of them. Those
get _plain.py's ordinary operations where a call has them, and otherwise an error. PyTorch has no public way
to ask most of these questions. A version that lacks one of the private functions lacks its feature too.
"""

from __future__ import annotations

import warnings
from typing import Any, Callable, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad
from torch.utils import _python_dispatch

from ._shortcuts import current_stream

Call = TypeVar("Call", bound=Callable[..., Any])

_compiler = getattr(torch, "compiler", None)
is_compiling: Callable[[], bool] = getattr(_compiler, "is_compiling", lambda: False)
in_transform: Callable[[], bool] = torch._C._are_functorch_transforms_active
# Batched tensors have none, nor do those that have outlived their torch.func transform.
has_storage: Callable[[Tensor], bool] = torch._C._has_storage
_dispatch_modes = torch._C._len_torch_dispatch_stack
_jit_trace = torch._C._get_tracing_state
_has_key: Any = getattr(torch._C, "_dispatch_tls_is_dispatch_key_included", None)
_PRE_DISPATCH = getattr(torch._C.DispatchKey, "PreDispatch", None)

_RECORDERS = ("ProxyTorchDispatchMode", "FakeTensorMode", "FunctionalTensorMode")
_NATIVE_DTYPES = (torch.float32, torch.float16, torch.bfloat16)
_ORDINARY = (Tensor, torch.nn.Parameter)


def uncompiled(function: Call) -> Call:
    """torch.compile ends its graph at this function, and runs all of it eagerly."""
    return function if _compiler is None else _compiler.disable(function)


def warn(message: str) -> None:
    """From the helper of an uncompiled() function, at the line that called that function."""
    warnings.warn(message, stacklevel=4 if _compiler is None else 5)


def _is_opaque() -> bool:
    return (
        in_transform() or _jit_trace() is not None or (_PRE_DISPATCH is not None and _has_key(_PRE_DISPATCH))
    )


def in_forward_mode() -> bool:
    return forward_ad._current_level >= 0


def is_traced() -> bool:
    """Whether something must see each operation."""
    return is_compiling() or _dispatch_modes() > 0 or _is_opaque() or in_forward_mode()


def require_eager() -> None:
    """A mode that only looks on, such as a counter of operations, may miss a kernel. A recorder may not."""
    if _is_opaque() or (
        _dispatch_modes() > 0
        and any(
            type(mode).__name__ in _RECORDERS for mode in _python_dispatch._get_current_dispatch_mode_stack()
        )
    ):
        raise NotImplementedError(
            "this marchkit_torch call cannot be traced, exported or used inside a torch.func transform; "
            "make it outside, and pass its results in"
        )


def has_memory(tensor: Tensor) -> bool:
    """Whether a kernel can read it."""
    return type(tensor) in _ORDINARY and (tensor.is_cuda or tensor.is_cpu)


def suit_kernels(*tensors: Tensor) -> bool:
    """For tensors on the device of one that has_memory()."""
    for tensor in tensors:
        if tensor.dtype not in _NATIVE_DTYPES or type(tensor) not in _ORDINARY or not has_storage(tensor):
            return False
    return True


def is_capturing(on: Tensor) -> bool:
    """Whether a CUDA graph is being captured, which never happens on the default stream."""
    return on.is_cuda and current_stream(on.get_device()) != 0 and torch.cuda.is_current_stream_capturing()


def require(holds: Tensor, message: str) -> None:
    """This waits. In a CUDA graph, which cannot, it is an assertion on the device at each replay."""
    if is_capturing(holds):
        takes_message = hasattr(torch.ops.aten._assert_async, "msg")
        torch._assert_async(holds, *([message] if takes_message else []))
    elif not bool(holds):
        raise ValueError(message)
