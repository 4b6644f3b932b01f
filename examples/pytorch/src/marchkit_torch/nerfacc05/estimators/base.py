"""The base of the estimators."""

from __future__ import annotations

from typing import Any

from ..._grid_module import DeviceModule


class AbstractEstimator(DeviceModule):
    """Chooses samples along rays, and learns during training where to put them."""

    def sampling(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define sampling()")

    def update_every_n_steps(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} does not define update_every_n_steps()")
