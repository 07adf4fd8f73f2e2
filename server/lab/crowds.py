#!/usr/bin/env python3
"""Shows that what a crowd of tiles, actors or players costs the loop is linear, or is spread out.

Each case runs a real server, at one size and at ten times that. It prints the loop thread's CPU
time, the longest tick, and how many ticks overran. `--firebreak` takes any release, for comparison.
"""

import argparse
import contextlib
import math
import re
import resource
import selectors
import signal
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from benchmark import Row, Table, parse_arguments
from support.server import Server, set_options
from support.waiting import eventually
from support.web import Web
from support.world import World, field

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
SETTINGS = set_options("listen={telnet: '127.0.0.1:0', http: '127.0.0.1:0', crossfire: off}",
                       "swap.timeout=off", "limits={connections: 10000, login_timeout: 3s}")


class CrowdServer(Server):
    """A server on a world of its own, whose many connections are all read together."""

    def __init__(self, folder: Path) -> None:
        self.world = World(folder / "maps")
        self.world.write("/archetypes", ARCHETYPES)
        self.world.map("/town", field(50, 50))
        write_tick(folder, TICK_S)
        super().__init__(folder, *SETTINGS)
        self.web = Web(self)
        self.sockets = selectors.DefaultSelector()
        self.turned_away = 0
        self.results: Row = ()

    def callers(self, count: int) -> list[socket.socket]:
        clients = [self.connect().socket for _ in range(count)]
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
        clients = self.callers(count)
        self.run(clients, QUIET_GUEST)
        return clients

    def figure(self, name: str) -> int:
        return int(self.web.json("/status.json")[name])

    def wait_until(self, condition: Callable[[], bool]) -> None:
        eventually(condition, "the server", TICK_S, PATIENCE_S)

    def pass_ticks(self, count: int) -> None:
        goal = self.figure("ticks") + count
        self.wait_until(lambda: self.figure("ticks") >= goal)

    def set_tick(self, seconds: float) -> None:
        reloads = len(self.logged(" reloaded"))
        write_tick(self.folder, seconds)
        self.process.send_signal(signal.SIGHUP)
        self.await_log(" reloaded", reloads + 1)

    def loop_ms(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/schedstat").read_text().split()[0]) / 1e6

    def overruns(self) -> int:
        metrics = self.web.request("/metrics").text
        return int(re.findall(r"\nfirebreak_tick_overruns\w* (\d+)", metrics)[0])

    def longest_tick_ms(self, since: float) -> float:
        """The times of the server's samples are by the monotonic clock."""
        history = self.web.json("/live.json")["history"]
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
        self.results = (cpu, self.longest_tick_ms(began), self.overruns() - overruns, seconds,
                        self.turned_away)


def write_tick(folder: Path, seconds: float) -> None:
    (folder / "firebreak.yaml").write_text(f"tick: {seconds * 1000:.0f}ms\n")


@contextlib.contextmanager
def serve() -> Iterator[CrowdServer]:
    with tempfile.TemporaryDirectory() as folder, \
            contextlib.closing(CrowdServer(Path(folder))) as server, server.sockets:
        server.crowd(1)  # Keeps the town in memory.
        yield server
        server.kill()  # Nothing is worth the time that saving it would take.


def to_each_tile(server: CrowdServer, count: int, command: str) -> None:
    """Many operators share the work, because each swaps or resets only one map a tick."""
    operators = server.crowd(count // RING)
    script = "".join(f"{command} /tile{{0}}-{tile}\n" for tile in range(RING))
    server.run(operators, f"dm {server.token()}\n{script}goto /town\n")


def write_tiles(server: CrowdServer, count: int) -> None:
    for ring, tile in (divmod(number, RING) for number in range(count)):
        server.world.map(f"/tile{ring}-{tile}", field(4, 4), "arch barn\nx 3\nend\n",
                         tile_path_2=f"/tile{ring}-{(tile + 1) % RING}",
                         tile_path_4=f"/tile{ring}-{(tile - 1) % RING}")


def tiles_load(server: CrowdServer, count: int) -> None:
    """Load tiles that each have an object across an edge"""
    write_tiles(server, count)
    with server.measure():
        to_each_tile(server, count, "goto")


def send_tiles_away(server: CrowdServer, count: int, command: str) -> None:
    write_tiles(server, count)
    to_each_tile(server, count, "goto")
    with server.measure():
        to_each_tile(server, count, command)
        server.wait_until(lambda: server.figure("maps_resident") == 1)


def watch_actors(server: CrowdServer, count: int, archetype: str) -> None:
    """A tick with actors on one map, and a tenth as many players. Generators have only one player,
    and each has laid its one egg."""
    players, young = (1, count) if archetype == "nest" else (count // 10, 0)
    side = 3 * math.isqrt(count) + 3
    rows = side // 3
    server.world.map("/field", field(side + 20, side + 20), *(
        f"arch {archetype}\nx {20 + at // rows * 3}\ny {20 + at % rows * 3}\nend\n"
        for at in range(count)))
    server.run(server.crowd(players), f"dm {server.token()}\ngoto /field\n")
    server.set_tick(0.001)  # A map's actors wake a few at a time, which would take half a minute.
    server.wait_until(lambda: server.figure("actors") >= count + young)
    server.set_tick(TICK_S)
    with server.measure(per_tick=True):
        server.pass_ticks(20)


def all_type(server: CrowdServer, count: int, script: str) -> None:
    crowd = server.crowd(count)
    with server.measure():
        server.run(crowd, script)


def arrive(server: CrowdServer, count: int) -> None:
    """Guests who connect at once"""
    with server.measure():
        server.crowd(count)


def leave(server: CrowdServer, count: int) -> None:
    """Players who hang up at once"""
    crowd = server.crowd(count)
    with server.measure():
        server.hang_up(crowd)
        server.wait_until(lambda: server.figure("players") == 1)


def log_in(server: CrowdServer, count: int) -> None:
    """Characters who all give a password, with three seconds to log in"""
    with server.measure():
        server.run(server.callers(count), "name{0}\nsecret\nsecret\nview off\n")


# Each with its smaller size.
CASES: dict[str, tuple[Callable[[CrowdServer, int], None], int]] = {
    "tiles-load": (tiles_load, 200),
    "tiles-swap": (partial(send_tiles_away, command="swap"), 200),
    "tiles-reset": (partial(send_tiles_away, command="reset"), 200),
    "generators": (partial(watch_actors, archetype="nest"), 3000),
    "monsters": (partial(watch_actors, archetype="rat"), 1000),
    "teleporters": (partial(watch_actors, archetype="teleporter"), 1000),
    "say": (partial(all_type, script="say Good morning to you all.\n"), 200),
    "who": (partial(all_type, script="who\n"), 200),
    "look": (partial(all_type, script="look\n"), 200),
    "flood": (partial(all_type, script="help\n" * 20), 200),
    "arrive": (arrive, 200),
    "leave": (leave, 200),
    "log-in": (log_in, 15),
}


def main() -> None:
    args = parse_arguments(argparse.ArgumentParser(description=__doc__), CASES)
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))

    print("For generators, monsters and teleporters, the loop's time is that of one tick.")
    table = Table(("case", "12"), ("size", "6"), ("loop ms", "9.1f"), ("longest ms", "10.1f"),
                  ("overruns", "8"), ("seconds", "7.1f"), ("turned away", "11"))
    for name in args.cases:
        case, size = CASES[name]
        for count in (size, 10 * size):
            with serve() as server:
                case(server, count)
                table.row(name, count, *server.results)


if __name__ == "__main__":
    main()
