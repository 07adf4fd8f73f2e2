#!/usr/bin/env python3
"""write_valley.py FIREBREAK MAPS STORE

Plays on the bundled world, and backs the store up as STORE. This is how valley-0.1.db was made, by
the program and the maps of that release. No test runs it."""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import program  # noqa: E402
from support.case import BRISK  # noqa: E402
from support.server import Server, set_options  # noqa: E402

program.use(sys.argv[1])
options = set_options(f"world.path={Path(sys.argv[2]).resolve()}", "state=state")

with tempfile.TemporaryDirectory() as folder:
    server = Server(Path(folder), *options, *set_options(*BRISK, "game.monsters=off"))
    server.operator("Ada").ask(
        "goto /town 18 13", "get apples", "goto /town 12 14", "get coins",
        "goto /houses/cottage 10 3", "drop 2 coins", "goto /town 4 14", "drop 1 apple",
        "goto /town 25 14", "drop 1 coin", "goto /town 13 18", "drop 1 coin")
    server.operator("Bob").ask(
        "goto /town 20 13", "get basket", "goto /town 5 16", "create garnet",
        "put garnet in basket", "drop basket", "create sword", "goto /town 25 14")
    server.stop()
    program.run("store", "backup", *options, Path(sys.argv[3]).resolve(),
                cwd=folder).check_returncode()
