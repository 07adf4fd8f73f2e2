"""Random dungeons, as players meet them. The generator has unit tests of its own."""

import re
import sqlite3
import subprocess
from contextlib import closing

from support.case import Case
from support.client import CLOSED
from support.graphical import GraphicalClient
from support.program import DEBIAN_WORLD
from support.waiting import eventually
from support.world import thing, way

LEVEL = r"/random/town\d{4} \d+,\d+"


class Dungeons(Case):
    def setUp(self):
        super().setUp()
        for folder, archetype in (("floorstyles", "floor"), ("wallstyles", "wall"),
                                  ("exitstyles/generic", "stairs")):
            self.world.map(f"/styles/{folder}/plain", [" "], thing(archetype))
        self.dig("dungeon_depth 2")

    def dig(self, *parameters):
        self.world.map("/town", ["%@"], way("stairs", 1, 0, "/!", msg="\n".join(parameters)))

    def go_on(self, operator):
        """Takes the level's other exit, which is its furthest square. Returns both places."""
        for row, line in enumerate(operator.ask("look")[1:18]):
            for column in (found.start() // 2 for found in re.finditer("<", line[:50])):
                path, x, y = re.split("[ ,]", operator.where())
                square = operator.go(f"goto {path} {int(x) + column - 12} {int(y) + row - 8}")
                return square, operator.go("apply")
        self.fail("no way on is in sight")

    def dig_in_the_open(self, *parameters):
        """A level so small and bare that its way on is in sight."""
        self.dig("xsize 10", "ysize 10", "wallstyle none", *parameters)

    def test_everyone_shares_the_level_and_arrives_on_the_way_back(self):
        server = self.serve()
        first = server.player()
        self.assertEqual(first.ask("apply"), [])
        level = first.where()
        self.assertRegex(level, LEVEL)
        self.assertEqual(first.go("apply"), "/town 1,0")
        first.ask("west")
        self.assertEqual(server.player().go("apply"), level)

    def test_it_is_the_same_after_a_swap_and_after_a_kill(self):
        server = self.serve()
        alice = server.operator("Alice")
        level = alice.go("west", "get apple", "east", "apply", "drop apple")
        seen = alice.picture()
        self.assertIn("swapped out", alice.ask("apply", f"swap {level.split()[0]}")[0])
        self.assertEqual((alice.go("apply"), alice.picture()), (level, seen))
        server.kill()

        bob = self.serve().player("Bob")
        self.assertEqual((bob.go("apply"), bob.picture()), (level, seen))
        self.assertEqual(bob.underfoot()[0], "apple")

    def test_it_outlasts_a_reset_of_the_map_that_it_is_entered_from(self):
        self.world.map("/hall", ["@"])
        operator = self.serve().operator()
        level = operator.go("apply")
        self.assertEqual(operator.go("goto /hall", "reset /town", "recall", "apply"), level)

    def test_an_edit_to_its_parameters_shows_at_once_and_shuts_nobody_in(self):
        server = self.serve()
        guest, operator = server.player(), server.operator()
        old = guest.go("apply").split()[0]
        self.dig("dungeon_name Warren")
        operator.ask("reset", "goto /town 1 0", "apply")
        self.assertIn("Warren, level 0", operator.ask("mapinfo")[1])
        self.assertEqual((guest.where().split()[0], guest.go("apply")), (old, "/town 1,0"))

    def test_a_reset_ends_all_its_levels_and_the_exit_makes_new_ones(self):
        self.dig_in_the_open("dungeon_depth 2")
        server = self.serve()
        operator = server.operator()
        first = operator.go("apply")
        above, second = self.go_on(operator)
        self.assertRegex(second, LEVEL)
        self.assertEqual(operator.go("apply"), above)
        operator.ask("recall", f"reset {first.split()[0]}")
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store:
            eventually(lambda: "/random/" not in "".join(store.iterdump()), "the levels to go")
        self.assertNotIn(operator.go("apply").split()[0], (first.split()[0], second.split()[0]))

    def test_the_final_map_gets_one_way_back_which_outlasts_the_levels(self):
        self.world.map("/lair", [".@"])
        self.dig_in_the_open("final_map lair")
        operator = self.serve().operator()
        operator.ask("apply")
        above, below = self.go_on(operator)
        self.assertEqual(below, "/lair 1,0")
        self.assertEqual(operator.go("apply"), above)
        operator.ask("apply", f"reset {above.split()[0]}")
        self.assertEqual(operator.underfoot(), ["stairs", "floor"])
        self.assertEqual(operator.go("apply"), "/town 1,0")

        # Naming the level that has gone must not make it count as open again.
        operator.await_count("ticks", 20)
        self.assertIn(CLOSED, operator.ask(f"goto {above.split()[0]}")[0])
        self.assertEqual(operator.go("goto /lair", "apply"), "/town 1,0")

    def test_the_final_map_gets_no_way_back_if_the_exit_says_so(self):
        self.world.map("/lair", [".@"])
        self.dig_in_the_open("final_map /lair", "exit_on_final_map no")
        operator = self.serve().operator()
        operator.ask("apply")
        self.assertEqual((self.go_on(operator)[1], operator.underfoot()), ("/lair 1,0", ["floor"]))

    def test_one_whose_level_is_gone_lands_at_the_start_with_everything(self):
        server = self.serve()
        alice = server.player("Alice")
        level = alice.go("west", "get apple", "east", "apply")
        alice.quit()
        server.operator().ask(f"reset {level.split()[0]}")
        server.kill()

        server = self.serve()
        alice = server.connect()
        self.assertRegex(alice.log_in("Alice")[1], "dungeon .* was reset .*`recall`")
        self.assertEqual((alice.where(), alice.inventory()), ("/town 1,0", ["apple"]))
        server.stop()
        self.assertFalse(server.logged("cannot load"))

    def darkness(self, operator):
        return int(re.search(r"darkness +(\d+)", "\n".join(operator.ask("mapinfo")))[1])

    def test_every_level_is_dark_even_after_a_restart_and_the_final_map_is_not(self):
        self.world.map("/lair", [".@"])
        self.dig_in_the_open("darkness 4", "dungeon_depth 3", "final_map /lair")
        server = self.serve()
        alice = server.operator("Alice")
        first = alice.go("apply")
        self.go_on(alice)
        server.stop()

        alice = self.serve().operator("Alice")
        seen = []
        alice.ask(f"goto {first}")
        for _ in range(3):
            seen.append(self.darkness(alice))
            self.go_on(alice)
        self.assertEqual((seen, alice.where(), self.darkness(alice)), ([4, 4, 4], "/lair 1,0", 0))

    def test_darkness_changes_nothing_else_and_a_bad_one_closes_no_exit(self):
        texts = set()
        for value, meant in (("0", 0), ("2", 2), ("9", 5), ("-1", 0), ("3x", 3), ("pitch", 0),
                             ("9" * 30, 5)):
            self.dig("random_seed 7", f"darkness {value}")
            server = self.serve()
            operator = server.operator()
            level = operator.go("apply").split()[0]
            self.assertEqual(self.darkness(operator), meant, value)
            server.stop()
            texts.add(self.stored(level).replace(f"darkness {meant}\n", ""))
        self.assertEqual(len(texts), 1)

    def test_a_graphical_client_sees_only_what_is_near_in_the_dark(self):
        reach = {}
        for darkness in 0, 5:
            self.dig_in_the_open(f"darkness {darkness}")
            server = self.serve("listen.crossfire=127.0.0.1:0")
            client = GraphicalClient(server)
            self.addCleanup(client.close)
            client.log_in()
            client.command("apply")
            client.command("look")
            reach[darkness] = max(max(map(abs, offset)) for offset in client.squares)
            server.stop()
        self.assertEqual(reach[5], 3)
        self.assertGreater(reach[0], 3)

    def test_a_bad_parameter_is_told_to_the_player_and_the_log(self):
        self.dig("xsize huge")
        server = self.serve()
        cause = "`xsize huge` is not a whole number from -1 to 256"
        self.assertEqual(server.player().ask("apply", "where"), [
            f"{CLOSED} Its dungeon cannot be made: {cause}.", "You are at /town 1,0."])
        server.await_log(f"cannot make the dungeon behind /town 1,0: {cause}")

    def test_a_world_with_nothing_to_build_from_says_so(self):
        self.world.write("/archetypes", "Object stairs\ntype 66\nend\n")
        server = self.serve()
        self.assertEqual(server.player().ask("apply"),
                         [f"{CLOSED} Its dungeon cannot be made; the server's log says why."])
        server.await_log("there is no style in /styles/floorstyles, and no archetype")


class CrossfiresDungeons(Case):
    @staticmethod
    def entrances():
        maps = DEBIAN_WORLD / "maps"
        files = subprocess.check_output(["grep", "-rlF", "slaying /!", maps], text=True)
        for file in sorted(files.splitlines()):
            with open(file, errors="replace") as text:
                for block in text.read().split("\narch ")[1:]:
                    if "\nslaying /!\n" in block:
                        keys = dict(re.findall(r"^([xy]) (\d+)$", block, re.MULTILINE))
                        yield file.removeprefix(str(maps)), keys.get("x", 0), keys.get("y", 0)

    def test_every_one_can_be_entered_and_left(self):
        operator = self.serve(f"world.path={DEBIAN_WORLD}", "game.monsters=off", "tick=1ms",
                              "swap.max_objects=200000").operator()
        levels = set()
        for path, x, y in self.entrances():
            level = operator.go(f"goto {path} {x} {y}", "apply")
            self.assertRegex(level, r"\A/random/", f"from {path} {x},{y}")
            self.assertEqual(operator.go("apply").split()[0], path)
            levels.add(level)
        self.assertEqual(len(levels), 347)
