"""Usage: check_listing.py XML REFERENCE_MD. Checks the reference's tables against the headers.

A row lists names if its last cell links to a header. They are the words in backticks, in every cell between
the first and the last. Each function and option struct must be listed with its header, and any other public
name may be.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from declarations import Declaration, public_declarations

ROW = re.compile(r"\|[^|]*\|(?P<names>.*)\| \[`(?P<shown>.+)`\]\(\.\./include/marchkit/(?P<header>.+)\) \|")


def must_be_listed(declaration: Declaration) -> bool:
    is_call = declaration.kind == "function" and not re.match(r"operator\b", declaration.name)
    return not declaration.is_member and (is_call or declaration.name.endswith("_options"))


def problems(declarations: list[Declaration], reference: Path) -> Iterator[str]:
    declared = {(each.name, each.header) for each in declarations}
    listed = set()
    for number, line in enumerate(reference.read_text(encoding="utf-8").splitlines(), 1):
        if row := ROW.fullmatch(line):
            if row["shown"] != row["header"]:
                yield f"{reference}:{number}: shows {row['shown']}, but links to {row['header']}"
            for name in re.findall(r"`(.+?)`", row["names"]):
                listed.add((name, row["header"]))
                if (name, row["header"]) not in declared:
                    yield f"{reference}:{number}: lists {name}, which {row['header']} does not declare"
    required = {(each.name, each.header) for each in declarations if must_be_listed(each)}
    for name, header in sorted(required - listed):
        yield f"{reference}: does not list {name} with {header}"


def main(xml: str, reference: str) -> int:
    found = list(problems(public_declarations(Path(xml)), Path(reference)))
    print("\n".join(found) if found else "The reference lists every call and option struct.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
