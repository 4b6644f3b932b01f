"""Turns the manual, which is written to be read in the repository, into pages for Doxygen.

Doxygen keeps one set of anchors for the whole site, and knows no files but the public headers. So each anchor
gets its page's name in front, and any other file that the manual links to gets a page that shows it.
"""

import os
import re
import shutil
from collections import Counter
from pathlib import Path

# Code comes first, so that nothing inside it is taken for a heading or a link.
TOKEN = re.compile(
    r"(?P<code>^ *```(?s:.*?)^ *```|`[^`]+`)"
    r"|^(?P<level>#+) +(?P<title>.+)"
    r"|(?P<lead>\]\(|^\[[^]]+\]: +|\b(?:src|href)=\")(?P<target>[^\s\")]+)",
    re.MULTILINE,
)
README = Path("README.md")
PICTURES = (".png", ".jpg", ".gif", ".svg")
LANGUAGES = {".cpp": "cpp", ".hpp": "cpp", ".cu": "cpp", ".cuh": "cpp", ".py": "py"}


def is_public_header(path: Path) -> bool:
    return path.is_relative_to("include") and "detail" not in path.parts and path.suffix in (".hpp", ".cuh")


def label_of(path: Path) -> str:
    """The name of a file's page in the site, without .html."""
    if path == README:
        return "index"
    is_manual = path.is_relative_to("docs") and path.suffix == ".md"
    name = path.relative_to("docs").with_suffix("") if is_manual else path
    return ("manual-" if is_manual else "source-") + re.sub(r"\W", "-", name.as_posix())


def anchors_of(text: str) -> list[str]:
    """The anchor that GitHub gives to each heading."""
    seen: Counter[str] = Counter()
    anchors = []
    for title in (token["title"] for token in TOKEN.finditer(text) if token["title"]):
        anchor = re.sub(r"[^\w -]", "", title.strip().lower()).replace(" ", "-")
        anchors.append(f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return anchors


class Manual:
    """README.md and the pages of docs/. Paths are relative to the repository's root."""

    def __init__(self, root: Path) -> None:
        self.root = root
        paths = [root / README, *sorted((root / "docs").rglob("*.md"))]
        self.texts = {path.relative_to(root): path.read_text(encoding="utf-8") for path in paths}
        self.anchors = {page: anchors_of(text) for page, text in self.texts.items()}
        self.linked: list[Path] = []
        self.problems: list[str] = []

    def address(self, page: Path, target: str) -> str:
        """Where a link on `page` leads in the site. Raises LookupError if it is broken."""
        if re.match(r"\w+:", target):
            return target
        name, _, anchor = target.partition("#")
        path = Path(os.path.normpath(page.parent / name)) if name else page
        if path.is_absolute() or ".." in path.parts or not (self.root / path).exists():
            raise LookupError("there is no such file")
        if path in self.texts and anchor and anchor not in self.anchors[path]:
            raise LookupError("there is no such heading")
        if page == README and path in self.linked:
            self.linked.remove(path)  # Its last link counts, which is in its table of pages.
        if path not in self.linked:
            self.linked.append(path)
        if path.suffix in PICTURES:
            return path.as_posix()
        if is_public_header(path):
            return f"@ref {path.relative_to('include').as_posix()}"
        is_section = path in self.texts and anchor in self.anchors[path][1:]
        return f"{label_of(path)}.html" + (f"#{label_of(path)}-{anchor}" if is_section else "")

    def converted(self, page: Path) -> str:
        """Every line stays where it is, so Doxygen's warnings give the right line."""
        text, label = self.texts[page], label_of(page)
        title = "overview" if label == "index" else label  # Doxygen keeps "index" for itself.
        labels = iter([title, *(f"{label}-{anchor}" for anchor in self.anchors[page][1:])])

        def convert(token: re.Match[str]) -> str:
            if token["title"]:
                return f"{token[0]} {{#{next(labels)}}}"
            if token["target"]:
                try:
                    return token["lead"] + self.address(page, token["target"])
                except LookupError as reason:
                    line = text.count("\n", 0, token.start()) + 1
                    self.problems.append(f"{page}:{line}: broken link to {token['target']}: {reason}")
            return token[0]

        return TOKEN.sub(convert, text)

    def listing(self, path: Path) -> str:
        """The page that shows a source file, or the names in a folder."""
        source = self.root / path
        if source.is_dir():
            body = "\n".join(sorted(entry.name + "/" * entry.is_dir() for entry in source.iterdir()))
        else:
            body = source.read_text(encoding="utf-8").rstrip()
        fence = "~" * 8
        language = LANGUAGES.get(path.suffix, "unparsed")
        return f"# %{path.as_posix()} {{#{label_of(path)}}}\n\n{fence}{{.{language}}}\n{body}\n{fence}\n"

    def write(self, folder: Path, site: Path) -> list[Path]:
        """Writes the pages into `folder` and the pictures into `site`. Gives the pages in the order in which
        they are linked, which is the order of the site's contents."""
        converted = {page: self.converted(page) for page in self.texts}
        order = [README, *self.linked, *converted]
        pages = {label_of(page): converted[page] for page in order if page in converted}
        contents = "# Linked source files {#sources}\n\nThe manual links to these files.\n\n"
        for path in sorted(set(self.linked) - set(converted)):
            if path.suffix in PICTURES:
                (site / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.root / path, site / path)
            elif not is_public_header(path):
                pages[label_of(path)] = self.listing(path)
                contents += f"- @subpage {label_of(path)}\n"
        pages["sources"] = contents
        folder.mkdir(parents=True)
        for label, text in pages.items():
            (folder / f"{label}.md").write_text(text, encoding="utf-8")
        return [folder / f"{label}.md" for label in pages]
