"""The operator's token and commands."""

import stat
import time

from support.case import Case
from support.client import CLOSED
from support.world import field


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
                    "status", "watch", "reload", "shutdown")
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
        self.operator = self.serve().operator()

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
        self.assertRegex(total, r"^26 objects on 1 maps")

    def test_swap_takes_only_an_idle_map(self):
        self.assertEqual(self.operator.ask("swap /town", "swap /old hall"), [
            "/town is in use: a player is on it or can see it.", "/old hall is not in memory."])
        self.assertEqual(self.operator.ask("goto /old hall", "swap /town"),
                         ["/town has been swapped out."])
        self.assertEqual(self.operator.status()["maps_resident"], 1)

    def test_reset_takes_only_an_empty_map(self):
        self.operator.ask("goto /old hall 0 0", "get apple")
        self.assertEqual(self.operator.ask("reset /old hall", "goto /town", "reset /old hall"), [
            "/old hall is in use: a player is on it.", "/old hall has been reset."])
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
