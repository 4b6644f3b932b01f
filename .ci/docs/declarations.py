"""Reads the public declarations from Doxygen's XML."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element


@dataclass
class Declaration:
    name: str  # Within namespace marchkit
    kind: str  # Doxygen's word, such as struct, function, variable, enumvalue or define
    is_member: bool
    header: str  # Within include/marchkit
    line: int
    has_comment: bool
    parameters: list[str] = field(default_factory=list)
    described_parameters: set[str] = field(default_factory=set)
    takes_executor: bool = False

    @property
    def place(self) -> str:
        return f"include/marchkit/{self.header}:{self.line}"


def text_of(node: Element, path: str) -> str:
    return "".join(text for found in node.findall(path) for text in found.itertext()).strip()


def declaration_of(node: Element, name: str, is_member: bool, owner: Element) -> Declaration:
    """`owner` is the node itself, or an enumerator's enum."""
    location = owner.findall("location")[0].attrib
    items = node.findall(".//parameterlist[@kind='param']/parameteritem")
    first_type = text_of(node, "param[1]/type").removeprefix("const ").strip(" &")
    return Declaration(
        name=name,
        kind=node.get("kind", node.tag),
        is_member=is_member,
        header=location.get("declfile", location["file"]).removeprefix("marchkit/"),
        line=int(location.get("declline", location.get("line", "1"))),
        has_comment=bool(text_of(node, "briefdescription") or text_of(node, "detaileddescription")),
        parameters=[text_of(parameter, "declname") for parameter in node.findall("param")],
        described_parameters={
            text_of(parameter, ".")
            for item in items
            for parameter in item.findall(".//parametername")
            if text_of(item, "parameterdescription")
        },
        # A deduction guide has no result type.
        takes_executor=first_type == "Executor" and bool(text_of(node, "type")),
    )


def declarations_in(compound: Element) -> Iterator[Declaration]:
    kind, scope = compound.get("kind"), text_of(compound, "compoundname")
    is_type = kind in ("struct", "class", "union")
    if compound.get("prot", "public") != "public":
        return
    if is_type:
        yield declaration_of(compound, scope, False, compound)
    for member in compound.findall("sectiondef/memberdef[@prot='public']"):
        if member.get("kind") == "friend" and not text_of(member, "argsstring"):
            continue  # A friend class is no name of this one.
        name = text_of(member, "name") if kind == "file" else f"{scope}::{text_of(member, 'name')}"
        yield declaration_of(member, name, is_type, member)
        for value in member.findall("enumvalue"):
            yield declaration_of(value, f"{name}::{text_of(value, 'name')}", True, member)


def public_declarations(xml: Path) -> list[Declaration]:
    """A header that declares anything public counts as a declaration too, of the kind "file"."""
    found: list[Declaration] = []
    files = []
    for entry in ElementTree.parse(xml / "index.xml").findall("compound"):
        if entry.get("kind") not in ("page", "dir"):
            for compound in ElementTree.parse(xml / f"{entry.get('refid')}.xml").findall("compounddef"):
                found += declarations_in(compound)
                if entry.get("kind") == "file":
                    files.append(declaration_of(compound, "@file", False, compound))
    headers = {declaration.header for declaration in found}
    found += [file for file in files if file.header in headers]
    return sorted(found, key=lambda declaration: (declaration.header, declaration.line))
