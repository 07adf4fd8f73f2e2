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

from crowds import TICK_S, Server, serve

SIZE = 100_000  # The most that one `create` makes.
SAVED_WITHIN_TICKS = 25
ASK_EVERY_S = 0.003  # Just under the rate at which a player's commands start to wait.


def file_mib(server: Server) -> tuple[float, float]:
    """Read and written, whether or not the page cache served it."""
    io = dict(line.split(": ") for line in Path(f"/proc/{server.pid}/io").read_text().splitlines())
    return int(io["rchar"]) / 2**20, int(io["wchar"]) / 2**20


def measure(server: Server, player: socket.socket, script: list[str], first: str = "") -> str:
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
    return (f"{server.loop_ms() - cpu:8.1f} {longest * 1000:15.1f} {longest_cpu:12.1f}"
            f" {read_now - read:9.1f} {written_now - written:11.1f}")


def fill(count: int) -> str:
    return f"create sack {SIZE}\n" * (count // SIZE)


def hoarder(server: Server, count: int, then: str = "") -> socket.socket:
    (player,) = server.crowd(1)
    server.run([player], f"dm {server.token}\ngoto /town 30 30\n")
    server.run([player], fill(count) + then)
    server.pass_ticks(SAVED_WITHIN_TICKS)
    return player


def step(server: Server, count: int) -> str:
    """Forty steps with the hoard in one's pack"""
    return measure(server, hoarder(server, count), ["east\n", "west\n"] * 20)


def add_one(server: Server, count: int) -> str:
    """One more thing for that pack in each of forty ticks"""
    return measure(server, hoarder(server, count), ["create sack\n"] * 40)


def save_pack(server: Server, count: int) -> str:
    """Saving a pack that has just been filled"""
    return measure(server, hoarder(server, 0), [], fill(count))


def save_pile(server: Server, count: int) -> str:
    """Saving a pile that has just been dropped"""
    return measure(server, hoarder(server, count), [], "drop all\n")


def other_squares(server: Server, count: int) -> str:
    """Changing 200 other squares while the pile is in the store"""
    player = hoarder(server, count, "drop all\ngoto /town 0 0\n")
    return measure(server, player, [f"goto /town {at % 50} {at // 50}\ncreate sack\ndrop all\n"
                                    for at in range(200)])


def pit(server: Server, count: int) -> str:
    """Forty drops on an open pit that holds the hoard, each seen by another player"""
    server.write_map("pit", 20, "arch pit\nhp 10\nsp 10\nend\n")
    player = hoarder(server, count, "ghost on\ngoto /pit 0 0\ndrop all\n")
    (watcher,) = server.crowd(1)
    server.run([watcher], f"dm {server.token}\ngoto /pit 2 2\n")
    watcher.sendall(b"view on\n" + b"east\nwest\n" * 20)
    return measure(server, player, ["create sack\ndrop sack\n"] * 40)


CASES: dict[str, Callable[[Server, int], str]] = {
    "step": step, "add-one": add_one, "save-pack": save_pack, "save-pile": save_pile,
    "other-squares": other_squares, "pit": pit,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "build" / "firebreak"
    parser.add_argument("--firebreak", type=Path, default=default)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    args = parser.parse_args()
    for name in set(args.cases) - CASES.keys():
        parser.error(f"there is no case `{name}`; there are {', '.join(CASES)}")

    print(f"{'case':14} {'things':>8} {'loop ms':>8} {'longest wait ms':>15} {'its loop ms':>12}"
          f" {'read MiB':>9} {'written MiB':>11}")
    for name in args.cases or CASES:
        for count in (SIZE, 10 * SIZE):
            with serve(str(args.firebreak.resolve())) as server:
                print(f"{name:14} {count:8} {CASES[name](server, count)}", flush=True)


if __name__ == "__main__":
    main()
