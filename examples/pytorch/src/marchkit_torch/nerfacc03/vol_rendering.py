"""Volume rendering: alpha = 1 - exp(-sigma (t_end - t_start)), T = prod(1 - alpha) in front, w = T alpha."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import Tensor

from .. import _check, _composite, _layout, _segments
from ._columns import flat


def rendering(
    t_starts: Tensor,
    t_ends: Tensor,
    ray_indices: Tensor,
    n_rays: int,
    rgb_sigma_fn: Callable[..., Any] | None = None,
    rgb_alpha_fn: Callable[..., Any] | None = None,
    render_bkgd: Tensor | None = None,
) -> tuple[Tensor, Tensor, Tensor]:
    """Colours (n_rays, channels), opacities and accumulated depths (n_rays, 1).

    The field maps (t_starts, t_ends, ray_indices) to colours (n, channels), and densities or alphas (n, 1).
    """
    field, name = (rgb_alpha_fn, "alphas") if rgb_sigma_fn is None else (rgb_sigma_fn, "sigmas")
    if field is None:
        raise ValueError("give rgb_sigma_fn or rgb_alpha_fn")
    starts = flat("t_starts", t_starts)
    layout = _layout.by_ray_indices(ray_indices, _ray_count(ray_indices, n_rays), starts)
    distances = (starts, flat("t_ends", t_ends, starts))
    rgbs, source = field(t_starts, t_ends, ray_indices)
    colors, opacities, depths, *_ = _composite.render(
        flat(name, source, starts), name == "sigmas", rgbs, distances, layout, render_bkgd, 0.0
    )
    return colors, opacities, depths


def _ray_count(ray_indices: Tensor, n_rays: int | None) -> int:
    return (
        _layout.rays_named(_check.integers("ray_indices", ray_indices, (-1,))) if n_rays is None else n_rays
    )


def accumulate_along_rays(
    weights: Tensor, ray_indices: Tensor, values: Tensor | None = None, n_rays: int | None = None
) -> Tensor:
    """(n_rays, channels): each ray's sum of weights times values. `ray_indices` may be in any order."""
    _check.shaped("weights", weights, (-1, -1))
    layout = _layout.by_ray_indices(ray_indices, _ray_count(ray_indices, n_rays), weights, any_order=True)
    if weights.shape[1] == 1:
        return _segments.accumulate(weights.squeeze(1), values, layout)
    terms = (
        weights if values is None else weights * _check.shaped("values", values, (len(weights), -1), weights)
    )
    return _segments.accumulate(terms.new_ones(len(terms)), terms, layout)


def _samples(
    name: str, source: Tensor, distances: Any, packed_info: Any, ray_indices: Any, n_rays: Any
) -> tuple[Tensor, Any, _layout.AnyLayout]:
    if packed_info is None and ray_indices is None:
        raise ValueError("give ray_indices or packed_info")
    values = flat(name, source)
    if distances is not None:
        distances = (flat("t_starts", distances[0], values), flat("t_ends", distances[1], values))
    # In this interface the indices win where both are given.
    layout = _layout.resolve(name, values, packed_info if ray_indices is None else None, ray_indices, n_rays)
    return values, distances, layout


def render_transmittance_from_density(
    t_starts: Tensor,
    t_ends: Tensor,
    sigmas: Tensor,
    *,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
) -> Tensor:
    """T for each sample, as (n, 1)."""
    samples = _samples("sigmas", sigmas, (t_starts, t_ends), packed_info, ray_indices, n_rays)
    return _composite.weights(*samples)[1].unsqueeze(1)


def render_transmittance_from_alpha(
    alphas: Tensor,
    *,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
) -> Tensor:
    """T for each sample, as (n, 1)."""
    samples = _samples("alphas", alphas, None, packed_info, ray_indices, n_rays)
    return _composite.weights(*samples)[1].unsqueeze(1)


def render_weight_from_density(
    t_starts: Tensor,
    t_ends: Tensor,
    sigmas: Tensor,
    *,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
) -> Tensor:
    """w for each sample, as (n, 1)."""
    samples = _samples("sigmas", sigmas, (t_starts, t_ends), packed_info, ray_indices, n_rays)
    return _composite.weights(*samples)[0].unsqueeze(1)


def render_weight_from_alpha(
    alphas: Tensor,
    *,
    packed_info: Tensor | None = None,
    ray_indices: Tensor | None = None,
    n_rays: int | None = None,
) -> Tensor:
    """w for each sample, as (n, 1)."""
    samples = _samples("alphas", alphas, None, packed_info, ray_indices, n_rays)
    return _composite.weights(*samples)[0].unsqueeze(1)


@torch.no_grad()
def render_visibility(
    alphas: Tensor,
    *,
    ray_indices: Tensor | None = None,
    packed_info: Tensor | None = None,
    n_rays: int | None = None,
    early_stop_eps: float = 1e-4,
    alpha_thre: float = 0.0,
) -> Tensor:
    """Whether each sample has T >= early_stop_eps and alpha >= alpha_thre, as (n,)."""
    samples = _samples("alphas", alphas, None, packed_info, ray_indices, n_rays)
    least = (
        early_stop_eps.flatten()
        if isinstance(early_stop_eps, Tensor) and early_stop_eps.dim()
        else early_stop_eps
    )
    return _composite.visibility(*samples, least, alpha_thre)
