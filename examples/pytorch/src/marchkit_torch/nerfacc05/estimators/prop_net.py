"""The proposal-network sampler."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Callable

import torch
from torch import Tensor

from ... import _bins, _check, _march, _modes
from ..._modes import uncompiled
from ..data_specs import RayIntervals
from ..volrend import render_transmittance_from_density
from .base import AbstractEstimator


def _cdf(trans: Tensor) -> Tensor:
    """At each edge. The last interval takes the light that is left."""
    return torch.nn.functional.pad(1 - trans.float(), (0, 1), value=1.0).contiguous()


def _planes(like: Tensor, near_plane: Any, far_plane: Any, in_disparity: bool) -> tuple[Any, ...]:
    """The words of both. A plane for each ray comes as a column."""
    near, far = (plane.flatten() if isinstance(plane, Tensor) else plane for plane in (near_plane, far_plane))
    words = _march.bound(like, True, near_plane=near) + _march.bound(like, False, far_plane=far)
    if in_disparity:
        for name, (each, plane) in (("near_plane", words[:2]), ("far_plane", words[2:])):
            if each is None and not plane > 0:
                raise ValueError(f"{name} must be positive for 'lindisp', got {plane}")
        if words[0] is not None:
            # A ray that ends behind its origin is only empty.
            lost = words[0] <= 0 if words[2] is None else (words[0] <= 0) & (words[2] > 0)
            _modes.require(
                ~lost.any(),
                "near_plane must be positive for 'lindisp' on every ray; clamp it to a small distance",
            )
    return words


class PropNetEstimator(AbstractEstimator):
    """Resamples each ray through a chain of density fields, which `optimizer` trains to bound the last."""

    def __init__(self, optimizer: torch.optim.Optimizer | None = None, scheduler: Any = None) -> None:
        super().__init__()
        self.optimizer = optimizer
        self.scheduler = scheduler
        # Each level's edges in s and its CDF, which is None for a final level.
        self.prop_cache: list[tuple[RayIntervals, Tensor | None]] = []

    @uncompiled
    def sampling(
        self,
        prop_sigma_fns: Sequence[Callable[..., Tensor]],
        prop_samples: Sequence[int],
        num_samples: int,
        n_rays: int,
        near_plane: float | Tensor,
        far_plane: float | Tensor,
        sampling_type: str = "lindisp",
        stratified: bool = False,
        requires_grad: bool = False,
    ) -> tuple[Tensor, Tensor]:
        """t_starts and t_ends, each (n_rays, num_samples). A field maps (t_starts, t_ends) to densities.

        With `requires_grad`, the levels are kept for compute_loss().
        """
        if len(prop_sigma_fns) != len(prop_samples):
            raise ValueError("prop_sigma_fns and prop_samples must have the same length")
        if sampling_type not in ("uniform", "lindisp"):
            raise ValueError(f"sampling_type must be 'uniform' or 'lindisp', got {sampling_type!r}")
        rays = _check.count("n_rays", n_rays)
        like = torch.empty((rays, 0), dtype=torch.float32, device=self.device)
        spacing = (
            rays,
            sampling_type == "lindisp",
            *_planes(like, near_plane, far_plane, sampling_type == "lindisp"),
        )

        level = None
        for field, bins in zip(prop_sigma_fns, prop_samples):
            edges, t_starts, t_ends = _bins.propose(
                like, level, spacing, _check.count("prop_samples", bins, 1), stratified
            )
            with torch.set_grad_enabled(requires_grad):
                sigmas = _check.shaped("sigmas", field(t_starts, t_ends), t_starts.shape, like)
                level = (edges, _cdf(render_transmittance_from_density(t_starts, t_ends, sigmas)[0]))
            if requires_grad:
                self.prop_cache.append((RayIntervals(edges), level[1]))
        edges, t_starts, t_ends = _bins.propose(
            like, level, spacing, _check.count("num_samples", num_samples, 1), stratified
        )
        if requires_grad:
            self.prop_cache.append((RayIntervals(edges), None))
        return t_starts, t_ends

    @uncompiled
    @torch.enable_grad()
    def compute_loss(self, trans: Tensor, loss_scaler: float = 1.0) -> Tensor:
        """The sum of the kept levels' mean interlevel losses against `trans`. It empties the cache."""
        loss = torch.zeros((), device=self.device)
        if not self.prop_cache:
            return loss
        levels, self.prop_cache[:] = list(self.prop_cache), []
        edges = _check.floats("the final edges", levels.pop()[0].vals, (-1, -1))
        rays, bins = edges.shape[0], edges.shape[1] - 1
        cdf = _cdf(_check.floats("trans", trans, (rays, bins), edges).detach())
        for intervals, level_cdf in levels:
            if level_cdf is None:
                raise RuntimeError("call compute_loss() after each sampling() with requires_grad")
            level_edges = _check.floats("a proposal's edges", intervals.vals, (rays, -1), edges)
            proposal = _check.floats("a proposal's CDF", level_cdf, level_edges.shape, edges)
            loss = loss + _bins.Interlevel.apply(edges, cdf, level_edges, proposal).sum() / max(
                rays * bins, 1
            )
        return loss * loss_scaler

    @uncompiled
    def update_every_n_steps(
        self, trans: Tensor, requires_grad: bool = False, loss_scaler: float = 1.0
    ) -> float:
        """Steps the scheduler and, with `requires_grad`, the optimizer. Returns the loss, or 0."""
        if requires_grad:
            return self._update(trans=trans, loss_scaler=loss_scaler)
        if self.scheduler is not None:
            self.scheduler.step()
        return 0.0

    def _update(self, trans: Tensor, loss_scaler: float = 1.0) -> float:
        if self.optimizer is None or not self.prop_cache:
            raise RuntimeError("an update needs an optimizer, and a sampling() with requires_grad before it")
        loss = self.compute_loss(trans, loss_scaler)
        self.optimizer.zero_grad()
        loss.backward()
        self.optimizer.step()
        if self.scheduler is not None:
            self.scheduler.step()
        return loss.item()


def get_proposal_requires_grad_fn(target: float = 5.0, num_steps: int = 1000) -> Callable[[int], bool]:
    """Says of each step whether to train the proposals. The gap grows to `target` by `num_steps`."""
    waited = 0

    def is_due(step: int) -> bool:
        nonlocal waited
        due = waited > target * min(step / num_steps, 1.0)
        waited = 1 if due else waited + 1
        return due

    return is_due
