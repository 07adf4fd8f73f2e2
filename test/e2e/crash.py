#!/usr/bin/env python3
"""The crash test: kills a busy server again and again, and checks what each restart finds.

Named characters and guests carry uniquely named items between maps that keep swapping out. They
act one at a time, so the world goes through one known series of states. After kill -9:

  - every item must exist exactly once;
  - the items and the named characters must all be as they were in one of those states, except
    that what a guest carried now lies where the guest stood;
  - that state must include everything done before the last committed checkpoint was captured.

Meanwhile hounds chase a fifth player to and fro across a tile edge, and each must exist once too.
That player also opens dungeons and resets them, and the store must keep no part of one.

The maps are of every kind: ordinary, unique, in a reset group, private, and a generated level.

The seed fixes the choices and the delays. Where in the server's work a kill lands is up to the
scheduler, so a failure keeps its folder.
"""

import argparse
import collections
import random
import shutil
import signal
import sys
import tempfile
import threading
import time
from pathlib import Path

from support import program
from support.client import listed_under
from support.server import Server, set_options
from support.stream import Closed
from support.waiting import PATIENCE
from support.world import World, field, thing, way

SETTINGS = ("listen.telnet=127.0.0.1:0", "listen.crossfire=off", "listen.http=off",
            "tick=2ms", "swap.checkpoint=8ms", "swap.timeout=4ms",
            "swap.reset=off")
NAMED, GUESTS = ("Ada", "Bo"), ("first guest", "second guest")

# Each island is two tiles, side by side. There are more islands than players, so some are idle.
TILE_WIDTH = 2
ISLANDS = {"/plain": {}, "/bare": {}, "/unique": {"unique": 1}, "/group": {"reset_group": "isles"},
           "/~Ada/private": {}}
PUBLISHED = [(f"{island}/{side}", x) for island in ISLANDS for side in ("west", "east")
             for x in range(TILE_WIDTH)]
ITEMS = {f"item-{number:02}": PUBLISHED[number % len(PUBLISHED)] for number in range(48)}

# The edge of the first level that is opened serves as one more island.
LEVEL = "/random/pit0000"
SQUARES = PUBLISHED + [(LEVEL, x) for x in range(2 * TILE_WIDTH)]

MOOR, MOOR_WIDTH = ("/moor/west", "/moor/east"), 3
HOUNDS = [f"hound-{number}" for number in range(MOOR_WIDTH)]

# In seconds: a few checkpoints, and about as long as a start-up takes.
LONGEST_FUSE, LONGEST_START = 0.03, 0.015
SHARE_OF_KILLS_AT_START = 0.1


def build_world(folder):
    world = World(folder)
    for path in {path for path, _ in PUBLISHED}:
        link = {"tile_path_2": "east"} if path.endswith("west") else {"tile_path_4": "west"}
        items = [thing("pebble", x, name=item) for item, (on, x) in ITEMS.items() if on == path]
        world.map(path.removeprefix("/~Ada"), field(TILE_WIDTH, 1), *items, **link,
                  **ISLANDS[path.rpartition("/")[0]])
    for folder, archetype in (("floorstyles", "floor"), ("exitstyles/generic", "stairs")):
        world.map(f"/styles/{folder}/plain", [" "], thing(archetype))
    world.map("/pit", field(2, 1), *(way("stairs", x, 0, "/!", msg="wallstyle none")
                                     for x in range(2)))
    hounds = [thing("rat", x, 1, name=name, speed=1) for x, name in enumerate(HOUNDS)]
    world.map(MOOR[0], field(MOOR_WIDTH, 3), *hounds, tile_path_2="east")
    world.map(MOOR[1], field(MOOR_WIDTH, 3), tile_path_4="west")


def count_hounds(folder):
    """Returns how many are away from home, having checked that each is somewhere, once."""
    west, east = (program.run("cat", path, "--state", "state", cwd=folder).stdout for path in MOOR)
    counts = {hound: (west + east).count(f"name {hound}\n") for hound in HOUNDS}
    assert set(counts.values()) == {1}, f"not found exactly once: {counts}"
    return east.count("name hound-")


def check_store(folder):
    """A square of a level whose record is gone would count as orphaned."""
    result = program.run("store", "verify", cwd=folder)
    assert " 0 damaged, 0 set aside earlier, 0 whose map is gone" in result.stdout, result


def goto(square):
    return f"goto {square[0]} {square[1]} 0"


def after_a_crash(state):
    """A state maps each player to a square, and each item to a square or a player."""
    return {name: state[place] if place in GUESTS else place
            for name, place in state.items() if name not in GUESTS}


class Round:
    """One life of the server, from its start to its death."""

    def __init__(self, server, chance):
        self.server = server
        self.chance = chance
        self.clients = {name: server.operator(name) for name in NAMED}
        self.clients |= {name: server.operator() for name in GUESTS}
        self.quarry = server.operator()
        self.state = {}
        self.history = []  # Each state so far, as a crash would leave it.
        self.surely_saved = 0  # An index into the history.
        self.status = {}
        self.dungeons_ended = 0
        self._reached = {}  # By the count of commits: the latest state that was reached before it.

    def take_stock(self):
        """Finds every item and named character, and checks that each item exists once."""
        found = collections.defaultdict(list)
        for name in NAMED:
            path, square = self.clients[name].where().split()
            self.state[name] = (path, int(square.split(",")[0]))
            for item in self.clients[name].inventory():
                found[item].append(name)
        for square in SQUARES:
            lines = self.clients[GUESTS[0]].ask(goto(square), "look")
            for item in listed_under("Underfoot:", lines)[:-1]:
                found[item].append(square)

        wrong = {item: found[item] for item in {*ITEMS, *found} if len(found[item]) != 1}
        assert not wrong, f"not found exactly once: {wrong}"
        self.state |= {item: places[0] for item, places in found.items()}
        self.history.append(dict(self.state))

    def play_until_killed(self):
        for name in GUESTS:
            self.jump(name)
        fuse = threading.Timer(self.chance.uniform(0, LONGEST_FUSE), self.server.process.kill)

        # Counting commits instead of seconds gives a slow machine as real a test as a fast one.
        commits = self.chance.randint(0, 6) + self._note_commits()
        deadline = time.monotonic() + PATIENCE
        while self._note_commits() < commits:
            assert time.monotonic() < deadline, "the server commits nothing"
            self._act()
        fuse.start()
        try:
            while True:
                self._act()
                self._note_commits()
        except (Closed, ConnectionError):
            fuse.join()
        self.server.wait(-signal.SIGKILL)

    def _note_commits(self):
        self.status = self.clients[NAMED[0]].status()
        commits = self.status["checkpoints"]
        self._reached[commits] = len(self.history) - 1
        # The next commit may have been captured already. The one after it cannot have been.
        self.surely_saved = max((index for count, index in self._reached.items()
                                 if count + 2 <= commits), default=0)
        return commits

    def _act(self):
        actions = {self._get: 8, self._drop: 6, self.jump: 5, self._step: 2, self._leave: 1,
                   self._flee: 1, self._delve: 1}
        action, = self.chance.choices(list(actions), list(actions.values()))
        action(self.chance.choice(NAMED + GUESTS))

    def _record(self, changes):
        """Comes before the command is sent, as the kill may fall between it and its answer."""
        self.state |= changes
        self.history.append(after_a_crash(self.state))

    def _items_at(self, place):
        return [item for item in ITEMS if self.state[item] == place]

    def _may_enter(self, name, square):
        """Players keep apart, or one would block another's step, or displace it on logging in.
        A character logs in as no operator, and so would be put out of another's private map."""
        if name == "Bo" and square[0].startswith("/~Ada"):
            return False
        return all(self.state.get(other) != square for other in self.clients)

    def _hand_over(self, name, source, target, command, answer):
        if items := self._items_at(source):
            item = self.chance.choice(items)
            self._record({item: target})
            lines = self.clients[name].ask(f"{command} {item}")
            assert lines == [f"{answer}: {item}."], lines

    def _get(self, name):
        self._hand_over(name, self.state[name], name, "get", "You pick up")

    def _drop(self, name):
        self._hand_over(name, name, self.state[name], "drop", "You drop")

    def _move(self, name, square, command):
        self._record({name: square})
        reached = self.clients[name].go(command)
        assert reached == f"{square[0]} {square[1]},0", f"{command} led to {reached}"

    def jump(self, name):
        square = self.chance.choice([each for each in SQUARES if self._may_enter(name, each)])
        self._move(name, square, goto(square))

    def _step(self, name):
        here = SQUARES.index(self.state[name])
        there = here + self.chance.choice((-1, 1))
        same_island = here // (2 * TILE_WIDTH) == there // (2 * TILE_WIDTH)
        if same_island and self._may_enter(name, SQUARES[there]):
            self._move(name, SQUARES[there], "east" if there > here else "west")

    def _flee(self, _):
        self.quarry.ask(self.chance.choice((goto((MOOR[0], 0)), goto((MOOR[1], MOOR_WIDTH - 1)),
                                            "goto /town")))

    def _delve(self, _):
        level = self.quarry.go(goto(("/pit", 1)), "apply").split()[0]
        assert level.startswith("/random/") and level != LEVEL, level
        self.quarry.ask("create pebble", "drop pebble", "goto /town")
        if self.chance.random() < 0.5:
            self.quarry.ask(f"reset {level}")
            self.dungeons_ended += 1

    def _leave(self, name):
        if name in GUESTS:
            self._record({item: self.state[name] for item in self._items_at(name)})
            self.clients[name].quit()
            self.clients[name] = self.server.operator()
            self.jump(name)


def check_recovery(killed, recovered):
    """Returns how many of the last actions the crash undid."""
    matches = [index for index, state in enumerate(killed.history) if state == recovered]
    assert matches, f"the world never stood like this: {recovered}"
    assert matches[-1] >= killed.surely_saved, (
        f"the world is as after action {matches[-1]}, but {killed.surely_saved} were committed")
    return len(killed.history) - 1 - matches[-1]


class CrashTest:
    def __init__(self, folder, seed):
        self.folder = folder
        self.seed = seed
        self.totals = collections.Counter()
        self._last_killed = None

    def run(self, kills, progress=lambda totals: None):
        """Raises AssertionError at the first thing wrong. Returns counts of what went on."""
        build_world(self.folder / "maps")
        self._live(self._settle_in)
        while self.totals["kills"] < kills:
            self._live(self._die)
            self.totals["kills"] += 1
            progress(self.totals)
        self._live(self._recover)
        return self.totals

    def _live(self, life):
        number = self.totals["kills"]
        backend = program.BACKENDS[number % len(program.BACKENDS)]
        server = Server(self.folder, *set_options(*SETTINGS, f"allocator.backend={backend}"))
        try:
            life(server, random.Random(f"{self.seed}/{number}"))
        finally:
            server.close()

    def _settle_in(self, server, _):
        """Makes the named characters, and takes them to the islands."""
        assert server.operator().go(goto(("/pit", 0)), "apply").startswith(LEVEL)
        for name, square in zip(NAMED, SQUARES[::2 * TILE_WIDTH]):
            server.operator(name).ask(goto(square))

    def _recover(self, server, chance):
        this = Round(server, chance)
        this.take_stock()
        if self._last_killed:
            self.totals["actions undone"] += check_recovery(self._last_killed, this.history[0])
        return this

    def _die(self, server, chance):
        # Recovery writes too, when it lets the guests' things fall, so it is also interrupted.
        if chance.random() < SHARE_OF_KILLS_AT_START:
            time.sleep(chance.uniform(0, LONGEST_START))
            server.kill()
            self.totals["kills at start-up"] += 1
            return
        self._last_killed = this = self._recover(server, chance)
        this.play_until_killed()
        self.totals["hounds found on the other tile"] += count_hounds(self.folder)
        check_store(self.folder)
        self.totals.update({"actions": len(this.history) - 1,
                            "actions known to be committed": this.surely_saved,
                            "dungeons ended": this.dungeons_ended,
                            "swaps": this.status["swaps_timeout"]})


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("firebreak", help="the program to test")
    parser.add_argument("--kills", type=int, default=100, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    arguments = parser.parse_args()
    program.use(arguments.firebreak)

    def show_progress(totals):
        if sys.stderr.isatty():
            print(f"{totals['kills']} of {arguments.kills} kills", end="\r", file=sys.stderr)

    test = CrashTest(Path(tempfile.mkdtemp(prefix="firebreak-crash-")), arguments.seed)
    try:
        totals = test.run(arguments.kills, show_progress)
    except AssertionError as failure:
        print(f"failed after {test.totals['kills']} kills; see {test.folder}\n{failure}")
        return 1
    shutil.rmtree(test.folder)
    print(f"each of {len(ITEMS)} items and {len(HOUNDS)} hounds was found exactly once every time")
    for name, count in sorted(totals.items()):
        print(f"{count:9} {name}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
