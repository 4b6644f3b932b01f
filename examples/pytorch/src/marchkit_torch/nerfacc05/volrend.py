"""Volume rendering: alpha = 1 - exp(-sigma (t_end - t_start)), T = prod(1 - alpha) in front, w = T alpha.

Samples are dense, with a ray on the last axis, or flat with `packed_info` or `ray_indices`.
`prefix_trans` multiplies T, for rays that are rendered in parts.
"""

from __future__ import annotations

import contextlib
from typing import Any, Callable

import torch
from torch import Tensor

from .. import _check, _composite, _layout, _segments


def rendering(
    t_starts: Tensor,
    t_ends: Tensor,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    rgb_sigma_fn: Callable[..., Any] | None = None,
    rgb_alpha_fn: Callable[..., Any] | None = None,
    render_bkgd: Tensor | None = None,
    expected_depths: bool = True,
) -> tuple[Tensor, Tensor, Tensor, dict[str, Tensor]]:
    """Colours (n_rays, channels), opacities and depths (n_rays, 1), and a dict of the per-sample tensors.

    The field maps (t_starts, t_ends, ray_indices) to colours, and densities or alphas. With
    `expected_depths`, the sum of w times the midpoint is divided by the opacity.
    """
    field, is_density = (rgb_alpha_fn, False) if rgb_sigma_fn is None else (rgb_sigma_fn, True)
    if field is None:
        raise ValueError("give rgb_sigma_fn or rgb_alpha_fn")
    if ray_indices is not None and n_rays is None:
        raise ValueError("n_rays is needed with ray_indices")
    layout = _layout.resolve("t_starts", _check.shaped("t_starts", t_starts), None, ray_indices, n_rays)
    # Training calls the field even with no samples, so that its parameters get their zero gradients.
    if torch.is_grad_enabled() or t_starts.numel():
        rgbs, source = field(t_starts, t_ends, ray_indices)
    else:
        channels = render_bkgd.shape[-1] if isinstance(render_bkgd, Tensor) and render_bkgd.dim() else 1
        rgbs = t_starts.new_empty((*t_starts.shape, channels if channels > 1 else 3))
        source = t_starts.new_empty(t_starts.shape)

    min_opacity = 0.0
    if expected_depths:
        is_real = isinstance(rgbs, Tensor) and rgbs.is_floating_point()
        min_opacity = torch.finfo(rgbs.dtype if is_real else torch.float32).eps
    colors, opacities, depths, weights, trans, alphas = _composite.render(
        source, is_density, rgbs, (t_starts, t_ends), layout, render_bkgd, min_opacity
    )
    extras = {"weights": weights, "trans": trans, "alphas": alphas if is_density else source, "rgbs": rgbs}
    if is_density:
        extras["sigmas"] = source
    return colors, opacities, depths, extras


def _broadcast(source: Tensor, distances: Any) -> tuple[Tensor, Any]:
    """Rays may share their distances or densities. What does not broadcast is refused later, by name."""
    t_starts, t_ends = (
        source.new_full((), t, dtype=_check.widened(source).dtype) if isinstance(t, (int, float)) else t
        for t in distances
    )
    if (
        isinstance(t_starts, Tensor)
        and isinstance(t_ends, Tensor)
        and not source.shape == t_starts.shape == t_ends.shape
    ):
        with contextlib.suppress(RuntimeError):
            source, t_starts, t_ends = torch.broadcast_tensors(source, t_starts, t_ends)
    return source, (t_starts, t_ends)


def _samples(
    name: str, source: Tensor, distances: Any, rays: tuple[Any, ...]
) -> tuple[Tensor, Any, _layout.AnyLayout]:
    _check.shaped(name, source)
    if distances is not None:
        source, distances = _broadcast(source, distances)
    return source, distances, _layout.resolve(name, source, *rays)


def _weights(
    name: str, source: Tensor, distances: Any, rays: tuple[Any, ...], prefix_trans: Tensor | None
) -> tuple[Tensor, Tensor, Tensor]:
    weights, trans, alphas = _composite.weights(*_samples(name, source, distances, rays))
    if prefix_trans is None:
        return weights, trans, alphas
    return weights * prefix_trans, trans * prefix_trans, alphas


@torch.no_grad()
def _visibility(
    name: str,
    source: Tensor,
    distances: Any,
    rays: tuple[Any, ...],
    early_stop_eps: float,
    alpha_thre: float,
    prefix_trans: Tensor | None,
) -> Tensor:
    return _composite.visibility(
        *_samples(name, source, distances, rays), early_stop_eps, alpha_thre, prefix_trans
    )


def render_transmittance_from_alpha(
    alphas: Tensor,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    prefix_trans: Tensor | None = None,
) -> Tensor:
    """T for each sample."""
    return _weights("alphas", alphas, None, (packed_info, ray_indices, n_rays), prefix_trans)[1]


def render_transmittance_from_density(
    t_starts: Tensor,
    t_ends: Tensor,
    sigmas: Tensor,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    prefix_trans: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """T and alpha for each sample."""
    return _weights("sigmas", sigmas, (t_starts, t_ends), (packed_info, ray_indices, n_rays), prefix_trans)[
        1:
    ]


def render_weight_from_alpha(
    alphas: Tensor,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    prefix_trans: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    """w and T for each sample."""
    return _weights("alphas", alphas, None, (packed_info, ray_indices, n_rays), prefix_trans)[:2]


def render_weight_from_density(
    t_starts: Tensor,
    t_ends: Tensor,
    sigmas: Tensor,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    prefix_trans: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """w, T and alpha for each sample."""
    return _weights("sigmas", sigmas, (t_starts, t_ends), (packed_info, ray_indices, n_rays), prefix_trans)


def render_visibility_from_alpha(
    alphas: Tensor,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    early_stop_eps: float = 1e-4,
    alpha_thre: float = 0.0,
    prefix_trans: Tensor | None = None,
) -> Tensor:
    """Whether each sample has T >= early_stop_eps and alpha >= alpha_thre."""
    rays = (packed_info, ray_indices, n_rays)
    return _visibility("alphas", alphas, None, rays, early_stop_eps, alpha_thre, prefix_trans)


def render_visibility_from_density(
    t_starts: Tensor,
    t_ends: Tensor,
    sigmas: Tensor,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
    early_stop_eps: float = 1e-4,
    alpha_thre: float = 0.0,
    prefix_trans: Tensor | None = None,
) -> Tensor:
    """Whether each sample has T >= early_stop_eps and alpha >= alpha_thre."""
    rays = (packed_info, ray_indices, n_rays)
    return _visibility("sigmas", sigmas, (t_starts, t_ends), rays, early_stop_eps, alpha_thre, prefix_trans)


def accumulate_along_rays(
    weights: Tensor,
    values: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
) -> Tensor:
    """(n_rays, channels): each ray's sum of weights times values. `ray_indices` may be in any order."""
    if ray_indices is None:
        layout = _layout.resolve("weights", _check.shaped("weights", weights))
    elif n_rays is None:
        raise ValueError("n_rays is needed with ray_indices")
    else:
        flat = _check.shaped("weights", weights, (-1,))
        layout = _layout.by_ray_indices(ray_indices, n_rays, flat, any_order=True)
    return _segments.accumulate(weights, values, layout)


def accumulate_along_rays_(
    weights: Tensor,
    values: Tensor | None = None,
    ray_indices: Tensor | None = None,
    outputs: Tensor | None = None,
) -> None:
    """Adds accumulate_along_rays() to `outputs`."""
    totals = _check.shaped("outputs", outputs, None if ray_indices is None else (-1, -1))
    sums = accumulate_along_rays(weights, values, ray_indices, None if ray_indices is None else len(totals))
    if ray_indices is not None:
        _check.shaped("outputs", totals, sums.shape, sums)
    try:
        totals.add_(sums)
    except RuntimeError as error:
        raise ValueError(f"the sums cannot be added to outputs: {error}") from error
