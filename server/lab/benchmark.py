"""What the Python benchmarks share: their command line, and their table.

Importing this also makes `support` importable, which is the end-to-end tests' server driver.
"""

import argparse
import sys
from collections.abc import Collection
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(SOURCE / "test" / "e2e"))

from support import program  # noqa: E402

Row = tuple[object, ...]


def parse_arguments(parser: argparse.ArgumentParser,
                    cases: Collection[str] = ()) -> argparse.Namespace:
    """Adds `--firebreak`, and hands that program to the driver. With `cases`, the arguments name
    those to run, which by default are all."""
    parser.add_argument("--firebreak", type=Path, default=SOURCE / "build" / "firebreak")
    if cases:
        parser.add_argument("cases", nargs="*", default=list(cases), metavar="CASE",
                            help=f"of {', '.join(cases)}")
    args = parser.parse_args()
    for name in args.cases if cases else ():
        if name not in cases:
            parser.error(f"there is no case `{name}`; there are {', '.join(cases)}")
    if not args.firebreak.is_file():
        parser.error(f"there is no program at {args.firebreak}; `./quickstart build` makes one")
    program.use(args.firebreak)
    return args


class Table:
    """Prints its titles at once, and each row as it is measured. A column is a title and a format
    such as "8.1f". The first column is a label, and is set to the left."""

    def __init__(self, *columns: tuple[str, str]) -> None:
        titles, self._formats = zip(*columns)
        self._print(titles, [spec.partition(".")[0] for spec in self._formats])

    def row(self, *cells: object) -> None:
        self._print(cells, self._formats)

    @staticmethod
    def _print(cells: Row, formats: Collection[str]) -> None:
        print(*(format(cell, f"{'>' if at else '<'}{spec}")
                for at, (cell, spec) in enumerate(zip(cells, formats, strict=True))), flush=True)
