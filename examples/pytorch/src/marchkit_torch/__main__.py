"""The command line: python -m marchkit_torch alias --help"""

from __future__ import annotations

import argparse
import importlib.metadata
import importlib.util
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from . import _alias

_USAGE = """%(prog)s VERSION [--target FOLDER]
       %(prog)s --undo [--target FOLDER]
       %(prog)s VERSION -- COMMAND..."""
_DESCRIPTION = """Makes `nerfacc` mean marchkit_torch, for imports and for importlib.metadata, in this whole
environment. With a command, it does so only for that command and what it starts, and writes nothing."""
_MARK = "marchkit_torch under nerfacc's name"


class Refusal(Exception):
    pass


def _is_alias(path: Path) -> bool:
    """Of a package's folder or a distribution's."""
    return any(
        file.is_file() and _MARK.encode() in file.read_bytes()
        for file in (path / "__init__.py", path / "METADATA", path / "PKG-INFO")
    )


def _parts_in(target: Path) -> list[Path]:
    """Whatever answers to nerfacc's name there."""
    return sorted(path for pattern in ("nerfacc", "nerfacc.*", "nerfacc-*") for path in target.glob(pattern))


def _refuse_a_real_nerfacc(places: list[Path]) -> None:
    for path in places:
        if not _is_alias(path):
            raise Refusal(
                f"{path} belongs to a real nerfacc, so nothing was changed. Remove it with "
                "`pip uninstall nerfacc`, or keep it and use `alias VERSION -- COMMAND`"
            )


def _on_the_path() -> list[Path]:
    spec = importlib.util.find_spec("nerfacc")
    places = [] if spec is None or spec.origin is None else [Path(spec.origin).parent]
    for distribution in importlib.metadata.distributions(name="nerfacc"):
        places += _parts_in(Path(str(distribution.locate_file(""))))
    return places


def remove(target: Path) -> list[Path]:
    parts = _parts_in(target)
    _refuse_a_real_nerfacc(parts)
    for path in parts:
        shutil.rmtree(path)
    return parts


def install(version: str, target: Path) -> list[Path]:
    remove(target)
    source, metadata = _alias.folder_of(version), f"nerfacc-{version}.dist-info"
    files = {
        "nerfacc/__init__.py": "nerfacc/__init__.py",
        f"{metadata}/METADATA": f"nerfacc-{version}.egg-info/PKG-INFO",
    }
    for file, original in files.items():
        (target / file).parent.mkdir(parents=True)
        shutil.copyfile(source / original, target / file)
    # With this list, pip can uninstall or replace it like any other distribution.
    (target / metadata / "RECORD").write_text(
        "".join(f"{file},,\n" for file in (*files, f"{metadata}/RECORD"))
    )
    return _parts_in(target)


def run(version: str, command: list[str]) -> int:
    _alias.pass_on(version)
    print(
        f"nerfacc {version} is marchkit_torch for {command[0]} and what it starts.",
        file=sys.stderr,
        flush=True,
    )
    if sys.platform == "win32":
        return subprocess.call(command)
    os.execvp(command[0], command)  # So that signals and the exit status are the command's own.


def main(arguments: list[str]) -> int:
    ours, command = arguments, None
    if "--" in arguments:
        ours, command = arguments[: arguments.index("--")], arguments[arguments.index("--") + 1 :]
    parser = argparse.ArgumentParser(prog="python -m marchkit_torch")
    alias = parser.add_subparsers(required=True, dest="alias").add_parser(
        "alias", usage=_USAGE, description=_DESCRIPTION, help="stand in for nerfacc"
    )
    action = alias.add_mutually_exclusive_group(required=True)
    action.add_argument(
        "version", nargs="?", choices=_alias.VERSIONS, help="the version that nerfacc will have"
    )
    action.add_argument("--undo", action="store_true", help="remove the alias")
    alias.add_argument(
        "--target", type=Path, metavar="FOLDER", help="where to write, if not in site-packages"
    )
    args = parser.parse_args(ours)
    if command is not None and (not command or args.undo or args.target):
        alias.error("-- needs a version before it, a command after it, and no --target")
    target = args.target or Path(sysconfig.get_path("purelib"))
    try:
        if command:
            return run(args.version, command)
        if args.undo:
            parts = remove(target)
            print(*([f"Removed {path}" for path in parts] or [f"There is no alias in {target}."]), sep="\n")
            return 0
        if args.target is None:
            _refuse_a_real_nerfacc(_on_the_path())
        print(*(f"Wrote {path}" for path in install(args.version, target)), sep="\n")
    except (Refusal, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    undo = "python -m marchkit_torch alias --undo" + (f" --target {target}" if args.target else "")
    print(f"nerfacc {args.version} is now marchkit_torch. To undo that: {undo}")
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
