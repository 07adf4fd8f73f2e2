"""Updating the maps of a world that has been played in, and the commands that help with it."""

import random
import re
import shutil
import sqlite3
import time
from contextlib import closing

from support.case import Case
from support.program import DEBIAN_WORLD
from support.waiting import eventually
from support.world import World, field, map_text, thing, way

WIRED = {"activate_on_push": 1, "activate_on_release": 1}


class Updating(Case):
    def lines(self, *arguments):
        return self.firebreak("store", *arguments).stdout.splitlines()

    def refusal(self, *arguments, status=1):
        return self.firebreak("store", *arguments, status=status).stderr

    def append(self, path, text="\n"):
        self.world.write(path, self.world.file(path).read_bytes() + text.encode())

    def dump(self):
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store:
            return list(store.iterdump())


class InPlay(Updating):
    def test_a_lever_under_an_apple_takes_its_new_number(self):
        def publish(number):
            self.world.map("/flat", ["@..."], thing("sign", type=93, connected=number, **WIRED),
                           thing("gate", 2, connected=number, **WIRED))
        publish(1)
        self.world.map("/town", field(5, 5), way("stairs", 0, 0, "/flat", unique=1))
        ann = self.serve("game.gates=signal").operator("Ann")
        ann.ask("apply", "create apple", "drop apple")
        publish(2)
        ann.ask("reset", "apply sign")
        self.assertEqual(ann.underfoot(), ["apple", "sign", "floor"])
        eventually(lambda: ann.go("east") == "/~Ann/flat 3,0", "the gate to open")

    def test_a_door_on_a_unique_floor_stays_open_once_its_key_is_spent(self):
        self.world.map("/hall", ["___"], thing("key"), thing("locked_door", 1))
        ann = self.serve().operator("Ann")
        self.assertEqual(ann.go("goto /hall 0 0", "get key", "east", "east", "east"), "/hall 2,0")
        self.append("/hall")
        ann.ask("reset")
        self.assertEqual(ann.picture(), ["__@"])

    def test_treasure_on_a_unique_floor_is_rolled_once(self):
        self.world.write("/treasures", "treasure hoard\narch pebble\nend\n")
        for x in 0, 1, 0:
            self.world.map("/hall", ["__"], thing("sack", x, type=4, hp=1, auto_apply=1,
                                                  randomitems="hoard"))
            server = self.serve()
            ann = server.operator("Ann")
            ann.ask("goto /hall 0 0", "reset", "get all", "east", "get all", "goto /town")
            self.assertEqual(ann.inventory(), ["pebble"])
            server.stop()

    def test_kills_between_edits_lose_and_double_nothing(self):
        dice = random.Random(1)
        plans = ["___", "__.", ".._", "...", "_", "#_#", "."]
        self.world.map("/hall", ["___"], thing("book", 2, unique=1))
        server = self.serve()
        server.operator("Ann").ask("goto /hall 2 0", "get book", "create apple", "drop apple",
                                   "west", "create pebble", "drop pebble", "goto /town")
        server.stop()
        for _ in range(12):
            plan = dice.choice(plans)
            self.world.map("/hall", [plan], thing("book", dice.randrange(len(plan)), unique=1))
            server = self.serve()
            server.operator().send(dice.choice(["goto /hall\r\n", "goto /hall\r\nreset\r\n"]))
            time.sleep(dice.random() * 0.06)
            server.kill()
            found = self.stored("/hall") + "\n".join(self.lines("aside"))
            self.assertEqual([found.count(name) for name in ("apple", "pebble", "book")], [1, 1, 0])


class OnDebiansMaps(Updating):
    def enter(self, path, x, y):
        for name in "archetypes", "treasures":
            self.world.write(name, (DEBIAN_WORLD / name).read_bytes())
        self.world.write("/town", "arch map\nwidth 1\nheight 1\nend\n")
        self.world.write(path, (DEBIAN_WORLD / "maps" / path[1:]).read_bytes())
        operator = self.serve("game.monsters=off").operator("Ann")
        self.assertEqual(operator.go(f"goto {path} {x} {y}"), f"{path} {x},{y}")
        return operator

    def test_a_sword_stays_in_its_desk(self):
        path = "/mlab/citydeclouds/cdcbigstore/cdcbigstore2f"
        ann = self.enter(path, 2, 8)
        ann.ask("create sword", "put sword in desk")
        self.append(path)
        ann.ask("goto /town", f"swap {path}", f"goto {path} 2 8", "reset")
        self.assertEqual(ann.inventory(), [])
        ann.ask("get sword from desk")
        self.assertEqual(ann.inventory(), ["long sword"])

    def test_a_key_that_was_taken_stays_taken(self):
        path = "/brest/pshops/pshopsinc"
        ann = self.enter(path, 1, 1)
        ann.ask("get all")
        taken = ann.inventory()
        self.assertTrue(taken)
        self.append(path)
        ann.ask("goto /town", f"swap {path}", f"goto {path} 1 1", "get all")
        self.assertEqual(ann.inventory(), taken)


class Commands(Updating):
    """Ann has left an apple in her home, where she is. Bob has left a sack on the guild's shelf."""

    HOME = map_text(["@.~"], thing("book"), name="Home")

    def setUp(self):
        super().setUp()
        self.world.write("/houses/home", self.HOME)
        self.world.map("/guild", ["._"])
        self.world.map("/town", field(5, 5), way("stairs", 0, 0, "/houses/home", unique=1))
        server = self.serve()
        server.operator("Ann").ask("apply", "get book", "east", "create apple", "drop apple")
        server.operator("Bob").ask("goto /guild 1 0", "create sack", "create coin 3",
                                   "put coin in sack", "drop sack", "goto /town 1 1")
        server.stop()

    def new_world(self):
        world = World(self.folder / "new")
        shutil.copytree(self.world.folder, world.folder, dirs_exist_ok=True)
        return world

    def rename_home(self, world, to, text=HOME):
        world.file("/houses/home").unlink()
        world.write(to, text)

    def test_a_plan_names_what_would_happen_and_changes_nothing(self):
        new = self.new_world()
        self.assertEqual(self.lines("plan", "--world", "new"), [
            "played maps: 0 edited, 0 gone, 0 that do not load; things: 0 would move, "
            "0 would be set aside, 0 would return"])
        new.map("/guild", [".."])
        new.write("/houses/home", map_text(["@#"], thing("book")))
        new.write("/archetypes", new.file("/archetypes").read_text().replace("t book", "t tome"))
        before = self.dump()
        self.assertEqual(self.lines("plan", "--world", "new"), [
            "/guild 1,0: sack (3 coins): would be set aside",
            "/guild: its file has changed",
            "/~Ann/houses/home (Ann's) 1,0: apple: would move to 0,0",
            "/~Ann/houses/home (Ann's): its file has changed",
            "Ann carries an object of the unknown archetype `book`; it is kept, but does nothing",
            "played maps: 2 edited, 0 gone, 0 that do not load; things: 1 would move, "
            "1 would be set aside, 0 would return"])
        self.assertEqual(self.dump(), before)

        new.write("/guild", "arch map\n")
        self.assertRegex(self.lines("plan", "--world", "new")[0], "^/guild: .* new/guild:1: ")

    def test_a_plan_names_what_would_fall_out_of_a_container(self):
        self.world.map("/guild", ["._"], thing("sack", no_pick=1))
        server = self.serve()
        server.operator().ask("goto /guild 0 0", "create apple", "put apple in sack")
        server.stop()
        self.world.map("/guild", ["._"])
        self.assertEqual(self.lines("plan")[0],
                         "/guild 0,0: apple: would fall out of its container at 0,0")

    def test_a_plan_suggests_renames(self):
        for to, text in (("/houses/flat", self.HOME), ("/town2/home", self.HOME + "\n"),
                         ("/flat", self.HOME.replace("Home", "Flat"))):
            with self.subTest(to=to):
                new = self.new_world()
                self.rename_home(new, to, text)
                new.map("/houses/hole", ["~~"])
                lines = self.lines("plan", "--world", "new")
                self.assertIn("/~Ann/houses/home (Ann's): the map is gone", lines)
                self.assertIn("/~Ann/houses/home (Ann's): Ann is on it, and would begin at the "
                              "start", lines)
                self.assertEqual(lines[-2], "/houses/home seems to be renamed; if so, run: "
                                            f"firebreak store move /houses/home {to}")
                shutil.rmtree(new.folder)

    def test_a_move_takes_private_copies_and_characters_along(self):
        self.rename_home(self.world, "/homes/home", self.HOME + thing("pebble", 1))
        self.assertEqual(self.lines("move", "/houses", "homes/"), [
            "moved from /houses to homes/: maps 0, private copies 1, characters 1"])
        self.assertIn(" 0 damaged, 0 set aside earlier, 0 whose", self.lines("verify")[0])
        ann = self.serve().player("Ann")
        self.assertEqual((ann.where(), ann.underfoot()),
                         ("/~Ann/homes/home 1,0", ["apple", "pebble", "floor"]))
        ann.ask("west")
        self.assertEqual((ann.inventory(), ann.underfoot()), (["book"], ["floor"]))

    def test_a_move_keeps_what_was_left_under_the_new_name_meanwhile(self):
        self.rename_home(self.world, "/flat")
        self.world.map("/town", field(5, 5), way("stairs", 0, 0, "/flat", unique=1))
        server = self.serve()
        server.operator("Ann").ask("goto /town 0 0", "apply", "east", "create pebble",
                                   "drop pebble")
        self.assertIn("stop it first", self.refusal("move", "/houses/home", "/flat"))
        server.stop()
        self.lines("move", "/houses/home", "/flat")
        self.assertEqual(self.serve().player("Ann").underfoot(), ["pebble", "apple", "floor"])

    def test_a_move_merges_what_was_done_under_both_names(self):
        den = map_text(["___."], thing("sack", no_pick=1), thing("coin", 1, nrof=10),
                       thing("sack", 2, name="bag"), thing("book", 2, unique=1))
        for path, commands in (
                ("/old", ("put apple in sack", "east", "get 3 coins", "east", "put pebble in bag")),
                ("/new", ("put pebble in sack", "east", "get 4 coins", "east", "get all", "east",
                          "drop apple"))):
            self.world.file("/old").unlink(missing_ok=True)
            self.world.write(path, den)
            server = self.serve()
            server.operator("Cy").ask(f"goto {path} 0 0", "create apple", "create pebble",
                                      *commands)
            server.stop()
        self.lines("move", "/old", "/new")
        self.assertIn(" 0 damaged, 0 set aside earlier, 0 whose", self.lines("verify")[0])
        self.assertEqual(
            re.sub(r"arch (floor|shelf)\|(x .\|)?end\|", "",
                   self.stored("/new").partition("end\n")[2].replace("\n", "|")),
            "arch sack|no_pick 1|arch apple|end|arch pebble|end|end|arch coin|nrof 3|x 1|end|"
            "arch pebble|x 2|end|arch apple|x 3|end|")

    def test_a_move_of_a_folder_leaves_a_map_that_was_deleted(self):
        self.world.write("/new/guild", self.world.file("/guild").read_text())
        self.assertEqual(self.lines("move", "/", "/new"), [
            "moved from / to /new: maps 1, private copies 0, characters 0"])

    def test_a_move_that_makes_no_sense_changes_nothing(self):
        before = self.dump()
        for old, new, cause in (("/guild", "/nowhere", "the world has no map /nowhere"),
                                ("/nowhere", "/guild", "the store has nothing of /nowhere"),
                                ("/guild", "guild", "are the same"),
                                ("/guild", "x" * 600, "longer than 511")):
            self.assertIn(cause, self.refusal("move", old, new))
        self.assertEqual(self.dump(), before)
        self.refusal("move", "/guild", "/town", "--state", "other")
        self.assertFalse((self.folder / "other").exists())

    def test_what_is_set_aside_is_listed_and_given_once(self):
        self.assertEqual(self.lines("aside"), ["things set aside: 0"])
        self.world.map("/guild", [".."])
        self.world.file("/houses/home").unlink()
        listing = ["/guild 1,0: sack (3 coins)", "/~Ann/houses/home (Ann's) 1,0: apple",
                   "things set aside: 2"]
        self.assertEqual(self.lines("aside"), listing)
        server = self.serve()
        server.operator().ask("goto /guild", "reset")
        server.await_log("warning /guild: .* 1 set aside")
        self.assertEqual(self.lines("aside"), listing)
        self.assertIn("stop it first", self.refusal("give", "Bob", "/guild"))
        server.stop()

        self.assertIn("no character `Cy`", self.refusal("give", "Cy", "/guild"))
        self.assertIn("from that square of /guild", self.refusal("give", "Bob", "/guild", "0,0"))
        self.assertIn("such as 3,4", self.refusal("give", "Bob", "/guild", "1", status=2))
        self.assertEqual(self.lines("give", "bob", "/guild", "1,0"),
                         [listing[0], "things given to bob: 1"])
        self.lines("give", "Ann", "/~Ann/houses/home")
        self.assertIn("no item is set aside", self.refusal("give", "Bob", "/guild"))

        self.world.map("/guild", ["._"])
        self.world.write("/houses/home", self.HOME)
        self.assertEqual(re.findall("sack|apple|book", self.stored("/guild")
                                    + self.stored("/~Ann/houses/home")), [])
        server = self.serve()
        self.assertEqual(server.player("Ann").inventory(), ["apple", "book"])
        self.assertEqual(server.player("Bob").ask("examine sack")[1:], ["  3 coins"])
