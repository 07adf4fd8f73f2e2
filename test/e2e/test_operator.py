"""The operator's token and commands."""

import stat
import time

from support.case import Case
from support.client import CLOSED
from support.world import field, thing


class Token(Case):
    def test_is_private_and_outlasts_a_restart(self):
        server = self.serve()
        token = server.token()
        self.assertRegex(token, r"\A[0-9a-f]{32}\Z")
        mode = (self.folder / "state" / "operator.token").stat().st_mode
        self.assertEqual(stat.S_IMODE(mode), 0o600)
        server.operator()
        server.stop()
        self.assertEqual(server.logged(token), [])
        self.assertEqual(self.serve().token(), token)

    def test_is_needed_for_every_operators_command(self):
        commands = ("goto /town", "create apple", "maps", "memory", "swap /town", "reset /town",
                    "status", "watch", "reload", "shutdown", "reset", "mapinfo", "dump", "ghost",
                    "summon guest 1", "kick guest 1", "ban Ada", "unban Ada", "announce hello",
                    "characters", "shutdown 5m")
        self.assertEqual(self.serve().player().ask(*commands),
                         ["Only an operator may do that; see `help dm`."] * len(commands))

    def test_a_wrong_one_is_refused_slowly(self):
        server = self.serve()
        player = server.player()
        started = time.monotonic()
        answer = player.ask(f"dm {server.token()[:-1]}", "status")
        self.assertGreater(time.monotonic() - started, 0.5)
        self.assertRegex("\n".join(answer), r"\AWrong token\..*\nOnly an operator")
        server.await_log("warning guest 1 from .* gave a wrong operator token")


class Commands(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/old hall", ["%@#"])
        self.server = self.serve()
        self.operator = self.server.operator()

    def test_goto(self):
        self.assertEqual(self.operator.go("goto /old hall"), "/old hall 1,0")
        self.assertEqual(self.operator.go("goto town 3 4"), "/town 3,4")
        self.assertEqual(self.operator.go("goto /old hall 2,0"), "/old hall 2,0")

    def test_goto_says_why_it_cannot(self):
        self.assertEqual(self.operator.ask("goto", "goto /town 1", "goto /town 99999 0"),
                         ["Usage: goto MAP [X Y]"] * 3)
        self.assertEqual(self.operator.ask("goto /absent"),
                         [CLOSED, "maps/absent: No such file or directory"])

    def test_create(self):
        self.assertEqual(self.operator.ask("create apple 2", "create coin 50", "create sign"), [
            "Created 2 of apple, in your pack.", "Created 50 of coin, in your pack.",
            "Created 1 of sign, underfoot."])
        self.assertEqual(self.operator.inventory(), ["50 coins", "apple", "apple"])
        self.assertEqual(self.operator.underfoot(), ["sign", "floor"])

    def test_create_says_why_it_cannot(self):
        self.assertEqual(self.operator.ask("create aple"),
                         ["There is no archetype `aple`. Did you mean `apple`?"])
        for count in (0, -1, 100_001):
            self.assertRegex(self.operator.ask(f"create apple {count}")[0], "^Usage: create")
        self.assertEqual(self.operator.inventory(), [])

    def test_create_suggests_the_nearest_archetype_only_if_it_is_close(self):
        for typed, meant in (("APPEL", "apple"), ("lockeddoor", "locked_door"), ("dlor", "door"),
                             ("boor", "door"), ("elppa", None), ("x" * 200, None)):
            self.assertEqual(self.operator.ask(f"create {typed}"), [
                f"There is no archetype `{typed}`." + f" Did you mean `{meant}`?" * bool(meant)])

    def test_maps_tells_the_idle_from_those_in_use(self):
        lines = self.operator.ask("goto /old hall", "maps")
        self.assertRegex(lines[1], r"^/old hall +in use +6 ")
        self.assertRegex(lines[2], r"^/town +idle +25 ")
        self.assertEqual(lines[3:], ["2 in memory; 0 more with changes in the store."])

    def test_status_and_memory(self):
        status = self.operator.status()
        expected = {"backend": "pool", "objects": 26, "maps_resident": 1, "players": 1,
                    "swaps_timeout": 0, "swaps_forced": 0, "store": "ok"}
        self.assertEqual({name: status[name] for name in expected}, expected)
        self.assertGreater(status["rss_bytes"], status["map_bytes"])
        self.assertEqual([line.split()[0] for line in self.operator.ask("status")], list(status))

        _, heap, total = self.operator.ask("memory")[:3]
        self.assertRegex(heap, r"^pool +in use ")
        self.assertRegex(total, r"^26 objects on 1 map;")

    def test_swap_takes_only_an_idle_map(self):
        self.assertEqual(self.operator.ask("swap /town", "swap /old hall"), [
            "/town is in use: a player is on it or can see it.", "/old hall is not in memory."])
        self.assertEqual(self.operator.ask("goto /old hall", "swap /town"),
                         ["/town has been swapped out."])
        self.assertEqual(self.operator.status()["maps_resident"], 1)

    def test_reset_of_an_empty_map(self):
        self.operator.ask("goto /old hall 0 0", "get apple", "goto /town")
        self.assertEqual(self.operator.ask("reset /old hall"), ["/old hall has been reset."])
        self.operator.ask("goto /old hall 0 0")
        self.assertEqual(self.operator.underfoot(), ["apple", "floor"])

    def test_reset_of_a_map_in_view_brings_it_straight_back(self):
        self.world.map("/west", ["@"], tile_path_2="/east")
        self.world.map("/east", [".%"], tile_path_4="/west")
        self.operator.ask("goto /west", "east 2", "get apple", "west 2")
        self.assertEqual(self.operator.picture(), ["@.."])
        self.operator.ask("reset /east")
        self.assertEqual(self.operator.picture(), ["@.%"])

    def test_watch_tells_of_loads_and_swaps(self):
        self.world.map("/yard", field(2, 2))
        _, loaded, swapped, _ = self.operator.ask("watch on", "goto /yard", "swap /town")
        self.assertRegex(loaded, r"^\[loaded /yard: 4 objects in ")
        self.assertEqual(swapped, "[swapped out /town: on request]")
        self.assertEqual(self.operator.ask("watch off", "goto /town")[1:], [])

    def test_goto_takes_a_private_map_as_its_owner_is_typed(self):
        self.server.player("Bob")
        for path in ("/~Bob/town", "~Bob/town", "~bob/town", "/~BOB/town"):
            self.assertEqual(self.operator.go("goto /old hall", f"goto {path}"), "/~Bob/town 0,0")

    def test_summon(self):
        bob, guest = self.server.player("Bob"), self.server.player()
        self.assertEqual(self.operator.ask("goto /old hall", "summon bob", "lookat -1 0"),
                         ["You summon Bob.", "You see:", "  Bob", "  apple", "  floor"])
        self.assertEqual(bob.ask("where"), ["guest 1 summons you.", "You are at /old hall 0,0."])
        self.operator.ask("goto /town 4 4", "summon guest 2")
        self.assertIn(guest.where(), ("/town 3,4", "/town 4,3"))

    def test_summon_says_why_it_cannot(self):
        self.server.player("Bob").quit()
        self.assertEqual(self.operator.ask("summon", "summon Bob", "summon guest 1"), [
            "Usage: summon NAME", "Nobody called `Bob` is playing; `who` lists the players.",
            "You are here already."])

    def test_mapinfo(self):
        self.world.map("/west", [".@%"], name="West End", tile_path_2="town", reset_timeout=90,
                       reset_group="ends")
        self.operator.ask("goto /west 2 0", "get apple")
        path, *rows = self.operator.ask("mapinfo")
        facts = {row[:12].rstrip(): row[13:] for row in rows}
        self.assertEqual(path, "/west")
        self.assertLessEqual({
            "name": "West End", "size": "3 by 1", "enter": "1,0", "east": "/town", "players": "1",
            "kind": "shared, and resets", "reset group": "ends", "state": "in use",
            "reset time": "1m30s after the last visit", "changed": "yes"}.items(), facts.items())

    def test_mapinfo_of_another_map_loads_nothing(self):
        self.assertEqual(self.operator.ask("mapinfo old hall"),
                         ["/old hall has not been loaded, and has no changes."])
        self.operator.ask("goto /old hall 0 0", "get apple", "goto /town", "swap /old hall")
        self.assertRegex("\n".join(self.operator.ask("mapinfo /old hall")),
                         r"(?s)state +not in memory\n.*changed +yes\n.*reset in +\d")
        self.assertEqual(self.operator.resident_maps(), ["/town"])

    def test_dump_shows_what_players_cannot_see(self):
        self.world.map("/vault", [" @"], thing("sack", 1, 0, [thing("coin", nrof=3)], mood="glum"),
                       thing("sign", 1, 0, invisible=1, msg="Boo."))
        self.assertEqual("|".join(self.operator.ask("goto /vault", "dump")),
                         "arch floor|  x 1|  y 0|end|arch sack|  x 1|  y 0|  mood glum|"
                         "  arch coin|    nrof 3|  end|end|"
                         "arch sign|  x 1|  y 0|  invisible 1|  msg|Boo.|  endmsg|end")
        self.assertEqual(self.operator.ask("dump sign")[-6:],
                         ["end", "Object sign", "  glyph ?", "  type 98", "  no_pick 1", "end"])
        self.assertEqual(self.operator.ask("dump apple", "goto /vault 0 0", "dump"), [
            "There is nothing like that underfoot or in your pack.", "There is nothing underfoot."])

    def test_dump_of_a_hoard_is_cut_short(self):
        *shown, last = self.operator.ask("create pebble 3000", "drop all", "dump")
        self.assertEqual(shown.count("arch pebble") + int(last.split()[0]), 3000)
        self.assertRegex(last, r"^\d+ more left out")

    def test_a_ghost_is_not_hit(self):
        self.world.map("/den", ["@."], thing("rat", 1, 0, speed=1, dam=5, hp=9))
        self.operator.ask("ghost on", "goto /den")
        ticks = self.operator.status()["ticks"]
        heard = []
        while self.operator.status()["ticks"] < ticks + 10:
            heard += self.operator.ask()
        self.assertEqual(heard, [])
        self.operator.send("ghost off\r\n")
        self.operator.expect("The rat hits you.")

    def test_a_ghost_passes_walls_and_leaves_doors_shut(self):
        self.world.map("/cell", ["@#~D."])
        self.assertEqual(self.operator.go("goto /cell", "ghost on", "east 4"), "/cell 4,0")
        self.assertEqual(self.operator.ask("ghost off", "west 2")[1:],
                         ["You open the door.", "Your way is blocked: water."])
