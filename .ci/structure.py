"""Checks the product's sources: includes follow the order of folders, and type names are unique.

Usage: structure.py [TOP]. The order is that of the folder tables in ORDER_PAGE.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

FLOORS = ("src", "collectors", "ui")
ORDER_PAGE = "docs/contributing/architecture.md"

FOLDER = re.compile(rf"`((?:{'|'.join(FLOORS)})/(?:\w+/)*)`")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)', re.MULTILINE)
COMMENT = re.compile(r"//[^\n]*")
# Lower-case names are the kernel's, of which each BPF program declares the members that it reads.
DEFINITIONS = [re.compile(pattern, re.MULTILINE) for pattern in (
    r"\b(?:struct|union|enum)\s+(?:\[\[.*?\]\]\s*)?([A-Z]\w*)\s*(?::[\w\s]+)?\{",
    r"^\} ([A-Z]\w*);",
    r"^typedef (?!(?:struct|union|enum) (?P<tag>\w+) (?P=tag);)[^;{]*\b([A-Z]\w*)(?:\[\w*\])?;",
    r"^typedef [\w\s*]+?(?:\(\*)?\b([A-Z]\w*[a-z]\w*)\)?\([^;{]*\);",
)]

Sources = dict[Path, str]


def read_sources(top: Path) -> Sources:
    paths = sorted(path for floor in FLOORS for path in (top / floor).rglob("*.[ch]"))
    return {path.relative_to(top): COMMENT.sub("", path.read_text(encoding="utf-8"))
            for path in paths if not path.name.endswith(".skel.h")}


def read_order(top: Path) -> list[Path]:
    """The folders in the first column of the page's tables, lowest first."""
    lines = (top / ORDER_PAGE).read_text(encoding="utf-8").splitlines()
    cells = (line.split("|")[1] for line in lines if line.startswith("|"))
    return [Path(folder) for cell in cells for folder in FOLDER.findall(cell)]


def line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def check_folders(sources: Sources, order: list[Path]) -> Iterator[str]:
    folders = {path.parent for path in sources}
    for folder in sorted(folders | set(order)):
        if folder not in folders:
            yield f"{ORDER_PAGE} lists {folder}/, which has no sources"
        elif order.count(folder) != 1:
            yield f"{ORDER_PAGE} must list {folder}/ once"


def check_includes(sources: Sources, order: list[Path]) -> Iterator[str]:
    """With every folder in one order, this leaves no room for a cycle."""
    for path, text in sources.items():
        later = order[order.index(path.parent) + 1:] if path.parent in order else []
        for include in INCLUDE.finditer(text):
            for header in (path.parent / include[1], Path(include[1]), Path("src", include[1])):
                if header in sources and header.parent in later:
                    yield (f"{path}:{line_of(include)}: includes {header}, but {header.parent}/ "
                           f"comes after {path.parent}/ in {ORDER_PAGE}")


def check_type_names(sources: Sources) -> Iterator[str]:
    definers: dict[str, set[str]] = defaultdict(set)
    for path, text in sources.items():
        for pattern in DEFINITIONS:
            for definition in pattern.finditer(text):
                definers[definition[pattern.groups]].add(str(path))
    for name, paths in sorted(definers.items()):
        if len(paths) > 1:
            yield f"the type {name} is defined more than once: {', '.join(sorted(paths))}"


def main() -> int:
    top = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    sources, order = read_sources(top), read_order(top)
    faults = [*check_folders(sources, order), *check_includes(sources, order),
              *check_type_names(sources)]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
