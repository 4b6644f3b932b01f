"""Usage: includes.py [ROOT]. Checks that includes point one way, and that what is private stays so.

docs/architecture.md gives the rules.
"""

import graphlib
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# What the files of a folder may include, besides each other.
LAYERS: dict[str, set[str]] = {
    "core": set(),
    "ray": {"core"},
    "group": {"core", "ray"},
    "exec": {"core", "ray", "group"},
    "batch": {"core", "ray", "group", "exec"},
    "host": {"core", "ray", "group", "exec", "batch"},
}
# The same within batch/detail. Every engine may use the files that lie directly in that folder.
ENGINES: dict[str, set[str]] = {
    "": set(),
    "segments": set(),
    "packing": {"segments"},
    "composite": {"segments"},
    "geometry": {"segments"},
    "grid": {"packing"},
    "resample": {"packing"},
    "march": {"packing", "grid"},
    "volume": set(),
    "order": {"segments"},
    "tracing": {"segments", "packing", "grid", "march"},
}
# The one file of exec/ that an algorithm may know, so that it runs on any executor.
EXECUTOR_CONTRACT = "exec/executor.hpp"
PROGRAMS = ["examples", "bench", "tests/consumers", "tests/docs"]


class Header:
    def __init__(self, library: Path, path: Path) -> None:
        text = path.read_text()
        self.name = path.relative_to(library).as_posix()
        self.code = re.sub(r"//.*", "", text)
        self.comments = " ".join(re.findall(r"///?<?(.*)", text))
        folder = os.path.dirname(self.name)
        quoted = re.findall(r'#include "(.*)"', self.code)
        self.includes = [Path(os.path.normpath(os.path.join(folder, name))).as_posix() for name in quoted]
        self.layer = self.name.split("/")[0] if folder else ""
        self.private = "/detail/" in self.name
        self.engine = (
            folder.removeprefix("batch/detail").strip("/") if folder.startswith("batch/detail") else None
        )
        self.is_algorithm = (
            self.layer == "batch" and not self.private and "const Executor& executor" in self.code
        )
        # Functions at namespace scope start in the first column.
        self.functions = set(re.findall(r"^[A-Za-z].*?\b(\w+)\(", self.code, re.MULTILINE))


def wrong_includes(header: Header, headers: dict[str, Header]) -> Iterator[str]:
    if "#include <marchkit/" in header.code:
        yield "includes the library by its installed path, which a copy of the headers may not have"
    if header.layer and header.layer not in LAYERS or header.engine not in (None, *ENGINES):
        yield "is in a folder that has no rule here"
        return
    for name in header.includes:
        other = headers.get(name)
        if other is None:
            yield f"includes {name}, which does not exist"
        elif header.layer and other.layer not in {header.layer, *LAYERS[header.layer]}:
            yield f"includes {name}, of a higher layer"
        elif header.layer == "batch" and other.layer == "exec" and name != EXECUTOR_CONTRACT:
            yield f"includes the executor {name}"
        elif header.private and other.is_algorithm:
            yield f"includes the public algorithm {name}"
        elif header.engine is not None and other.engine not in {
            None,
            "",
            header.engine,
            *ENGINES[header.engine],
        }:
            yield f"includes {name}, of an engine that it may not use"


def misplaced_code(header: Header) -> Iterator[str]:
    namespaces = set(re.findall(r"^namespace ([\w:]+)", header.code, re.MULTILINE))
    if header.private and namespaces != {"marchkit::detail"}:
        yield "is private, and must hold namespace marchkit::detail alone"
    if header.layer == "batch" and not header.private and namespaces != {"marchkit"}:
        yield "is public, and its private code belongs in batch/detail"


def reached_from(header: Header, headers: dict[str, Header]) -> set[Header]:
    reached, left = set(), [header]
    while left:
        current = left.pop()
        if current not in reached:
            reached.add(current)
            left += [headers[name] for name in current.includes if name in headers]
    return reached


def missing_names(header: Header, headers: dict[str, Header]) -> Iterator[str]:
    """A public header gives its types' validate(), and gives or locates each call that it names."""
    if header.private:
        return
    reached = reached_from(header, headers)
    given = {word for other in reached for word in re.findall(r"(\w+)\(", other.code)}
    named = set(re.findall(r"(\w+)\(", header.comments)) | set(
        re.findall(r"\b\w+_scratch_bytes", header.comments)
    )
    types = re.findall(r"^(?:struct|class) (\w+)", header.code, re.MULTILINE)
    elsewhere = [other for other in headers.values() if other not in reached and not other.private]
    located = {
        name for other in elsewhere if Path(other.name).name in header.comments for name in other.functions
    }
    for other in elsewhere:
        for name in (named - given - located) & other.functions:
            yield f"names {name}(), but neither gives it nor says that it is in {other.name}"
        for name in types:
            if f"status validate(const {name}&" in other.code:
                yield f"defines {name}, but its validate() is in {other.name}"


def problems(root: Path) -> Iterator[str]:
    library = root / "include/marchkit"
    headers = {
        header.name: header for header in (Header(library, path) for path in sorted(library.rglob("*.*")))
    }
    if not headers:
        yield f"{library} has no headers"
    for header in headers.values():
        for problem in (
            *wrong_includes(header, headers),
            *misplaced_code(header),
            *missing_names(header, headers),
        ):
            yield f"{header.name} {problem}"
    try:
        graphlib.TopologicalSorter({name: header.includes for name, header in headers.items()}).prepare()
    except graphlib.CycleError as cycle:
        yield f"these include each other: {', '.join(cycle.args[1])}"
    for folder in PROGRAMS:
        for path in sorted((root / folder).rglob("*")):
            is_source = path.suffix in (".cpp", ".hpp", ".cu", ".cuh")
            if is_source and re.search(r"\b(marchkit|mk)::detail\b|<marchkit/.*detail/", path.read_text()):
                yield f"{path.relative_to(root)} reaches into the library's detail"


def main() -> int:
    found = list(problems(Path(sys.argv[1] if len(sys.argv) > 1 else ".")))
    print("\n".join(found) if found else "The includes point one way.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
