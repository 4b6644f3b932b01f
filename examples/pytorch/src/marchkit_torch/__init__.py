"""nerfacc's interfaces over the marchkit headers: import `nerfacc05` or `nerfacc03` in its place."""

from __future__ import annotations

import importlib
import pkgutil
import sys
from types import ModuleType

from ._native import built_with_cuda

__all__ = ["built_with_cuda", "install_as_nerfacc"]

_INTERFACES = {"0.3": "nerfacc03", "0.5": "nerfacc05"}


def install_as_nerfacc(version: str = "0.5") -> ModuleType:
    """Makes `import nerfacc`, and imports of its submodules, give this package's "0.3" or "0.5"."""
    if version not in _INTERFACES:
        raise ValueError(f"version must be '0.3' or '0.5', got {version!r}")
    package = importlib.import_module(f"{__name__}.{_INTERFACES[version]}")
    if sys.modules.setdefault("nerfacc", package) is not package:
        raise RuntimeError("another nerfacc has been imported already; call install_as_nerfacc() first")
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        sys.modules[found.name.replace(package.__name__, "nerfacc")] = importlib.import_module(found.name)
    return package
