#!/usr/bin/env python3
"""Shows that time and memory are linear in the size of a map, and in the height of a pile.

Each case is a whole game: `firebreak play` loads the map, everything underfoot is picked up and
dropped again, and the map is swapped out and entered once more. An empty map's cost is subtracted.
"""

import argparse
import contextlib
import resource
import socket
import statistics
import tempfile
from pathlib import Path

from benchmark import Table, parse_arguments
from support.client import Console
from support.server import Server, set_options
from support.world import World

ARCHETYPES = "Object floor\nis_floor 1\nend\nObject wall\nend\nObject pebble\nweight 1\nend\n"
SCRIPT = "goto /case\nget all\ndrop all\ngoto /town\nswap /case\ngoto /case\nwhere\n"
SETTINGS = set_options("listen={telnet: off, crossfire: off, http: off}", "allocator.reserve=off")


def field(side: int) -> list[str]:
    """As dense as the largest published map: 30,400 objects on 140 by 140, many with overrides."""
    objects = []
    for square in range(side * side):
        position = f"x {square // side}\ny {square % side}\n"
        objects.append(f"arch floor\n{position}end\n")
        if square % 20 < 11:
            objects.append(f"arch wall\nname wall {square % 300}\nblocksview 0\n{position}end\n")
    return objects


def pile(height: int) -> list[str]:
    """No two alike, so that nothing can be shared."""
    return [f"arch pebble\nname pebble {number}\nend\n" for number in range(height)]


def children_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1000 * (usage.ru_utime + usage.ru_stime)


def play_once(folder: Path, state: str) -> tuple[float, float]:
    """CPU milliseconds, on all threads, and peak resident MiB."""
    began, console = children_ms(), Console()
    server = Server(folder, "--state", state, *SETTINGS, console=console.far_end)
    with contextlib.closing(server), console.socket:
        console.far_end.close()
        console.send(SCRIPT)
        console.expect("You are at /case")
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        console.socket.shutdown(socket.SHUT_WR)
        server.wait()
    return children_ms() - began, int(status.split("VmHWM:")[1].split()[0]) / 1024


def play(side: int, objects: list[str], runs: int) -> list[float]:
    """The medians of play_once()."""
    with tempfile.TemporaryDirectory() as folder:
        world = World(Path(folder, "maps"))
        world.write("/archetypes", ARCHETYPES)
        world.map("/town", [" "])
        world.write("/case", f"arch map\nwidth {side}\nheight {side}\nend\n" + "".join(objects))
        costs = [play_once(Path(folder), f"state{run}") for run in range(runs)]
    return [statistics.median(column) for column in zip(*costs)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=5)
    runs = parse_arguments(parser).runs

    idle_ms, idle_mib = play(1, [], runs)
    table = Table(("case", "16"), ("objects", "9"), ("CPU ms", "8.1f"), ("MiB", "7.1f"),
                  ("ns each", "8.0f"), ("bytes each", "10.0f"))
    cases = [(f"{side} by {side}", side, field(side)) for side in (140, 443, 1400)]
    cases += [("one square", 1, pile(height)) for height in (10_000, 100_000, 1_000_000)]
    for label, side, objects in cases:
        ms, mib = play(side, objects, runs)
        ms, mib, count = ms - idle_ms, mib - idle_mib, len(objects)
        table.row(label, count, ms, mib, ms * 1e6 / count, mib * 2**20 / count)


if __name__ == "__main__":
    main()
