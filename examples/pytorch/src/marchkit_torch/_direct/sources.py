"""What a field's outputs stand for: density or alpha, and raw values with their activation."""

from __future__ import annotations

from typing import Any, NamedTuple

from torch import Tensor

from .. import _check
from .._native import NO_ACTIVATION

# In the order of native/activated_words.hpp.
ACTIVATIONS = ("identity", "exp", "logistic", "softplus", "relu")


class Activated(NamedTuple):
    """Made by activated()."""

    raw: Tensor
    activation: str
    bias: float


class OpacitySource(NamedTuple):
    """Made by from_density() or from_alpha()."""

    values: Tensor | Activated
    is_density: bool


def activated(raw: Tensor, activation: str, bias: float = 0.0) -> Activated:
    """Stands for activation(raw + bias), which the kernel that reads it applies in float32.

    The activation is "identity", "exp", "logistic", "softplus" or "relu". The derivative of "exp" is taken
    with its argument clamped to [-15, 15], so that it stays finite.
    """
    if activation not in ACTIVATIONS:
        raise ValueError(f"activation must be one of {ACTIVATIONS}, got {activation!r}")
    return Activated(raw, activation, bias)


def from_density(density: Tensor | Activated) -> OpacitySource:
    """A sample's alpha is 1 - exp(-density * (t_end - t_start))."""
    return OpacitySource(density, True)


def from_alpha(alpha: Tensor | Activated) -> OpacitySource:
    """A sample's alpha is given, and is not clamped."""
    return OpacitySource(alpha, False)


def split(values: Tensor | Activated) -> tuple[Tensor, tuple[int, float]]:
    """The raw tensor, and the words of its activation."""
    if isinstance(values, Activated):
        return values.raw, (ACTIVATIONS.index(values.activation), _check.number("bias", values.bias))
    return values, NO_ACTIVATION


def checked_source(source: OpacitySource, t_starts: Tensor) -> tuple[Tensor, tuple[Any, ...]]:
    """The raw tensor, and the words of its activation."""
    if not isinstance(source, OpacitySource):
        raise TypeError(f"source must come from from_density() or from_alpha(), got {type(source).__name__}")
    raw, activation = split(source.values)
    name = "density" if source.is_density else "alpha"
    raw = _check.floats(name, raw, t_starts.shape, t_starts, strided_dims=1)
    return raw, activation


def checked_values(values: Tensor | Activated, t_starts: Tensor) -> tuple[Tensor, tuple[Any, ...]]:
    """The raw tensor, and the words that follow it and its strides."""
    raw, activation = split(values)
    raw = _check.floats("values", raw, (len(t_starts), -1), t_starts, strided_dims=2)
    return raw, (_check.count("the number of channels", raw.shape[1], 1), *activation)


def checked_background(background: Any, rays: int, channels: int, beside: Tensor) -> Tensor | None:
    """One row for all rays, or a row for each."""
    if background is None:
        return None
    if not isinstance(background, Tensor):
        return beside.new_full((channels,), _check.number("background", background))
    shape = (rays, channels) if background.dim() > 1 else (channels,)
    return _check.floats("background", background, shape, beside)
