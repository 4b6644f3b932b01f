"""Makes the name `nerfacc` mean this package, in a process and in those that it starts.

The build makes a folder for each version, with a `nerfacc` package that calls register() and the metadata of
a distribution. Any Python that has such a folder first on its path finds both.
"""

from __future__ import annotations

import functools
import importlib
import os
import pkgutil
import sys
from pathlib import Path
from types import ModuleType
from typing import Any

from ._native import built

VERSIONS = ("0.3.3", "0.3.5", "0.5.2", "0.5.3")
_NEWEST = {"0.3": "0.3.5", "0.5": "0.5.3"}


def full_version(version: str) -> str:
    if version not in (*VERSIONS, *_NEWEST):
        raise ValueError(f"version must be one of {', '.join((*_NEWEST, *VERSIONS))}, got {version!r}")
    return _NEWEST.get(version, version)


def folder_of(version: str) -> Path:
    return built("aliases") / version


def _variant(module: ModuleType, **changes: Any) -> ModuleType:
    """A copy, since the same process may also import the newest version by its own name."""
    copy = ModuleType(module.__name__)
    vars(copy).update(vars(module), **changes)
    return copy


@functools.cache
def _modules_of(version: str) -> dict[str, ModuleType]:
    """By the names under which nerfacc has them."""
    package = importlib.import_module(f"{__package__}.nerfacc0{version[2]}")
    modules = {"nerfacc": package}
    for found in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
        modules[found.name.replace(package.__name__, "nerfacc")] = importlib.import_module(found.name)
    if version == package.__version__:
        return modules
    changes: dict[str, dict[str, Any]] = {"version": {"__version__": version}}
    if version == "0.5.2":
        changes["grid"] = {"traverse_grids": package.grid._traverse_grids_0_5_2}
    exported: dict[str, Any] = {}
    for name, members in changes.items():
        modules[f"nerfacc.{name}"] = _variant(modules[f"nerfacc.{name}"], **members)
        exported.update(members, **{name: modules[f"nerfacc.{name}"]})
    return {**modules, "nerfacc": _variant(package, **exported)}


def register(version: str) -> ModuleType:
    modules = _modules_of(version)
    if sys.modules.get("nerfacc", modules["nerfacc"]) is not modules["nerfacc"]:
        raise RuntimeError("another nerfacc has been imported already; call install_as_nerfacc() first")
    sys.modules.update(modules)
    return modules["nerfacc"]


def _led_by(version: str, paths: list[str]) -> list[str]:
    folder = folder_of(version)
    return [str(folder), *(path for path in paths if Path(path).parent != folder.parent)]


def pass_on(version: str) -> None:
    """To every Python that this process starts from now on."""
    inherited = os.environ.get("PYTHONPATH")
    os.environ["PYTHONPATH"] = os.pathsep.join(
        _led_by(version, inherited.split(os.pathsep) if inherited else [])
    )


def install_as_nerfacc(version: str = "0.5") -> ModuleType:
    """Makes `import nerfacc` give this package, here and in the processes that this one then starts.

    The version is "0.3.3", "0.3.5", "0.5.2" or "0.5.3", or "0.3" or "0.5" for the newest of those. Nothing is
    written. For a whole environment, see: python -m marchkit_torch alias --help
    """
    version = full_version(version)
    package = register(version)
    sys.path[:] = _led_by(version, sys.path)
    pass_on(version)
    return package
