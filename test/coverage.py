#!/usr/bin/env python3
"""coverage.py BUILD: prints the line coverage of common/, and fails if there is too little."""

import collections
import json
import os
import subprocess
import sys
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[1]
LEAST_PERCENT = 90


def read_lines(build):
    """Maps each file to whether each of its lines ran. A header's ran if they did anywhere."""
    notes = [note.relative_to(build) for note in (build / "common").rglob("*.gcno")]
    # gcov remarks on each file that never ran, which the figures show anyway.
    output = subprocess.check_output(["gcov", "--json-format", "--stdout", *notes], cwd=build,
                                     stderr=subprocess.DEVNULL)
    files = collections.defaultdict(lambda: collections.defaultdict(bool))
    for unit in map(json.loads, output.splitlines()):
        for file in unit["files"]:
            name = os.path.relpath((build / file["file"]).resolve(), SOURCE)
            if name.startswith("common/"):
                for line in file["lines"]:
                    files[name][line["line_number"]] |= line["count"] > 0
    return files


def report(name, ran):
    percent = 100 * sum(ran) / len(ran)
    print(f"{name:36} {sum(ran):5} of {len(ran):5} {percent:6.1f}%")
    return percent


def main(build):
    files = read_lines(Path(build))
    for name, lines in sorted(files.items()):
        report(name, lines.values())
    everything = [ran for lines in files.values() for ran in lines.values()]
    if report("common/", everything) < LEAST_PERCENT:
        sys.exit(f"That is under {LEAST_PERCENT}%.")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
