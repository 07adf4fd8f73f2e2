#!/usr/bin/env python3
"""write_state_0_3.py FIREBREAK FOLDER

Makes FOLDER as 0.3/ was made, by the program of that release. No test runs it.

It plays on from 0.2's fixture, so the store has all that 0.2 could store, and then what is new.

    maps/       A small world.
    state/      The store, left as a crash would leave it.
    seen.json   What differs from one recording to the next, as this program saw it.
"""

import hashlib
import json
import shutil
import sqlite3
import sys
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import program  # noqa: E402
from support.case import BRISK  # noqa: E402
from support.released import NO_RESETS, RELEASES, STILL  # noqa: E402
from support.server import Server, set_options  # noqa: E402
from support.world import World, thing, way  # noqa: E402

program.use(sys.argv[1])
folder = Path(sys.argv[2])
options = set_options(*BRISK, NO_RESETS, STILL, "game.gates=signal")


def firebreak(*arguments):
    result = program.run(*arguments, "--state", "state", *options, cwd=folder)
    if result.returncode != 0:
        sys.exit(result.stderr)
    return result.stdout


world = World(folder / "maps")
for part in "maps", "state":
    shutil.copytree(RELEASES / "0.2" / part, folder / part, dirs_exist_ok=True)
world.map("/guild", ["._"])
world.map("/shed", ["..."], thing("key", unique=1), thing("sack", 1, name="bin", unique=1))
world.map("/yard", [".."], way("stairs", 1, 0, "/!", msg="xsize 10\nysize 10\ndarkness 3"))

# A clean stop merges all of this into firebreak.db.
with closing(Server(folder, *options)) as server:
    eve = server.operator("Eve")
    eve.ask("goto /guild 1 0", "create book", "drop book", "goto /shed 0 0", "get key", "east",
            "create apple", "put apple in bin", "goto /yard 1 0", "apply")
    level = eve.where().split()[0]
    eve.ask("goto /yard 0 0", "create pebble", "drop pebble")

# This is only in the -wal. The guild loses its unique floor, so the book is set aside.
world.map("/guild", [".."])
with closing(Server(folder, *options)) as server:
    server.await_port()
    reader = sqlite3.connect(f"file:{folder}/state/firebreak.db?mode=ro", uri=True)
    reader.executescript("BEGIN; SELECT count(*) FROM maps")  # An idle server would merge the -wal.
    server.operator().ask("goto /guild")
    server.player("Mal").quit()
    firebreak("ctl", "reset", "/yard")
    firebreak("ctl", "ban", "Mal")  # It waits for a checkpoint, which has the rest too.
    seen = {"characters": firebreak("ctl", "characters")}
    server.kill()
    reader.close()

seen["maps"] = {level: firebreak("cat", level)}
(folder / "seen.json").write_text(json.dumps(seen, indent=1) + "\n")
shutil.rmtree(folder / "state" / "cache")
for file in (folder / "state").iterdir():
    if not file.name.startswith("firebreak.db"):
        file.unlink()
(folder / "SHA256SUMS").write_text("".join(
    f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n"
    for file in sorted(folder.rglob("*")) if file.is_file()))
