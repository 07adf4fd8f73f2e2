#!/usr/bin/env python3
"""Shows that time and memory are linear in the size of a map, and in the height of a pile.

Each case is a whole game: `firebreak play` loads the map, everything underfoot is picked up and
dropped again, and the map is swapped out and entered once more. An empty map's cost is subtracted.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from pathlib import Path

ARCHETYPES = "Object floor\nis_floor 1\nend\nObject wall\nend\nObject pebble\nweight 1\nend\n"
SCRIPT = "goto /case\nget all\ndrop all\ngoto /town\nswap /case\ngoto /case\nwhere\n"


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


def play(firebreak: str, side: int, objects: list[str], runs: int) -> tuple[float, float]:
    """The medians of CPU milliseconds, on all threads, and of peak resident MiB."""
    costs = []
    with tempfile.TemporaryDirectory() as name:
        world = Path(name)
        (world / "archetypes").write_text(ARCHETYPES)
        (world / "town").write_text("arch map\nwidth 1\nheight 1\nend\n")
        (world / "case").write_text(f"arch map\nwidth {side}\nheight {side}\nend\n"
                                    + "".join(objects))
        for run in range(runs):
            command = [firebreak, "play", "--world", name, "--state", f"{name}/state{run}",
                       "--set", "listen.telnet=off", "--set", "listen.crossfire=off",
                       "--set", "listen.http=off", "--set", "allocator.reserve=off"]
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  stderr=subprocess.DEVNULL, text=True) as game:
                assert game.stdin and game.stdout
                game.stdin.write(SCRIPT)
                game.stdin.flush()
                if not any(line.startswith("You are at /case") for line in game.stdout):
                    raise SystemExit("the game did not reach the end of its script")
                status = Path(f"/proc/{game.pid}/status").read_text()
                game.stdin.close()
                game.stdout.read()
                usage = os.wait4(game.pid, 0)[2]
            peak = int(status.split("VmHWM:")[1].split()[0]) / 1024
            costs.append((1000 * (usage.ru_utime + usage.ru_stime), peak))
    return statistics.median(c[0] for c in costs), statistics.median(c[1] for c in costs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "build" / "firebreak"
    parser.add_argument("--firebreak", default=str(default))
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()

    idle_ms, idle_mib = play(args.firebreak, 1, [], args.runs)
    print(f"{'case':16} {'objects':>9} {'CPU ms':>8} {'MiB':>7} {'ns each':>8} {'bytes each':>10}")
    cases = [(f"{side} by {side}", side, field(side)) for side in (140, 443, 1400)]
    cases += [("one square", 1, pile(height)) for height in (10_000, 100_000, 1_000_000)]
    for label, side, objects in cases:
        ms, mib = play(args.firebreak, side, objects, args.runs)
        ms, mib, count = ms - idle_ms, mib - idle_mib, len(objects)
        print(f"{label:16} {count:9} {ms:8.1f} {mib:7.1f} {ms * 1e6 / count:8.0f}"
              f" {mib * 2**20 / count:10.0f}", flush=True)


if __name__ == "__main__":
    main()
