#!/usr/bin/env python3
"""write_state.py FIREBREAK FOLDER

Plays on FOLDER/maps, and leaves FOLDER/state as a crash would. This is how 0.1/state was made, by
the program of that release. No test runs it."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import program  # noqa: E402
from support.case import BRISK  # noqa: E402
from support.server import Server, set_options  # noqa: E402
from support.waiting import eventually  # noqa: E402

program.use(sys.argv[1])
folder = Path(sys.argv[2])
(folder / "state").mkdir()


def serve(*settings):
    return Server(folder, *set_options(*BRISK, "swap.reset=off", *settings))


def await_stored(path, text):
    cat = ("cat", path, "--state", "state", "--set", "swap.reset=off")
    eventually(lambda: text in program.run(*cat, cwd=folder).stdout, f"{text!r} on {path}")


def operator(server, name, password):
    client = server.connect()
    client.log_in(name, password)
    client.ask(f"dm {server.token()}")
    return client


# A clean stop merges all of this into firebreak.db.
server = serve()
ada = operator(server, "Ada", "open sesame")
ada.ask("get sack", "east", "get diary", "goto /home 0 0", "get apple", "east", "drop apple",
        "east", "get key", "goto /east 3 0")
await_stored("/east", "x 2\narch pebble\nname bone\n")
ada.ask("goto /town 4 0")
server.stop()

# This is only in the -wal.
server = serve("game.monsters=off")
bob = operator(server, "Bob", "pässword 2")
bob.ask("goto /town 3 0", "get 7 coins", "goto /home 1 0", "drop 3 coins", "goto /town 2 0",
        "get apple")
server.operator().ask("goto /cellar 0 0", "get lamp", "east 2")
operator(server, "Ada", "open sesame").ask("drop diary", "goto /home 2 0")
bob.ask("goto /town 1 0", "create pebble", "drop pebble")
await_stored("/town", "arch pebble\nx 1\n")
server.kill()
(folder / "state" / "operator.token").unlink()
