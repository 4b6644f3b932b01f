"""What the backward passes share. A kernel gives first derivatives only."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any, Callable

import torch
from torch import Tensor

from . import _modes
from ._shortcuts import allocator

Backward = Callable[..., Any]


class _Forgetful:
    """The context of a forward pass that no backward pass can follow."""

    def save_for_backward(self, *_: Any) -> None:
        pass

    set_materialize_grads = save_for_backward


def apply(function: Any, *inputs: Any) -> Any:
    """As function.apply(), for inputs that suit_kernels(), with only the bookkeeping that those need."""
    if torch.is_grad_enabled() or _modes.in_forward_mode():
        # What Function adds to its base's apply() serves torch.func alone.
        return super(torch.autograd.Function, function).apply(*inputs)
    return function.forward(_Forgetful(), *inputs)


def contiguous(*gradients: Tensor | None) -> list[Tensor | None]:
    return [None if gradient is None else gradient.contiguous() for gradient in gradients]


def room_for(inputs: Any, wanted: Any) -> list[Tensor | None]:
    """A gradient's memory for each input that wants one."""
    return [allocator(tensor)((*tensor.shape,)) if needs else None for tensor, needs in zip(inputs, wanted)]


def _is_batched(upstream: Sequence[Tensor | None]) -> bool:
    """As under is_grads_batched."""
    for gradient in upstream:
        if gradient is not None and not _modes.has_storage(gradient):
            return True
    return False


def needs_replay(*upstream: Tensor | None) -> bool:
    """Whether this backward pass is itself differentiated, traced or batched."""
    return torch.is_grad_enabled() or _modes.is_traced() or _is_batched(upstream)


def replay(
    ctx: Any, plain: Callable[..., Any], inputs: Sequence[Any], upstream: Sequence[Any]
) -> tuple[Any, ...]:
    """A backward pass by PyTorch's autograd, through `plain`, the same function of the leading inputs."""
    create_graph, wanted = torch.is_grad_enabled(), ctx.needs_input_grad
    with torch.enable_grad():
        # An alias ends the search here, even where one input was computed from another.
        aliases = [None if x is None else x.view_as(x) for x in inputs]
        outputs = plain(*aliases)
    pairs = zip([outputs] if isinstance(outputs, Tensor) else outputs, upstream)
    used = [(y, by) for y, by in pairs if by is not None and y.requires_grad]
    if not used:
        return (None,) * len(wanted)
    targets = [x for x, needs in zip(aliases, wanted) if needs and x is not None]
    found = iter(
        torch.autograd.grad(
            [y for y, _ in used],
            targets,
            [by for _, by in used],
            create_graph=create_graph,
            allow_unused=True,
        )
    )
    return tuple(next(found) if needs else None for needs in wanted)


class _Refusal(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, gradient: Tensor, *_: Tensor) -> Any:
        return gradient.clone()

    @staticmethod
    def backward(ctx: Any, *_: Tensor) -> Any:
        raise NotImplementedError(
            "marchkit_torch's own interface has no second derivatives; marchkit_torch.nerfacc05 has them"
        )


def first_order(backward: Backward) -> Backward:
    """For backward(ctx, saved tensors, *upstream), whose gradients raise if they are differentiated.

    PyTorch's once_differentiable does not do that. It misses their dependence on the saved inputs, and so
    gives a wrong second derivative whenever the upstream gradient is a constant.
    """

    @functools.wraps(backward)
    def guarded(ctx: Any, *upstream: Tensor | None) -> Any:
        if _is_batched(upstream) or _modes.in_forward_mode():
            raise NotImplementedError(
                "marchkit_torch's own interface has no batched or forward-mode gradients"
            )
        saved = ctx.saved_tensors
        if not torch.is_grad_enabled():
            return backward(ctx, saved, *upstream)
        with torch.no_grad():
            gradients = backward(ctx, saved, *upstream)
        causes = [x for x in (*saved, *upstream) if x is not None and x.requires_grad]
        return tuple(None if each is None else _Refusal.apply(each, *causes) for each in gradients)

    return guarded
