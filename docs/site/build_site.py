"""Usage: build_site.py OUTPUT [DOXYGEN]. Builds OUTPUT/html from the public headers and the manual.

It fails on a broken link in the manual and on any warning of Doxygen, but leaves the site to be looked at.
OUTPUT/xml holds the same declarations, for CI's checks.
"""

import shutil
import subprocess
import sys
from pathlib import Path

from pages import Manual

ROOT = Path(__file__).resolve().parents[2]


def main(folder: str, doxygen: str = "doxygen") -> int:
    output = Path(folder).resolve()
    for part in ("pages", "html", "xml"):
        shutil.rmtree(output / part, ignore_errors=True)
    manual = Manual(ROOT)
    pages = manual.write(output / "pages", output / "html")
    settings = [
        "@INCLUDE = docs/site/Doxyfile",
        f'OUTPUT_DIRECTORY = "{output}"',
        f'USE_MDFILE_AS_MAINPAGE = "{pages[0]}"',
        f'STRIP_FROM_PATH += "{output / "pages"}"',
        *(f'INPUT += "{page}"' for page in pages),
    ]
    result = subprocess.run([doxygen, "-"], input="\n".join(settings) + "\n", encoding="utf-8", cwd=ROOT)
    print(*manual.problems, f"The site is {output / 'html/index.html'}", sep="\n")
    return 1 if manual.problems or result.returncode else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
