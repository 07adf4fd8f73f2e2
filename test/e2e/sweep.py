#!/usr/bin/env python3
"""The sweep: plays on every one of Debian's maps, on the real server and at every front end.

On each map, players at the console, on telnet, and on Crossfire's protocol by TCP and by /ws walk,
apply, speak, take and drop at random. Then every altar is paid and every lever is pulled.

  - Every command must be answered, and all output must be well formed.
  - What a client shows must be what an operator's `dump` says is there.
  - An altar that takes a payment must do something for it.
  - At the end the store must have as many of each item as the maps' files, but for what a rule
    explains.

Ticks are short while players walk. For the comparisons a `reload` makes them long, so that the
world stands still. The seed fixes the commands, but not the server's dice or its timing.
"""

import argparse
import collections
import contextlib
import gc
import os
import random
import re
import shutil
import sqlite3
import sys
import tempfile
import traceback
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from support import program
from support.client import SAVING_NOTICE, Console
from support.fronts import TerminalFront, open_fronts
from support.objects import by_square, in_sight, read_archetypes, read_objects
from support.program import DEBIAN_WORLD
from support.server import Server
from support.waiting import eventually

MAPS_PER_SERVER = 100
DIRECTIONS = ("n", "ne", "e", "se", "s", "sw", "w", "nw")

# Crossfire's numbers for the types of object.
ALTARS, LEVERS, PITS = (18, 31), (27, 93), (94, 95)
MONEY, TELEPORTER, CREATOR, TRIGGER_MARKER, SHOP_FLOOR, GATE, SIGN = 36, 41, 42, 52, 68, 91, 98
RECEIVERS = (26, GATE, 94, TELEPORTER, CREATOR)

# A bare map, where players wait.
AWAY = "/styles/floorstyles/dirt"

CONFIG = f"""\
listen: {{telnet: '127.0.0.1:0', crossfire: '127.0.0.1:0', http: '127.0.0.1:0'}}
world: {{path: {DEBIAN_WORLD}/maps, archetypes: archetypes, start: {{map: {AWAY}}}}}
swap: {{timeout: 1s, reset: off}}
tick: %s
"""

# A player's credit for commands is full again after this many ticks, and then pays for this many
# squares to be inspected.
TICKS_TO_REST, SQUARES_PER_INSPECTOR = 8, 16


def list_maps():
    def is_map(file):
        with file.open("rb") as opened:
            return opened.readline() == b"arch map\n"

    folder = DEBIAN_WORLD / "maps"
    return sorted(f"/{file.relative_to(folder)}" for file in folder.rglob("*")
                  if file.is_file() and is_map(file))


class Map:
    """A map as its file has it, and what has been heard on it."""

    def __init__(self, path, archetypes):
        self.path = path
        text = (DEBIAN_WORLD / f"maps{path}").read_text("latin-1")
        self.header, *objects = read_objects(text, archetypes)
        self.squares = by_square(objects)
        self.heard, self.offered = [], collections.Counter()

        # Most objects are bare floors and walls, and are not worth a closer look.
        self.things = [each for each in objects if each.text("type") not in (None, "67")
                       or each.text("weight") or each.text("msg")]
        self.talkers = [each for each in self.things if "@match " in (each.text("msg") or "")]
        self.words = [word for each in self.talkers
                      for word in re.findall(r"@\w+ ([a-z]+)", each.text("msg"))]
        self.groups = collections.defaultdict(list)
        for each in self.things:
            self.groups[each.number("connected")].append(each)
        self.groups.pop(0, None)

    def goto(self, square):
        """The operator's command."""
        return "goto %s %d %d" % (self.path, *square)

    def of_types(self, types):
        return [each for each in self.things if each.number("type") in types]

    def some_gates_of(self, sender):
        """Their squares."""
        return sorted({each.square for each in self.groups.get(sender.number("connected"), [])
                       if each.number("type") == GATE})[:SQUARES_PER_INSPECTOR // 2]

    def contains(self, square):
        return (0 <= square[0] < self.header.number("width")
                and 0 <= square[1] < self.header.number("height"))


def offering_for(altar):
    """The keys of an archetype that pays the altar, and how many pieces it takes."""
    if altar.text("slaying") == "money":
        return f"type {MONEY}\nvalue {max(altar.number('food'), 1)}\n", 1
    return f"slaying {altar.text('slaying')}\n", max(altar.number("food"), 1)


class Sweep:
    """One server's share of the maps. `totals` counts what was done, and `failures` is by map."""

    def __init__(self, folder, paths, seed):
        self.folder, self.seed = folder, seed
        self.totals, self.failures = collections.Counter(), {}
        published = (DEBIAN_WORLD / "archetypes").read_text("latin-1")
        self.archetypes = read_archetypes(published)
        self.maps = [Map(path, self.archetypes) for path in paths]

        # Many altars ask for a quest's one item, so the world gets an archetype for each request.
        wanted = {offering_for(altar)[0] for each in self.maps for altar in each.of_types(ALTARS)}
        self.offerings = {keys: f"offering_{at}" for at, keys in enumerate(sorted(wanted))}
        added = "".join(f"Object {name}\nweight 1\nnrof 1\nface coppercoin.111\n{keys}end\n"
                        for keys, name in self.offerings.items())
        self.archetypes |= read_archetypes(added)
        self._write_assets(published + added)

    def _write_assets(self, archetypes):
        (self.folder / "archetypes").write_text(archetypes, "latin-1")
        for name in ("animations", "artifacts", "crossfire.0", "treasures"):
            shutil.copy(DEBIAN_WORLD / name, self.folder)
        self._set_tick("1ms")

    def run(self):
        console = Console()
        self.server = Server(self.folder, console=console.far_end)
        with contextlib.closing(self.server), console.socket:
            console.far_end.close()
            self.fronts = open_fronts(self.server, console)
            self.inspectors = []
            self.keeper = self._inspector(0)
            self.thawed_at = 0
            for each in self.maps:
                self._attempt(each, self._visit)
            self.server.stop()
        for each in self.maps:
            self._attempt(each, self._check_store)
        errors = self.server.logged(r"\berror\b.*")
        assert all(re.search(f"cannot load|No such file|{SAVING_NOTICE}", error[0])
                   for error in errors), errors

    def _attempt(self, place, action):
        try:
            action(place)
        except Exception:
            self.failures.setdefault(place.path, traceback.format_exc())
            if self.server.process.poll() is not None and not self.server.is_ended():
                self.server.wait()

    def _inspector(self, number):
        while len(self.inspectors) <= number:
            self.inspectors.append(TerminalFront(self.server.operator()))
            self.inspectors[-1].ask("ghost on")
        return self.inspectors[number]

    # Stopping the world.

    def _set_tick(self, length):
        file = self.folder / "firebreak.yaml"
        file.unlink(missing_ok=True)  # Some file systems flush a file that was truncated.
        file.write_text(CONFIG % length)

    def _ticks(self, *commands):
        """Runs the commands, and then returns the server's count of ticks."""
        answer = "\n".join(self.keeper.ask(*commands, "status json"))
        return int(re.search(r'"ticks": ?(\d+)', answer)[1])

    def _await_ticks(self, count):
        """Since the world last stood still."""
        eventually(lambda: self._ticks() >= self.thawed_at + count, f"{count} ticks", 0.002)

    @contextlib.contextmanager
    def _frozen(self):
        self._await_ticks(TICKS_TO_REST)
        self._set_tick("60s")
        self.keeper.ask("reload")
        try:
            yield
        finally:
            self._set_tick("1ms")
            self.thawed_at = self._ticks("reload")

    def _dump(self, place, squares):
        """The text of each square."""
        dumps = []
        for at in range(0, len(squares), SQUARES_PER_INSPECTOR):
            commands = [line for square in squares[at:at + SQUARES_PER_INSPECTOR]
                        for line in (place.goto(square), "where", "dump")]
            lines = self._inspector(at // SQUARES_PER_INSPECTOR).ask(*commands, f"goto {AWAY}")
            dumps += re.split(r"(?m)^You are at .*\n?", "\n".join(lines + [""]))[1:]
            assert sum(line.startswith(f"You are at {place.path} ")
                       for line in lines) == len(commands) // 3, lines
        return ["".join(re.findall(r"(?ms)^arch .*?^end\n", dump)) for dump in dumps]

    def _objects(self, dump):
        return read_objects(dump, self.archetypes)

    # Playing.

    def _visit(self, place):
        dice = random.Random(f"{self.seed} {place.path}")
        try:
            self.keeper.ask(f"goto {place.path}", f"goto {AWAY}")
            for front in self.fronts.values():
                self._wander(place, front, dice)
            with self._frozen():
                self._handle_things(place, dice)
            for front in self.fronts.values():
                front.ask(f"goto {AWAY}")
            self._work_mechanisms(place)
        finally:
            for front in [*self.fronts.values(), *self.inspectors]:
                place.heard += [line for line in front.heard if line.startswith("You ")]
                front.heard.clear()

    def _pick_square(self, place, dice, things):
        if things and dice.random() < 0.9:
            return dice.choice(things).square
        return (dice.randrange(place.header.number("width")),
                dice.randrange(place.header.number("height")))

    def _wander(self, place, front, dice):
        things = place.talkers if dice.random() < 0.3 else place.things
        square = self._pick_square(place, dice, things)
        front.ask(place.goto(square), f"say {dice.choice(place.words + ['hello'])}",
                  dice.choice(("apply", "examine", "open", "look")))
        for _ in range(2):
            front.walk(dice.choice(DIRECTIONS), dice.randint(1, 2))
        front.ask("apply", "close")

    def _handle_things(self, place, dice):
        """Each player takes from one square and drops on another, with the others in view."""
        x, y = self._pick_square(place, dice, [each for each in place.things if each.is_item
                                               or each.contents] or place.things)
        near = [square for dx in range(-2, 3) for dy in range(-2, 3)
                if place.contains(square := (x + dx, y + dy))]
        self._dump(place, [(x, y)])  # It fails if the map cannot be entered.
        for front in self.fronts.values():
            self._compare(place, front, dice.choice(near))
        self._talk(place, dice)
        for front in self.fronts.values():
            source, target = dice.choice([(x, y), dice.choice(near)]), dice.choice(near)
            answer = front.ask(place.goto(source), "open",
                               dice.choice(("get all", "get all", "get 1", "get")), "close",
                               place.goto(target))
            self.totals["things taken"] += sum(line.startswith("You pick up") for line in answer)
            try:
                self._compare(place, front, source)
            finally:
                front.ask(place.goto(target), "drop all")
            assert "You carry nothing." in front.ask("inventory")

    def _talk(self, place, dice):
        """Whoever has an answer for anything must give one."""
        talkers = [each for each in place.talkers if _answers_anything(each)]
        square = dice.choice(talkers).square if talkers else None
        if square and any(map(_answers_anything, self._objects(self._dump(place, [square])[0]))):
            front = dice.choice(list(self.fronts.values()))
            answer = front.ask(place.goto(square), "say xyzzy")
            assert any(" says: " in line for line in answer), answer
            self.totals["answers heard"] += 1

    def _compare(self, place, front, square):
        """Holds what the player is shown, underfoot and on one more square, against the server."""
        path, here = front.where()
        if path != place.path:
            return

        # An inspector who leaves a button may set something off, so the squares are read twice.
        dumps = self._dump(place, [here, square])
        front.look()
        if front.where() != (path, here) or self._dump(place, [here, square]) != dumps:
            return

        # For a tail, `dump` gives the head, which may look different.
        underfoot, other = (self._objects(dump) for dump in dumps)
        if all(each.square == here for each in underfoot):
            front.check_underfoot(in_sight(underfoot))
            self.totals["squares compared"] += 1
        if all(each.square == square for each in other):
            self.totals["squares compared"] += front.check_square(
                square[0] - here[0], square[1] - here[1], in_sight(other))

    def _work_mechanisms(self, place):
        payer = self.fronts["telnet"]
        payer.ask("view off")
        try:
            requests = {(altar.square, *offering_for(altar)) for altar in place.of_types(ALTARS)}
            for square, keys, pieces in sorted(requests):
                self._pay(place, payer, square, self.offerings[keys], pieces)
            for square, archetype in sorted({(each.square, each.archetype)
                                             for each in place.of_types(LEVERS)}):
                with self._frozen():
                    self._pull(place, payer, square, archetype)
        finally:
            payer.ask(f"goto {AWAY}", "view on")

    def _count_objects(self, place):
        answer = "\n".join(self.keeper.ask(f"mapinfo {place.path}"))
        assert (found := re.search(r"objects +(\d+),", answer)), answer
        return int(found[1])

    def _pull(self, place, payer, square, archetype):
        payer.ask(place.goto(square))
        levers = [each for each in in_sight(self._objects(self._dump(place, [square])[0]))
                  if each.archetype == archetype]
        if not levers or levers[0].number("type") not in LEVERS or payer.where()[1] != square:
            self.totals["levers that are hidden or have been moved"] += 1
            return
        lever = levers[0]
        gates = place.some_gates_of(lever)
        before = self._dump(place, gates)
        answer = payer.ask(f"apply {archetype}")
        assert any(re.match("You pull the|The .* yet to spring", line) for line in answer), answer
        self.totals["levers pulled"] += 1
        if not lever.number("value") and not lever.number("ticks_left") and any(
                _opens_on_push(each, lever) for dump in before for each in self._objects(dump)):
            assert self._dump(place, gates) != before, f"the lever at {square} moved no gate"
            self.totals["gates seen to open"] += 1

    def _observe(self, place, payer, squares, offering):
        """The first square's altars, its pieces of `offering`, and what a payment may change."""
        piles = [self._objects(dump) for dump in self._dump(place, squares)]
        altars = [each for each in piles[0] if each.number("type") in ALTARS]
        rest = [[(each.archetype, each.keys) for each in pile
                 if each not in altars and each.archetype != offering] for pile in piles]
        offerings = [each for each in piles[0] if each.archetype == offering]
        pieces = sum(each.pieces for each in offerings)
        return altars, pieces, (rest, self._count_objects(place) - len(offerings), payer.where())

    def _pay(self, place, payer, square, offering, pieces):
        sprung = []
        with self._frozen():
            payer.ask(place.goto(square))
            altars, _, _ = self._observe(place, payer, [square], offering)
            members = [member for each in altars
                       for member in place.groups.get(each.number("connected"), [])]
            watched = [square, *sorted({part for each in members if each.number("type") in RECEIVERS
                                        for part in each.footprint
                                        if part != square and place.contains(part)})]
            altars, lying, before = self._observe(place, payer, watched, offering)
            if payer.where() != (place.path, square):
                return
            answer = payer.ask(f"create {offering} {pieces}", "drop all")
            place.offered[offering] += pieces
            paid, left, after = self._observe(place, payer, watched, offering)

            is_taken = [each.keys for each in paid] != [each.keys for each in altars]
            self.totals["payments taken" if is_taken else "payments refused"] += 1
            if not is_taken:
                self._check_refusal(place, altars, offering, answer, lying + pieces - left)
                return
            if after != before or any(_acts_unseen(each, square, answer) for each in members):
                return
            complaint = f"the altar at {square} took {pieces} of {offering} for nothing: {answer}"
            sprung = [each.number("ticks_left") for each in paid if each.number("ticks_left")]
            assert sprung, complaint

        # A trigger altar has yet to send its release. The player could be on a teleporter by then.
        if sprung and not any(each.number("type") == TELEPORTER for each in members):
            self._await_ticks(max(sprung) + TICKS_TO_REST)
            with self._frozen():
                assert self._observe(place, payer, watched, offering)[2] != before, complaint

    def _check_refusal(self, place, altars, offering, answer, missing):
        pile = place.squares[altars[0].square] if altars else []
        assert not missing or any(each.number("type") in PITS for each in pile), (
            f"{missing} of {offering} went, and no altar stirred: {answer}")
        asking = [each for each in altars if "walk" in (each.text("move_on") or "")
                  and each.text("slaying")
                  and self.offerings.get(offering_for(each)[0]) == offering]
        assert missing or not asking or any("is not taken: " in line for line in answer), answer

        # Only the simplest toll is judged: an unused altar, and a shut gate that its push opens.
        for altar in asking:
            if len(altars) > 1 or altar.number("value") or altar.number("ticks_left") or missing:
                continue
            gates = place.some_gates_of(altar)
            assert not any(_opens_on_push(each, altar) for dump in self._dump(place, gates)
                           for each in self._objects(dump)), f"a toll was refused: {answer}"

    # The ledger.

    def _stored_squares(self, path):
        with contextlib.closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store:
            def fill_in(text):
                return re.sub(rb"(?s)\0(.{8})", lambda reference: fill_in(store.execute(
                    "SELECT objects FROM pieces WHERE piece = ?",
                    [int.from_bytes(reference[1], "big", signed=True)]).fetchone()[0]), text)

            return {(x, y): self._objects(fill_in(text).decode("latin-1")) for x, y, text in
                    store.execute("SELECT x, y, objects FROM squares WHERE map = ?", [path])}

    def _check_store(self, place):
        stored = self._stored_squares(place.path)
        is_tiled = any(key.startswith("tile_path") for key in place.header.keys)

        def everything(piles):
            """Leaves out what creatures carry on a tiled map, since they may walk off it."""
            return [each for outermost in piles
                    for each in ([outermost] if is_tiled and outermost.number("alive")
                                 else outermost.tree())]

        def count(things):
            pieces = collections.Counter()
            for each in things:
                pieces[each.archetype] += each.pieces * each.is_item
            return pieces

        before = everything(each for square in stored for each in place.squares[square])
        after = everything(each for pile in stored.values() for each in pile)
        bred = everything(each for each in after if each.text("spawned_by"))
        due, heard = count(before) + place.offered, "\n".join(place.heard)
        for archetype, pieces in (count(after) - count(bred) - due).items():
            assert self._may_appear(place, archetype, before, after, heard), (
                f"{pieces} of {archetype} came from nowhere")
        for archetype, pieces in (due - count(after)).items():
            assert self._may_vanish(place, archetype, before, heard), (
                f"{pieces} of {archetype} vanished")
        self.totals["items accounted for"] += sum(each.is_item for each in after)

    def _may_appear(self, place, archetype, before, after, heard):
        """It is treasure that has been rolled, or what a creator makes."""
        def unrolled(things):
            return collections.Counter(
                each.archetype for each in things if each.text("randomitems") not in (None, "none")
                and (each.number("auto_apply") or each.number("type") != SHOP_FLOOR))

        products = [each for creator in place.of_types([CREATOR])
                    for model in creator.contents or self._made_from(creator.text("other_arch"))
                    for each in model.tree()]
        return (unrolled(before) - unrolled(after) or "and kill it." in heard or unrolled(products)
                or any(each.archetype == archetype for each in products))

    def _made_from(self, archetype):
        return self._objects(f"arch {archetype}\nend\n")

    def _may_vanish(self, place, archetype, before, heard):
        """An altar asks for it, a checker has taken it, or it only marked a place for treasure."""
        things = [each for each in before if each.archetype == archetype]
        names = {name for each in things + self._made_from(archetype)
                 for name in (each.archetype, each.name, each.text("slaying"),
                              each.number("type") == MONEY and "money")}
        return (any(f"You give up the {name}." in heard for name in names)
                or any(each.number("auto_apply") for each in things)
                or any(altar.text("slaying") in names for altar in place.of_types(ALTARS)))


def _answers_anything(thing):
    return thing.number("alive") and re.match(r"@match \*\n[^@]", thing.text("msg") or "")


def _opens_on_push(gate, sender):
    return (gate.number("type") == GATE and gate.number("connected") == sender.number("connected")
            and gate.number("activate_on_push") and gate.text("move_block") == "all"
            and not gate.number("maxsp") and not float(gate.text("speed") or 0))


def _acts_unseen(member, square, answer):
    """Whether a member of an altar's group does something that no dump shows."""
    kind = member.number("type")
    if kind == SIGN:
        return (member.text("msg") or "").split("\n")[0] in map(str.strip, answer)
    return kind == TRIGGER_MARKER and member.square == square


def sweep_in_own_folder(firebreak, paths, seed):
    program.use(firebreak)
    gc.collect()
    gc.disable()  # It would search the objects of a hundred maps again and again, and free none.
    with tempfile.TemporaryDirectory(prefix="firebreak-sweep-") as folder:
        sweep = Sweep(Path(folder), paths, seed)
        try:
            sweep.run()
        except AssertionError:
            sweep.failures[f"the server for {paths[0]} and on"] = traceback.format_exc()
    return sweep.totals, sweep.failures


def main():
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("firebreak", help="the program to test")
    parser.add_argument("prefixes", nargs="*", metavar="prefix",
                        help="play only the maps whose paths begin with one of these")
    parser.add_argument("--sample", type=int, help="play only this many maps, chosen by the seed")
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("-j", "--jobs", type=int, default=2 * len(os.sched_getaffinity(0)),
                        help="how many servers run at once (default: %(default)s)")
    arguments = parser.parse_intermixed_args()
    paths = [path for path in list_maps() if path.startswith(tuple(arguments.prefixes or [""]))]
    if not paths:
        parser.error("no map has such a path")
    if arguments.sample:
        paths = random.Random(arguments.seed).sample(paths, min(arguments.sample, len(paths)))

    # Maps that are slow to play lie together, so each server's are drawn from all over.
    servers = max(len(paths) // MAPS_PER_SERVER, min(arguments.jobs, len(paths)))
    totals, failures = collections.Counter(), {}
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for result in [pool.submit(sweep_in_own_folder, arguments.firebreak, paths[at::servers],
                                   arguments.seed) for at in range(servers)]:
            counts, found = result.result()
            totals.update(counts)
            failures |= found
            for path, trace in found.items():
                print(f"FAIL {path}\n{trace}", flush=True)
    for name, count in sorted(totals.items()):
        print(f"{count:9} {name}")
    print(f"{len(set(paths) - failures.keys())} passed, {len(failures)} failed")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
