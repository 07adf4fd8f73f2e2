#!/usr/bin/env python3
"""Checks that each folder includes only from itself and those above it in docs/architecture.md."""

import re
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
TABLE = "docs/architecture.md"
TOP_FOLDERS = ("include", "common", "server")
INCLUDE = re.compile(r'\s*#\s*include\s*(?:"(.+)"|<(firebreak/.+)>)')


def faults():
    order = re.findall(r"^\| `([\w/]+)/` \|", (SOURCE / TABLE).read_text(), re.MULTILINE)
    for file in sorted(file for top in TOP_FOLDERS for file in (SOURCE / top).rglob("*.[ch]")):
        name = file.relative_to(SOURCE)
        folder = str(name.parent)
        if folder not in order:
            yield f"{name}: its folder is not in {TABLE}"
            continue
        allowed = order[:order.index(folder) + 1]
        for number, line in enumerate(file.read_text().splitlines(), 1):
            if found := INCLUDE.match(line):
                header = Path(found[1] or f"include/{found[2]}")
                if str(header.parent) not in allowed:
                    yield f"{name}:{number}: {folder}/ may not include {header}; see {TABLE}"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
