#!/usr/bin/env python3
"""write_state_0_2.py FIREBREAK FOLDER

Makes FOLDER as 0.2/ was made, by the program of that release. No test runs it.

    maps/       A small world.
    crossfire/  A Crossfire server's saved state, for the import.
    state/      The store after the import and some play, left as a crash would leave it.
    seen.json   What differs from one recording to the next, as this program saw it.
"""

import atexit
import hashlib
import json
import shutil
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support import program  # noqa: E402
from support.case import BRISK  # noqa: E402
from support.server import Server, set_options  # noqa: E402
from support.waiting import eventually  # noqa: E402
from support.world import World, field, map_text, thing, way  # noqa: E402

LEVEL = "/random/town0000"
FLAT = ["@%."]
SETTINGS = ("swap.reset=off", "game.gates=signal")

program.use(sys.argv[1])
folder = Path(sys.argv[2])
folder.mkdir()
seen = {}


def write_world():
    world = World(folder / "maps")
    world.write("/treasures", "treasure coins\n  arch coin\n    nrof 1000000\nend\n")
    for styles, archetype in (("floorstyles", "floor"), ("wallstyles", "wall"),
                              ("exitstyles/generic", "stairs")):
        world.map(f"/styles/{styles}/plain", [" "], thing(archetype))

    purse = thing("sack", name="purse", holding=[thing("pebble", name="ruby")])
    world.map("/town", ["@...."], thing("sack", holding=[purse, thing("coin", nrof=5)]),
              thing("book", 1, name="diary", msg="\n".join(["Rain again."] * 100)),
              thing("coin", 2, nrof=12), way("stairs", 3, 0, "flat", unique=1),
              way("stairs", 4, 0, "/!", msg="xsize 10\nysize 10\nlayoutstyle onion"))
    world.map("/flat", FLAT)
    world.map("/home", ["__."], thing("apple"), thing("key", 2, unique=1))
    world.map("/cellar", ["..."], thing("pebble", name="lamp"))
    world.map("/quarry", ["..."],
              *(thing("pebble", n // 150, name=f"stone {n}") for n in range(300)))
    world.map("/inn", [".."], thing("key", 1))
    world.map("/vault", ["__"], thing("key"))

    hound = thing("rat", 17, name="hound", speed=0.5, hp=20, holding=[thing("pebble", name="bone")])
    world.map("/west", field(20, 1), hound, tile_path_2="east")
    world.map("/east", field(30, 1), tile_path_4="west")

    wired = {"connected": 1, "activate_on_push": 1, "activate_on_release": 1}
    world.map("/works", ["..."], thing("sign", name="lever", type=93, **wired),
              thing("gate", 1, **wired), reset_group="mine")
    coins = {"type": 4, "hp": 1, "randomitems": "coins"}
    world.map("/mine", ["...."], *(thing("pebble", x, auto_apply=1, **coins) for x in (0, 1)),
              *(thing("sack", x, name="chest", **coins) for x in (2, 3)), reset_group="mine")


def write_crossfire():
    # The hash is traditional DES, of `open sesame`.
    preamble = ("password ab/G8gtZdMwak\nmap /inn\nsavebed_map /inn\nbed_x 1\nbed_y 0\n"
                "lev_array 1\n9\n6\n3\nendplst\n")
    files = {
        "players/Cy/Cy.pl": preamble + thing("hero", 1, 0, [thing("coin", nrof=9)], name="Cy"),
        "players/Cy/_flat": map_text(FLAT, thing("book", 2, name="atlas"), unique=1),
        "unique-items/vault.v00": thing("shelf") + thing("shelf", 1) + thing("coin", 1, nrof=40),
        "maps/inn": map_text(["  "], thing("apple"), thing("book", 1, name="menu")),
    }
    for name, text in files.items():
        file = folder / "crossfire" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def firebreak(*arguments, may_fail=False):
    result = program.run(*arguments, "--state", "state", *set_options(*SETTINGS), cwd=folder)
    if result.returncode != 0 and not may_fail:
        sys.exit(result.stderr)
    return result.stdout


def serve(*settings):
    server = Server(folder, *set_options(*BRISK, *SETTINGS, *settings))
    atexit.register(server.close)
    return server


def await_stored(path, text):
    # A level is not found until its first checkpoint.
    eventually(lambda: text in firebreak("cat", path, may_fail=True), f"{text!r} on {path}")


def operator(server, name, password):
    client = server.connect()
    client.log_in(name, password)
    client.ask(f"dm {server.token()}")
    return client


def play_and_stop():
    """A clean stop merges all of this into firebreak.db."""
    server = serve()
    ada = operator(server, "Ada", "open sesame")
    ada.ask("get sack", "east", "get diary", "goto /home 0 0", "get apple", "east", "drop apple",
            "east", "get key", "goto /town 3 0", "apply", "east", "get apple", "east", "drop apple")
    ada.ask("goto /mine 0 0", "get all", "east 2", "open chest", "get all from chest")
    seen["ada_coins"] = ada.inventory()[0]
    ada.ask("goto /works 0 0", "apply")
    eventually(lambda: ada.go("east") == "/works 2,0", "the gate to open")
    ada.ask("goto /east 3 0")
    await_stored("/east", "x 2\narch pebble\nname bone\n")
    ada.ask("goto /town 0 0")

    dee = operator(server, "Dee", "stones")
    dee.ask("goto /quarry 0 0", "get all", "east", "get stone 200")
    server.stop()


def play_and_crash():
    """This is only in the -wal."""
    server = serve("game.monsters=off", "swap.checkpoint=1s")
    server.operator().ask("goto /cellar 0 0", "get lamp", "east 2")
    operator(server, "Dee", "stones").ask("drop stone 7")
    operator(server, "Ada", "open sesame").ask("drop diary", "goto /town 3 0", "apply")
    bob = operator(server, "Bob", "pässword 2")
    bob.ask("goto /town 2 0", "get 7 coins", "goto /home 1 0", "drop 3 coins", "goto /inn 0 0",
            "get apple", "goto /town 4 0", "apply", "drop 1 coin", "create pebble", "drop pebble")
    seen["bob_place"] = bob.where()
    await_stored(LEVEL, "arch pebble\n")
    server.kill()


def freeze():
    seen["maps"] = {path: firebreak("cat", path) for path in ("/east", "/mine", LEVEL)}
    seen["time"] = int(time.time())
    (folder / "seen.json").write_text(json.dumps(seen, indent=1) + "\n")
    for file in (folder / "state").iterdir():
        if file.is_dir():
            shutil.rmtree(file)
        elif not file.name.startswith("firebreak.db"):
            file.unlink()
    files = sorted(file for file in folder.rglob("*") if file.is_file())
    (folder / "SHA256SUMS").write_text("".join(
        f"{hashlib.sha256(file.read_bytes()).hexdigest()}  {file.relative_to(folder)}\n"
        for file in files))


write_world()
write_crossfire()
firebreak("import", "crossfire")
play_and_stop()
play_and_crash()
freeze()
