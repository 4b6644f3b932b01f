"""Usage: check_comments.py XML. Checks that every public name has a comment.

A whole-array call, which is a function that takes an executor first, also needs a @param for each parameter
but the executor and the scratch. A header with public names needs a @file comment, or the site has no page
for it and its functions.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from declarations import Declaration, public_declarations


def problems(declaration: Declaration) -> Iterator[str]:
    if not declaration.has_comment:
        yield "has no comment"
    elif declaration.takes_executor and not declaration.is_member:
        for name in declaration.parameters[1:]:
            if name != "scratch" and name not in declaration.described_parameters:
                yield f"has no @param for {name or 'an unnamed parameter'}"


def main(xml: str) -> int:
    declarations = public_declarations(Path(xml))
    found = [f"{each.place}: {each.name} {problem}" for each in declarations for problem in problems(each)]
    print(*found, f"Checked {len(declarations)} declarations.", sep="\n")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
