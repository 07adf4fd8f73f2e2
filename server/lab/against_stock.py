#!/usr/bin/env python3
"""Times map loads on Firebreak and on stock Crossfire in one run, and prints the ratios.

It needs root, as stock-crossfire does. The two take turns, so that a slow spell of the machine
falls on both alike. Stock always parses the text; Firebreak does unless --compiled is given.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
from pathlib import Path

from benchmark import Table, parse_arguments
from support import program
from support.program import BACKENDS

STOCK = Path(__file__).resolve().with_name("stock-crossfire")
NAMED_MAPS = ["/world/world_105_115", "/mlab/citydeclouds/cloudworlddecity"]


def stock(*arguments: str) -> str:
    return subprocess.check_output([STOCK, *arguments], text=True)


def firebreak(*arguments: str) -> str:
    return subprocess.check_output(program.command(*arguments), text=True)


def pick_maps(world: str, count: int, seed: int) -> list[str]:
    """Maps of over 1,000 objects. Stock cannot be sent to one with a space in its name."""
    census = firebreak("check", "--census", "--world", world).splitlines()[1:]
    rows = [line.split("\t") for line in census]
    large = [row[0] for row in rows if int(row[4]) > 1000 and " " not in row[0]]
    return random.Random(seed).sample(large, count)


def evict(file: str) -> None:
    """Takes a file out of the page cache, as `bench load --cold` does for itself."""
    with open(file, "rb") as opened:
        os.fdatasync(opened)
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def medians(world: str, path: str, runs: int, modes: list[str]) -> dict[str, float]:
    """Microseconds, for stock and for each backend."""
    samples: dict[str, list[float]] = {name: [] for name in ["stock", *BACKENDS]}
    for _ in range(runs):
        if "--cold" in modes:
            evict(f"{world}/maps{path}")
        samples["stock"].append(float(stock("load", path, "1")))
        report = firebreak("bench", "load", path, "--world", world, "--runs=1", "--json", *modes,
                           *(f"--backend={name}" for name in BACKENDS))
        for result in json.loads(report)["results"]:
            samples[result["backend"]] += result["samples_us"]
    return {name: statistics.median(values) for name, values in samples.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("maps", nargs="*", default=NAMED_MAPS, metavar="MAP")
    parser.add_argument("--runs", type=int, default=10, help="samples of each (default: 10)")
    parser.add_argument("--random", type=int, default=20, metavar="N", help="maps picked at random")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--compiled", action="store_true", help="load Firebreak's compiled copies")
    parser.add_argument("--cold", action="store_true", help="with the files out of the page cache")
    args = parse_arguments(parser)
    modes = ["--compiled"] * args.compiled + ["--cold"] * args.cold
    title = f"median microseconds, {'compiled' if args.compiled else 'text'}{', cold' * args.cold}"

    world = stock("data").strip()
    table = Table((title, "44"), ("stock", "7.0f"), *((name, "15") for name in BACKENDS))

    def show(label: str, times: dict[str, float]) -> dict[str, float]:
        table.row(label[-44:], times["stock"],
                  *(f"{times[name]:.0f} {times['stock'] / times[name]:5.1f}x" for name in BACKENDS))
        return times

    for path in args.maps:
        show(path, medians(world, path, args.runs, modes))
    rows = [show(path, medians(world, path, args.runs, modes))
            for path in pick_maps(world, args.random, args.seed)]
    if rows:
        means = {name: statistics.geometric_mean(row[name] for row in rows) for name in rows[0]}
        show(f"geometric mean of the {len(rows)} picked at random", means)


if __name__ == "__main__":
    main()
