#!/usr/bin/env python3
"""Holds the source to the order of the folders in docs/architecture.md, and folders to 40 files.

With no argument it checks the includes. Given a folder in which the program has been built, it
checks the symbols that the object files take from each other."""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

TABLE = "docs/architecture.md"
TOP_FOLDERS = ("include", "common", "server")
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(.+)"|<(firebreak/.+)>)')
MOST_FILES = 40


class Tree:
    def __init__(self, root):
        self.root = root
        self.order = re.findall(r"^\| `([\w/]+)/` \|", (root / TABLE).read_text(), re.MULTILINE)
        self.files = sorted(file.relative_to(root) for top in TOP_FOLDERS
                            for file in (root / top).rglob("*.[ch]"))

    def may_use(self, user, used):
        return str(used.parent) in self.order[:self.order.index(str(user.parent)) + 1]


def is_private_to_library(header):
    return header.parts[0] == "common" and header.parts[1] != "base"


def include_faults(tree):
    for folder, count in Counter(name.parent for name in tree.files).items():
        if count > MOST_FILES:
            yield f"{folder}/ has {count} C files and headers, and may have {MOST_FILES}"
    for name in tree.files:
        if str(name.parent) not in tree.order:
            yield f"{name}: its folder is not in {TABLE}"
            continue
        for number, line in enumerate((tree.root / name).read_text().splitlines(), 1):
            found = INCLUDE.match(line)
            header = found and Path(found[1] or f"include/{found[2]}")
            if header and not tree.may_use(name, header):
                yield f"{name}:{number}: {name.parent}/ may not include {header}; see {TABLE}"
            elif header and name.parts[0] == "server" and is_private_to_library(header):
                yield f"{name}:{number}: {header} is private to the library"


def symbols(objects, which):
    """Pairs of a source file and a symbol of its object file."""
    sources = {str(file): name for name, file in objects.items()}
    listing = subprocess.check_output(
        ["nm", "--extern-only", "--portability", "--print-file-name", which, *sources], text=True)
    for line in listing.splitlines():
        file, _, rest = line.rpartition(": ")
        yield sources[file], rest.split()[0]


def symbol_faults(tree, build):
    objects = {name: build / name.with_suffix(".o") for name in tree.files if name.suffix == ".c"}
    owners = {symbol: name for name, symbol in symbols(objects, "--defined-only")}
    for name, symbol in symbols(objects, "--undefined-only"):
        if symbol in owners and not tree.may_use(name, owners[symbol]):
            yield f"{name}: {name.parent}/ may not use {symbol} from {owners[symbol]}; see {TABLE}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", nargs="?", type=Path)
    parser.add_argument("--source", type=Path, default=Path(__file__).resolve().parents[1])
    arguments = parser.parse_args()
    tree = Tree(arguments.source)
    faults = symbol_faults(tree, arguments.build) if arguments.build else include_faults(tree)
    return "\n".join(faults) or None


if __name__ == "__main__":
    sys.exit(main())
