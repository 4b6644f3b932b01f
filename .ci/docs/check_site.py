"""Usage: check_site.py HTML. Checks that each link and picture of the site leads to a file and an anchor."""

import re
import sys
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import Optional
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors: set[str] = set()
        self.links: set[str] = set()
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, Optional[str]]]) -> None:
        self.anchors |= {value for key, value in attrs if value and key in ("id", "name")}
        self.links |= {value for key, value in attrs if value and key in ("href", "src", "data")}


def problems(site: Path) -> Iterator[str]:
    pages = {name: Page(site / name) for name in {"index.html", *(path.name for path in site.glob("*.html"))}}
    for name, page in sorted(pages.items()):
        if re.match(r"(struct|class|namespace)detail", name):
            yield f"{name} describes something private"
        for link in sorted(page.links):
            address = urlsplit(link)
            if address.scheme:
                continue
            target, anchor = unquote(address.path) or name, unquote(address.fragment)
            if target not in pages and not (site / target).is_file():
                yield f"{name} links to {link}, but there is no such file"
            elif target in pages and anchor and anchor not in pages[target].anchors:
                yield f"{name} links to {link}, but there is no such anchor"


def main(site: str) -> int:
    found = list(problems(Path(site)))
    print("\n".join(found) if found else "Every link of the site leads somewhere.")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
