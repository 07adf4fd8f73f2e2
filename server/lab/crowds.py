#!/usr/bin/env python3
"""Shows that what a crowd of tiles, actors or players costs the loop is linear, or is spread out.

Each case runs a real server, at one size and at ten times that. It prints the loop thread's CPU
time, the longest tick, and how many ticks overran. `--firebreak` takes any release, for comparison.
"""

import argparse
import contextlib
import json
import math
import os
import re
import resource
import selectors
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

ARCHETYPES = """\
Object floor\nis_floor 1\nend
Object barn\nend\nMore\nObject barn_2\nx 1\nend
Object rat\nmonster 1\nalive 1\nspeed 1\nend
Object egg\nmonster 1\nalive 1\nend
Object nest\ngenerator 1\nspeed 0.1\nother_arch egg\ngenerator_limit 1\nend
Object sack\ntype 122\nweight 1\nend
Object pit\ntype 94\nmove_on walk\nno_pick 1\nend
Object teleporter\ntype 41\nspeed 1\nend
"""
TICK_S = 0.12
SAMPLE_S = 1.5  # By then the server's history has a sample of all that went before.
PATIENCE_S = 600
RING = 10  # Tiles that are linked in a ring, and that one operator looks after.
LAST_ANSWER = b"You are at "  # To `where`, which follows whatever is measured.
QUIET_GUEST = "guest\nview off\n"


class Server:
    """A server on a world of its own, and the connections to it."""

    def __init__(self, folder: Path, pid: int) -> None:
        self.folder, self.pid = folder, pid
        self.sockets = selectors.DefaultSelector()
        self.ports: dict[str, str] = {}
        self.turned_away = 0
        self.results = ""
        while len(self.ports) < 2:
            time.sleep(0.01)
            log = (folder / "log").read_text()
            if " error " in log or "firebreak: " in log:
                raise SystemExit(log)
            self.ports = dict(re.findall(r"listening (\w+) 127\.0\.0\.1:(\d+)\n", log))
        self.crowd(1)  # Keeps the town in memory.
        self.token = (folder / "state" / "operator.token").read_text().strip()

    def write_map(self, name: str, side: int, objects: str, header: str = "") -> None:
        (self.folder / "maps" / name).write_text(map_text(side, objects, header))

    def connect(self, count: int) -> list[socket.socket]:
        clients = [socket.create_connection(("127.0.0.1", int(self.ports["telnet"])))
                   for _ in range(count)]
        for client in clients:
            self.sockets.register(client, selectors.EVENT_READ)
        return clients

    def run(self, clients: list[socket.socket], script: str) -> None:
        """Has each client type the script, with its number for `{}`, and waits for all of them.
        Meanwhile every connection reads all that it is sent."""
        for number, client in enumerate(clients):
            client.sendall(f"{script.format(number)}where\n".encode())
        tails = dict.fromkeys(clients, b"")
        while tails:
            events = self.sockets.select(PATIENCE_S)
            if not events:
                raise SystemExit("the server does not answer")
            for key, _ in events:
                assert isinstance(key.fileobj, socket.socket)
                self.read(key.fileobj, tails)

    def read(self, client: socket.socket, tails: dict[socket.socket, bytes]) -> None:
        received = client.recv(1 << 18)
        if not received:
            self.turned_away += client in tails
            self.hang_up([client])
        if client in tails:
            tail = tails.pop(client) + received
            if received and LAST_ANSWER not in tail:
                tails[client] = tail[-len(LAST_ANSWER):]

    def hang_up(self, clients: list[socket.socket]) -> None:
        for client in clients:
            self.sockets.unregister(client)
            client.close()

    def crowd(self, count: int) -> list[socket.socket]:
        clients = self.connect(count)
        self.run(clients, QUIET_GUEST)
        return clients

    def fetch(self, route: str) -> str:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.ports['http']}{route}") as answer:
            return str(answer.read().decode())

    def figure(self, name: str) -> int:
        return int(json.loads(self.fetch("/status.json"))[name])

    def wait_until(self, condition: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            if time.monotonic() > deadline:
                raise SystemExit("the server never got there")
            time.sleep(TICK_S)

    def pass_ticks(self, count: int) -> None:
        goal = self.figure("ticks") + count
        self.wait_until(lambda: self.figure("ticks") >= goal)

    def set_tick(self, seconds: float) -> None:
        log = self.folder / "log"
        reloads = log.read_text().count(" reloaded")
        (self.folder / "firebreak.yaml").write_text(f"tick: {seconds * 1000:.0f}ms\n")
        os.kill(self.pid, signal.SIGHUP)
        self.wait_until(lambda: log.read_text().count(" reloaded") > reloads)

    def loop_ms(self) -> float:
        return int(Path(f"/proc/{self.pid}/schedstat").read_text().split()[0]) / 1e6

    def overruns(self) -> int:
        return int(re.findall(r"\nfirebreak_tick_overruns\w* (\d+)", self.fetch("/metrics"))[0])

    def longest_tick_ms(self, since: float) -> float:
        """The server stamps its samples by the monotonic clock."""
        history = json.loads(self.fetch("/live.json"))["history"]
        return float(max(each["tick_max_ns"] for each in history
                         if each["time_ms"] > 1000 * since)) / 1e6

    @contextlib.contextmanager
    def measure(self, per_tick: bool = False) -> Iterator[None]:
        time.sleep(SAMPLE_S)
        overruns, ticks = self.overruns(), self.figure("ticks")
        began, cpu = time.monotonic(), self.loop_ms()
        self.turned_away = 0
        yield
        seconds, cpu = time.monotonic() - began, self.loop_ms() - cpu
        if per_tick:
            cpu /= self.figure("ticks") - ticks
        time.sleep(SAMPLE_S)
        self.results = (f"{cpu:9.1f} {self.longest_tick_ms(began):10.1f}"
                        f" {self.overruns() - overruns:8} {seconds:7.1f} {self.turned_away:11}")


def map_text(side: int, objects: str, header: str = "") -> str:
    floor = "".join(f"arch floor\nx {at // side}\ny {at % side}\nend\n" for at in range(side**2))
    return f"arch map\nwidth {side}\nheight {side}\n{header}end\n{floor}{objects}"


@contextlib.contextmanager
def serve(firebreak: str) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "maps").mkdir()
        (folder / "maps" / "archetypes").write_text(ARCHETYPES)
        (folder / "maps" / "town").write_text(map_text(50, ""))
        (folder / "firebreak.yaml").write_text(f"tick: {TICK_S * 1000:.0f}ms\n")
        settings = ["listen={telnet: '127.0.0.1:0', http: '127.0.0.1:0', crossfire: off}",
                    "swap.timeout=off", "limits={connections: 10000, login_timeout: 3s}"]
        command = [firebreak, "serve", *(word for each in settings for word in ("--set", each))]
        with (folder / "log").open("w") as log, \
                subprocess.Popen(command, cwd=folder, stderr=log) as process:
            try:
                with contextlib.closing((server := Server(folder, process.pid)).sockets):
                    yield server
                    for key in list(server.sockets.get_map().values()):
                        assert isinstance(key.fileobj, socket.socket)
                        key.fileobj.close()
            finally:
                process.kill()


def to_each_tile(server: Server, count: int, command: str) -> None:
    """Many operators share the work, because each swaps or resets only one map a tick."""
    operators = server.crowd(count // RING)
    script = "".join(f"{command} /tile{{0}}-{tile}\n" for tile in range(RING))
    server.run(operators, f"dm {server.token}\n{script}goto /town\n")


def write_tiles(server: Server, count: int, objects: str) -> None:
    for ring, tile in (divmod(number, RING) for number in range(count)):
        server.write_map(f"tile{ring}-{tile}", 4, objects,
                         f"tile_path_2 /tile{ring}-{(tile + 1) % RING}\n"
                         f"tile_path_4 /tile{ring}-{(tile - 1) % RING}\n")


def tiles_load(server: Server, count: int) -> None:
    """Load tiles that each have an object across an edge"""
    write_tiles(server, count, "arch barn\nx 3\nend\n")
    with server.measure():
        to_each_tile(server, count, "goto")


def send_tiles_away(server: Server, count: int, command: str) -> None:
    to_each_tile(server, count, "goto")
    with server.measure():
        to_each_tile(server, count, command)
        server.wait_until(lambda: server.figure("maps_resident") == 1)


def tiles_swap(server: Server, count: int) -> None:
    """Swap them out"""
    write_tiles(server, count, "arch barn\nx 3\nend\n")
    send_tiles_away(server, count, "swap")


def tiles_reset(server: Server, count: int) -> None:
    """Reset them"""
    write_tiles(server, count, "arch barn\nx 3\nend\n")
    send_tiles_away(server, count, "reset")


def watch_actors(server: Server, count: int, archetype: str, players: int, young: int = 0) -> None:
    side = 3 * math.isqrt(count) + 3
    rows = side // 3
    server.write_map("field", side + 20, "".join(
        f"arch {archetype}\nx {20 + at // rows * 3}\ny {20 + at % rows * 3}\nend\n"
        for at in range(count)))
    server.run(server.crowd(players), f"dm {server.token}\ngoto /field\n")
    server.set_tick(0.001)  # A map's actors wake a few at a time, which would take half a minute.
    server.wait_until(lambda: server.figure("actors") >= count + young)
    server.set_tick(TICK_S)
    with server.measure(per_tick=True):
        server.pass_ticks(20)


def generators(server: Server, count: int) -> None:
    """A tick with generators on one map, each of which has laid its one egg"""
    watch_actors(server, count, "nest", 1, young=count)


def monsters(server: Server, count: int) -> None:
    """A tick with monsters, and a tenth as many players"""
    watch_actors(server, count, "rat", count // 10)


def teleporters(server: Server, count: int) -> None:
    """A tick with teleporters, and a tenth as many players"""
    watch_actors(server, count, "teleporter", count // 10)


def all_type(script: str) -> Callable[[Server, int], None]:
    def case(server: Server, count: int) -> None:
        crowd = server.crowd(count)
        with server.measure():
            server.run(crowd, script)
    return case


def arrive(server: Server, count: int) -> None:
    """Guests who connect at once"""
    with server.measure():
        server.crowd(count)


def leave(server: Server, count: int) -> None:
    """Players who hang up at once"""
    crowd = server.crowd(count)
    with server.measure():
        server.hang_up(crowd)
        server.wait_until(lambda: server.figure("players") == 1)


def log_in(server: Server, count: int) -> None:
    """Characters who all give a password, with three seconds to log in"""
    with server.measure():
        server.run(server.connect(count), "name{0}\nsecret\nsecret\nview off\n")


# Each with its smaller size.
CASES: dict[str, tuple[Callable[[Server, int], None], int]] = {
    "tiles-load": (tiles_load, 200),
    "tiles-swap": (tiles_swap, 200),
    "tiles-reset": (tiles_reset, 200),
    "generators": (generators, 3000),
    "monsters": (monsters, 1000),
    "teleporters": (teleporters, 1000),
    "say": (all_type("say Good morning to you all.\n"), 200),
    "who": (all_type("who\n"), 200),
    "look": (all_type("look\n"), 200),
    "flood": (all_type("help\n" * 20), 200),
    "arrive": (arrive, 200),
    "leave": (leave, 200),
    "log-in": (log_in, 15),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).resolve().parents[2] / "build" / "firebreak"
    parser.add_argument("--firebreak", type=Path, default=default)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}")
    args = parser.parse_args()
    for name in set(args.cases) - CASES.keys():
        parser.error(f"there is no case `{name}`; there are {', '.join(CASES)}")
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print("For generators, monsters and teleporters, the loop's time is that of one tick.")
    print(f"{'case':12} {'size':>6} {'loop ms':>9} {'longest ms':>10} {'overruns':>8}"
          f" {'seconds':>7} {'turned away':>11}")
    for name in args.cases or CASES:
        case, size = CASES[name]
        for count in (size, 10 * size):
            with serve(str(args.firebreak.resolve())) as server:
                case(server, count)
                print(f"{name:12} {count:6} {server.results}", flush=True)


if __name__ == "__main__":
    main()
