"""Usage: public_names.py RELEASED_INCLUDE TODAYS_INCLUDE c++|cuda CLANG [FLAG...]

Fails if a public header of the release, included alone, no longer provides a name that it did. The names are
the macros, and what namespace marchkit declares outside detail, with the public members of its types.

Parsing each header of both trees would take minutes. So clang parses a tree once, which tells the file that
declares each name, and the preprocessor tells which of those files each header brings in.
"""

import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

MEMBERS = {"FieldDecl", "CXXMethodDecl", "CXXConversionDecl", "EnumConstantDecl"}
TEMPLATES = {"ClassTemplateDecl", "FunctionTemplateDecl", "TypeAliasTemplateDecl", "VarTemplateDecl"}
ALIASES = {"TypeAliasDecl", "TypedefDecl"}
DECLARATIONS = MEMBERS | ALIASES | {"CXXRecordDecl", "EnumDecl", "FunctionDecl", "VarDecl", "UsingDecl"}


def output_of(command, source):
    return subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout


def public_headers(include, language):
    suffixes = (".hpp", ".cuh") if language == "cuda" else (".hpp",)
    paths = (path.relative_to(include) for path in include.rglob("*") if path.suffix in suffixes)
    return sorted(path for path in paths if "detail" not in path.parts)


def bare_type(spelling):
    """`const detail::view<T, 3> &` gives `view`."""
    words = re.findall(r"\w+", spelling.split("<")[0])
    return next(word for word in reversed(words) if word != "const")


def declarations(scope):
    """The named, accessible declarations in a node of clang's syntax tree, with templates unwrapped."""
    accessible = scope.get("tagUsed") != "class"
    for node in scope.get("inner", []):
        if node["kind"] == "AccessSpecDecl":
            accessible = node["access"] == "public"
        elif node["kind"] == "FriendDecl":
            yield from (friend for friend in declarations(node) if friend["kind"] == "FunctionDecl")
        elif accessible and node["kind"] in TEMPLATES:
            yield from list(declarations(node))[:1]  # The rest are its instances.
        elif accessible and node["kind"] in DECLARATIONS and node.get("name") and not node.get("isImplicit"):
            # A type that is only declared cannot be used.
            if node["kind"] != "CXXRecordDecl" or node.get("completeDefinition"):
                yield node


def short_name(node):
    return node["name"].split("::")[-1]


class Tree:
    """What each file of an include folder declares."""

    def __init__(self, include, language, clang):
        self.include, self.language = include, language
        self.headers = public_headers(include, language)
        self.types = defaultdict(list)
        self.public = []
        source = "".join(f"#include <{header.as_posix()}>\n" for header in self.headers)
        dump = ["-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=marchkit"]
        text = output_of([*clang, f"-I{include}", "-fsyntax-only", *dump, "-"], source)
        # One JSON document for each `namespace marchkit { }`.
        for start in re.finditer(r"^\{", text, re.MULTILINE):
            block = json.JSONDecoder().raw_decode(text, start.start())[0]
            if block["kind"] == "NamespaceDecl":
                self.read_namespace(block, "marchkit::", Path(block["loc"]["file"]).resolve())

        self.names_in = defaultdict(set)
        for file, prefix, node in self.public:
            name = prefix + short_name(node)
            self.names_in[file] |= {name, *(f"{name}::{member}" for member in self.members(node))}
            if node["kind"] == "FunctionDecl":
                self.names_in[file] |= self.overload(name, node)

    def read_namespace(self, namespace, prefix, file):
        for node in declarations(namespace):
            if node["kind"] in ALIASES or node["kind"] == "CXXRecordDecl":
                self.types[node["name"]].append(node)
            if "::detail::" not in prefix:
                self.public.append((file, prefix, node))
        for node in namespace.get("inner", []):
            if node["kind"] == "NamespaceDecl":
                transparent = node.get("isInline") or "name" not in node
                self.read_namespace(node, prefix if transparent else f"{prefix}{node['name']}::", file)

    def overload(self, name, function):
        """Tells validate(camera) from validate(lens), which live in different headers."""
        parameters = [node for node in function.get("inner", []) if node["kind"] == "ParmVarDecl"]
        first = [bare_type(node["type"]["qualType"]) for node in parameters[:1]]
        return {f"{name}({kind})" for kind in first if kind in self.types}

    def members(self, node, seen=()):
        """Of a type, with those that it inherits or is an alias for, even from detail."""
        if node["kind"] in ALIASES:
            found, parents = set(), [node]
        elif node["kind"] in ("CXXRecordDecl", "EnumDecl"):
            found = {short_name(member) for member in declarations(node)}
            parents = [base for base in node.get("bases", []) if base["access"] == "public"]
        else:
            return set()
        for name in {bare_type(parent["type"]["qualType"]) for parent in parents} - set(seen):
            for parent in self.types.get(name, []):
                found |= self.members(parent, (*seen, name))
        return found

    def provided(self):
        """The names that each public header gives when it is included alone."""
        with tempfile.TemporaryDirectory() as folder:
            # Other libraries' headers are replaced by empty files, which makes preprocessing instant.
            stubs, rule = Path(folder, "stubs"), Path(folder, "rule")
            for file in self.include.rglob("*.*"):
                for other in re.findall(r"#\s*include <(?!marchkit/)(.+?)>", file.read_text()):
                    (stubs / other).parent.mkdir(parents=True, exist_ok=True)
                    (stubs / other).touch()
            command = ["g++", "-std=c++17", "-x", "c++", "-nostdinc", f"-I{self.include}", f"-I{stubs}"]
            command += ["-E", "-dM", "-MD", "-MF", rule, *["-D__CUDACC__"] * (self.language == "cuda"), "-"]
            names = {}
            for header in self.headers:
                macros = output_of(command, f"#include <{header.as_posix()}>\n")
                names[header] = set(re.findall(r"#define (MARCHKIT_(?!DETAIL_)\w+)", macros))
                for file in re.findall(r"(?:\\ |[^\s\\])+", rule.read_text()):
                    names[header] |= self.names_in[Path(file.replace("\\ ", " ")).resolve()]
            return names


def main(released, today, language, *clang):
    before, after = (Tree(Path(path).resolve(), language, clang).provided() for path in (released, today))
    # Otherwise a change in clang's output could leave nothing to compare.
    known = {"MARCHKIT_TRY", "marchkit::march", "marchkit::march_options::step", "marchkit::validate(lens)"}
    if unseen := known - before[Path("marchkit/marchkit.hpp")]:
        sys.exit(f"this script no longer finds {', '.join(sorted(unseen))} in the release")

    lost = {header: names - after.get(header, set()) for header, names in before.items()}
    for header, names in lost.items():
        # A lost type stands for its members.
        if outermost := sorted(name for name in names if name.rpartition("::")[0] not in names):
            print(f"{header} no longer provides {', '.join(outermost)}")
    print(f"Compared {len(set().union(*before.values()))} names in {len(before)} headers.")
    sys.exit(any(lost.values()))


if __name__ == "__main__":
    main(*sys.argv[1:])
