"""Maps returning to their published state, and what outlasts that."""

from support.case import Case
from support.world import field, thing


class Resets(Case):
    def swap_apple_for_pebble(self, *settings):
        self.world.map("/orchard", ["%"], reset_timeout=1)
        self.server = self.serve(*settings)
        operator = self.server.operator()
        operator.ask("create pebble", "goto /orchard", "get apple", "drop pebble")
        return operator

    def outwait_the_reset_time(self, operator):
        operator.await_count("uptime_s", 3)

    def test_a_map_resets_after_its_time_even_when_swapped_out(self):
        operator = self.swap_apple_for_pebble("swap.timeout=5ms")
        operator.ask("goto /town")
        self.server.await_log("reset /orchard$")
        operator.ask("goto /orchard")
        self.assertEqual(operator.underfoot(), ["apple", "floor"])
        self.assertEqual(operator.inventory(), ["apple"])

    def test_the_deadline_outlasts_a_restart(self):
        self.swap_apple_for_pebble("swap.reset=off")
        self.server.stop()
        self.serve().await_log("reset /orchard$")
        self.assertEqual(self.stored("/orchard"), self.firebreak("cat", "/orchard").stdout)

    def test_an_occupied_map_does_not(self):
        operator = self.swap_apple_for_pebble()
        self.outwait_the_reset_time(operator)
        self.assertEqual(operator.underfoot(), ["pebble", "floor"])

    def test_none_does_when_resets_are_off(self):
        operator = self.swap_apple_for_pebble("swap.reset=off")
        operator.ask("goto /town")
        self.outwait_the_reset_time(operator)
        operator.ask("goto /orchard")
        self.assertEqual(operator.underfoot(), ["pebble", "floor"])


class Unique(Case):
    def piles_after_a_reset_and_a_restart(self, width, *commands):
        server = self.serve()
        answers = server.operator("Ada").ask("goto /home", *commands, "goto /town", "reset /home")
        self.assertEqual(answers[-1], "/home has been reset.")
        server.stop()
        operator = self.serve().operator()
        return [operator.ask(f"goto /home {x} 0") + operator.underfoot() for x in range(width)]

    def test_a_unique_floor_keeps_what_is_left_on_it_and_stays_emptied(self):
        self.world.map("/home", ["__."], thing("apple"))
        piles = self.piles_after_a_reset_and_a_restart(
            3, "get apple", "east", "drop apple", "east", "create pebble", "drop pebble")
        self.assertEqual(piles, [["shelf"], ["apple", "shelf"], ["floor"]])

    def test_a_unique_item_stays_where_it_was_put_and_never_regrows(self):
        self.world.map("/home", field(2, 1), thing("apple"), thing("key", unique=1))
        piles = self.piles_after_a_reset_and_a_restart(2, "get all", "east", "drop all")
        self.assertEqual(piles, [["apple", "floor"], ["key", "floor"]])
