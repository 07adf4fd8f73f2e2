"""`reset` of a map that players stand on, as a map maker uses it after each edit."""

import socket
import sqlite3
import struct
from contextlib import closing

from support.case import Case
from support.world import field, thing, way


class Underfoot(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/yard", ["@%.."])
        self.server = self.serve()
        self.operator = self.server.operator("Ada")
        self.operator.ask("goto /yard")

    def bring(self, name, x, *commands):
        """A player without rights, who is walked from the operator's side to square x."""
        player = self.server.player(name)
        self.operator.ask(f"summon {'guest 1' if name == 'guest' else name}")
        player.ask(*commands)
        self.assertEqual(player.go(f"east {x - 1}"), f"/yard {x},0")
        return player

    def test_shows_an_edit_at_once(self):
        self.world.map("/yard", ["@.~~#"], thing("pebble"))
        self.assertEqual(self.operator.ask("reset"), ["/yard has been reset."])
        self.assertEqual(self.operator.picture(), ["@.~~#"])
        self.assertEqual(self.operator.underfoot(), ["pebble", "floor"])

    def test_everyone_keeps_their_place_and_what_they_carry(self):
        guest = self.bring("guest", 3, "get apple")
        self.operator.ask("create coin 5", "create sack", "put coins in sack", "reset /yard")
        self.assertEqual(guest.ask("where"), [
            "An operator has reset this map. If you are shut in, type `recall`.",
            "You are at /yard 3,0."])
        self.assertEqual(guest.inventory(), ["apple"])
        self.assertEqual(self.operator.picture(), ["@%.@"])
        self.assertIn("  5 coins", self.operator.ask("open sack"))

    def test_a_kill_afterwards_loses_and_doubles_nothing(self):
        self.bring("guest", 3, "get apple")
        self.operator.ask("create pebble", "reset", "swap /town")
        self.server.kill()
        operator = self.serve().operator("Ada")
        self.assertEqual(operator.inventory(), ["pebble"])
        self.assertEqual(operator.picture(), ["@%.%"])

    def test_a_guest_who_is_cut_off_meanwhile_drops_their_things(self):
        self.operator.ask("goto /town", "create apple", "drop apple", "goto /yard")
        guest = self.server.player()
        guest.ask("get apple", "east")

        # The reset lasts for as long as it cannot be committed.
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store:
            store.execute("BEGIN IMMEDIATE")
            self.operator.send("reset /town\r\n")
            self.server.await_log("Ada resets /town")
            guest.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            guest.close()
            self.server.await_log("guest 1 left")
        self.server.await_log("guest 1 left", count=2)
        self.operator.ask("goto /town 1 0")
        self.assertEqual(self.operator.underfoot(), ["apple", "floor"])

    def test_a_guests_things_are_not_dropped_inside_a_new_wall(self):
        self.bring("guest", 3, "get apple")
        self.operator.ask("reset", "swap /town")
        self.server.kill()
        self.world.map("/yard", ["@..#"])
        operator = self.serve().operator("Ada")
        operator.ask("east 2")
        self.assertEqual(operator.underfoot(), ["apple", "floor"])

    def test_whoever_is_now_in_a_wall_or_off_the_map_is_moved(self):
        bob = self.bring("Bob", 3)
        self.world.map("/yard", ["#.@"])
        self.assertEqual(self.operator.go("reset"), "/yard 1,0")
        self.assertEqual(bob.where(), "/yard 2,0")

        bob.quit()
        self.world.map("/yard", ["######.@"])
        self.operator.ask("reset")
        self.assertEqual(self.operator.where(), "/yard 7,0")

    def test_a_walk_under_way_ends(self):
        self.world.map("/road", field(1001, 1))
        bob = self.server.operator("Bob")
        bob.ask("goto /road", "create pebble")
        bob.send("east 1000\r\n")
        self.assertEqual(self.operator.ask("reset /road"), ["/road has been reset."])
        self.assertEqual(bob.inventory(), ["pebble"])
        self.assertRegex(bob.where(), r"^/road \d{1,3},0$")

    def test_a_broken_edit_changes_nothing_even_at_the_start(self):
        guest = self.server.player()
        self.operator.ask("goto /town 4 4", "create pebble", "drop pebble")
        self.world.write("/town", "arch map\nwidth 5\nheight 5\nend\narch floor\n")
        cause, outcome = self.operator.ask("reset")
        self.assertRegex(cause, r"^maps/town:\d+: ")
        self.assertEqual(outcome, "/town stays as it is.")
        self.world.file("/town").unlink()
        self.assertEqual(self.operator.ask("reset"),
                         ["maps/town: No such file or directory", outcome])
        self.assertEqual(self.operator.underfoot(), ["pebble", "floor"])
        self.assertEqual(guest.ask("where"), ["You are at /town 0,0."])

        self.world.map("/town", field(5, 5))
        self.assertEqual(self.operator.ask("reset"), ["/town has been reset."])

    def test_the_edits_warnings_are_shown(self):
        self.world.map("/yard", ["@"], thing("aple"))
        line = self.world.line_of("/yard", "arch aple")
        self.assertRegex(self.operator.ask("reset")[0], rf"^maps/yard:{line}: .*`aple`")

    def test_two_operators_may_do_it_at_once(self):
        bob = self.server.operator("Bob")
        bob.ask("goto /yard 1 0", "get apple")
        bob.send("reset\r\n" * 3)
        self.operator.ask("reset", "reset", "reset")
        self.assertEqual(bob.inventory(), ["apple"])
        self.assertEqual((self.operator.where(), bob.where()), ("/yard 0,0", "/yard 1,0"))

    def test_a_group_resets_together_under_those_on_any_member(self):
        for path in ("/upper", "/lower"):
            self.world.map(path, ["%"], reset_group="keep")
        bob = self.server.operator("Bob")
        bob.ask("goto /lower", "get apple")
        self.operator.ask("goto /upper", "get apple", "reset")
        for player in (self.operator, bob):
            self.assertEqual(player.underfoot(), ["apple", "floor"])
            self.assertEqual(player.inventory(), ["apple"])

    def test_an_untouched_member_that_is_not_in_memory_resets_its_group(self):
        for path in ("/upper", "/lower"):
            self.world.map(path, ["%"], reset_group="keep")
        self.operator.ask("goto /upper", "goto /lower", "get apple", "goto /town", "swap /upper")
        self.assertEqual(self.operator.ask("reset /upper"), ["/upper has been reset."])
        self.operator.ask("goto /lower")
        self.assertEqual(self.operator.underfoot(), ["apple", "floor"])

    def test_a_home_shows_the_edit_and_keeps_what_is_in_it(self):
        self.world.map("/porch", ["@"], way("stairs", 0, 0, "/home", unique=1))
        self.world.map("/home", ["@."])
        self.operator.ask("goto /porch", "apply", "create pebble", "drop pebble")
        self.world.map("/home", ["@.#"])
        self.assertEqual(self.operator.ask("reset"), [
            "/~Ada/home never resets, so it has been read again with its changes kept."])
        self.assertEqual(self.operator.picture(), ["@.#"])
        self.assertEqual(self.operator.underfoot(), ["pebble", "floor"])

    def test_a_dungeon_does_not_end_under_its_visitors(self):
        self.world.map("/pit", ["@"], way("stairs", 0, 0, "/!", msg="dungeon_depth 2"))
        place = self.operator.go("goto /pit", "apply")
        self.assertRegex(place, "^/random/")
        self.assertEqual(self.operator.go("create pebble", "drop pebble", "reset"), place)
        self.assertNotIn("pebble", self.operator.underfoot())
        self.assertEqual(self.operator.go("apply"), "/pit 0,0")

        level = place.split()[0]
        self.assertEqual(self.operator.ask(f"reset {level}"), [f"{level} has been reset."])
        self.assertNotEqual(self.operator.go("apply").split()[0], level)
