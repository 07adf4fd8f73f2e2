#!/usr/bin/env python3
"""Shows what saving costs while somebody has a hoard: an inventory or a pile of many things.

Each case runs a real server, at one size and at ten times that. It prints the loop thread's CPU
time, the longest that a bystander waited for an answer, the most of the loop's time in one such
wait, and how much the server read and wrote. `--firebreak` takes any release.
"""

import argparse
import socket
import time
from collections.abc import Callable
from pathlib import Path

from benchmark import Row, Table, parse_arguments
from crowds import TICK_S, CrowdServer, serve
from support.world import field

SIZE = 100_000  # The most that one `create` makes.
SAVED_WITHIN_TICKS = 25
ASK_EVERY_S = 0.003  # Just under the rate at which a player's commands start to wait.


def file_mib(server: CrowdServer) -> tuple[float, float]:
    """Read and written, whether or not the page cache served it."""
    lines = Path(f"/proc/{server.process.pid}/io").read_text().splitlines()
    io = dict(line.split(": ") for line in lines)
    return int(io["rchar"]) / 2**20, int(io["wchar"]) / 2**20


def measure(server: CrowdServer, player: socket.socket, script: list[str], first: str = "") -> Row:
    """The player types one entry of the script each tick, and then all is left to be saved. The
    bystander starts asking once `first` is answered, so its own length is not taken for saving."""
    bystander = server.crowd(1)
    cpu, (read, written) = server.loop_ms(), file_mib(server)
    server.run([player], first)
    longest = longest_cpu = 0.0
    for lines in script + [""] * SAVED_WITHIN_TICKS:
        player.sendall(lines.encode())
        until = time.monotonic() + TICK_S
        while (asked := time.monotonic()) < until:
            cpu_when_asked = server.loop_ms()
            server.run(bystander, "")
            longest = max(longest, time.monotonic() - asked)
            longest_cpu = max(longest_cpu, server.loop_ms() - cpu_when_asked)
            time.sleep(ASK_EVERY_S)
    read_now, written_now = file_mib(server)
    return (server.loop_ms() - cpu, longest * 1000, longest_cpu, read_now - read,
            written_now - written)


def fill(count: int) -> str:
    return f"create sack {SIZE}\n" * (count // SIZE)


def hoarder(server: CrowdServer, count: int, then: str = "") -> socket.socket:
    (player,) = server.crowd(1)
    server.run([player], f"dm {server.token()}\ngoto /town 30 30\n")
    server.run([player], fill(count) + then)
    server.pass_ticks(SAVED_WITHIN_TICKS)
    return player


def step(server: CrowdServer, count: int) -> Row:
    """Forty steps with the hoard in one's pack"""
    return measure(server, hoarder(server, count), ["east\n", "west\n"] * 20)


def add_one(server: CrowdServer, count: int) -> Row:
    """One more thing for that pack in each of forty ticks"""
    return measure(server, hoarder(server, count), ["create sack\n"] * 40)


def save_pack(server: CrowdServer, count: int) -> Row:
    """Saving a pack that has just been filled"""
    return measure(server, hoarder(server, 0), [], fill(count))


def save_pile(server: CrowdServer, count: int) -> Row:
    """Saving a pile that has just been dropped"""
    return measure(server, hoarder(server, count), [], "drop all\n")


def other_squares(server: CrowdServer, count: int) -> Row:
    """Changing 200 other squares while the pile is in the store"""
    player = hoarder(server, count, "drop all\ngoto /town 0 0\n")
    return measure(server, player, [f"goto /town {at % 50} {at // 50}\ncreate sack\ndrop all\n"
                                    for at in range(200)])


def pit(server: CrowdServer, count: int) -> Row:
    """Forty drops on an open pit that holds the hoard, each seen by another player"""
    server.world.map("/pit", field(20, 20), "arch pit\nhp 10\nsp 10\nend\n")
    player = hoarder(server, count, "ghost on\ngoto /pit 0 0\ndrop all\n")
    (watcher,) = server.crowd(1)
    server.run([watcher], f"dm {server.token()}\ngoto /pit 2 2\n")
    watcher.sendall(b"view on\n" + b"east\nwest\n" * 20)
    return measure(server, player, ["create sack\ndrop sack\n"] * 40)


CASES: dict[str, Callable[[CrowdServer, int], Row]] = {
    "step": step, "add-one": add_one, "save-pack": save_pack, "save-pile": save_pile,
    "other-squares": other_squares, "pit": pit,
}


def main() -> None:
    args = parse_arguments(argparse.ArgumentParser(description=__doc__), CASES)
    table = Table(("case", "14"), ("things", "8"), ("loop ms", "8.1f"),
                  ("longest wait ms", "15.1f"), ("its loop ms", "12.1f"),
                  ("read MiB", "9.1f"), ("written MiB", "11.1f"))
    for name in args.cases:
        for count in (SIZE, 10 * SIZE):
            with serve() as server:
                table.row(name, count, *CASES[name](server, count))


if __name__ == "__main__":
    main()
