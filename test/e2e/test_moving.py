"""Steps, and what stops them: walls, doors, gates and the edges of maps."""

from support.case import Case
from support.client import CLOSED
from support.world import field, thing


class Steps(Case):
    def test_all_eight_directions_by_either_name(self):
        player = self.serve("world.start.x=2", "world.start.y=2").player()
        for there, square, back in (
            ("north", "2,1", "s"), ("northeast", "3,1", "sw"), ("east", "3,2", "w"),
            ("southeast", "3,3", "nw"), ("south", "2,3", "n"), ("southwest", "1,3", "ne"),
            ("west", "1,2", "e"), ("NorthWest", "1,1", "SE"),
        ):
            self.assertEqual((player.go(there), player.go(back)), (f"/town {square}", "/town 2,2"))

    def test_a_count_that_is_none_moves_nobody(self):
        player = self.serve().player()
        for count in ("0", "-1", "far", "1001", "9" * 30):
            self.assertEqual(player.ask(f"east {count}", "where"), [
                "How many steps? Give a number from 1 to 1000.", "You are at /town 0,0."])

    def test_one_step_a_tick_however_they_are_typed(self):
        self.world.map("/town", field(21, 1))
        operator = self.serve().operator()
        for commands, end in ((["east 20"], "/town 20,0"), (["w"] * 20, "/town 0,0")):
            before = operator.status()["ticks"]
            self.assertEqual(operator.go(*commands), end)
            self.assertGreaterEqual(operator.status()["ticks"] - before, 19)

    def test_other_commands_do_not_wait_for_a_tick(self):
        self.world.map("/town", [".%"])
        operator = self.serve("tick=60s").operator()
        self.assertEqual(operator.ask("east", "get apple"), ["You pick up: apple."])
        self.assertEqual(operator.status()["ticks"], 0)

    def test_commands_run_in_the_order_typed(self):
        self.assertEqual(self.serve().player().ask("where", "east 3", "where", "s", "where"), [
            "You are at /town 0,0.", "You are at /town 3,0.", "You are at /town 3,1."])


class Obstacles(Case):
    def walk_east(self, row, *things):
        self.world.map("/town", [row], *things)
        self.player = self.serve().player()
        return self.player.ask(f"east {len(row) - 1}", "where")

    def test_walls_water_and_living_things_block(self):
        self.world.map("/town", [".#.", "=@~", ".r."])
        player = self.serve("game.monsters=off").player()
        for step, name in (("n", "wall"), ("e", "water"), ("s", "rat"), ("w", "window")):
            self.assertEqual(player.ask(step, "where"),
                             [f"Your way is blocked: {name}.", "You are at /town 1,1."])

    def test_a_diagonal_step_ignores_the_squares_beside_it(self):
        self.world.map("/town", ["@#", "#."])
        self.assertEqual(self.serve().player().go("se"), "/town 1,1")

    def test_what_does_not_block_walkers_is_open(self):
        self.assertEqual(self.walk_east("@, f-%."), ["You are at /town 6,0."])

    def test_a_wall_under_a_floor_still_blocks_and_ends_the_walk(self):
        self.assertEqual(self.walk_east("@.#..", thing("floor", 2)),
                         ["Your way is blocked: wall.", "You are at /town 1,0."])

    def test_a_door_opens_for_good(self):
        self.assertEqual(self.walk_east("@D."), ["You open the door.", "You are at /town 2,0."])
        self.assertEqual(self.player.ask("west 2"), [])
        self.assertEqual(self.player.picture(), ["@.."])

    def test_the_doors_that_touch_it_follow(self):
        self.assertEqual(self.walk_east("@DD"), ["You open the door.", "You are at /town 2,0."])

    def test_a_gate_opens_and_stays(self):
        self.assertEqual(self.walk_east("@G."), ["You open the gate.", "You are at /town 2,0."])
        self.assertEqual(self.player.ask("west"), [])
        self.assertEqual(self.player.underfoot(), ["gate", "floor"])

    def test_a_locked_door_stays_shut_to_the_wrong_key(self):
        self.world.map("/town", ["@."], thing("key", slaying="iron"),
                       thing("locked_door", 1, msg="It wants brass."))
        player = self.serve().player()
        player.ask("get key")
        self.assertEqual(player.ask("east", "where"), [
            "Your way is blocked: locked door.", "It wants brass.", "You are at /town 0,0."])
        self.assertEqual(player.inventory(), ["key"])

    def test_a_locked_door_spends_one_key_on_all_its_leaves(self):
        self.world.map("/town", ["@L.L", ".L.#"], thing("key"))
        player = self.serve().player()
        player.ask("get key")
        self.assertEqual(player.ask("east"), ["You use the key.", "You open the locked door."])
        self.assertEqual(player.inventory(), [])
        self.assertEqual(player.go("south", "northeast", "east"), "/town 2,0")


class Edges(Case):
    def test_an_edge_without_a_tile_is_the_end(self):
        self.assertEqual(self.serve().player().ask("west", "where"), [
            "You cannot go that way: the map ends here.", "You are at /town 0,0."])

    def test_an_edge_whose_tile_is_missing_is_closed(self):
        self.world.map("/town", ["@"], tile_path_2="/absent")
        self.assertEqual(self.serve().player().ask("east", "where"),
                         [CLOSED, "You are at /town 0,0."])

    def test_tiles_of_unequal_size_line_up_at_the_north(self):
        self.world.map("/town", [".", "@"], tile_path_4="wide")
        self.world.map("/wide", field(7, 3), tile_path_2="town")
        player = self.serve().player()
        self.assertEqual([player.go("west"), player.go("northeast")], ["/wide 6,1", "/town 0,0"])

    def test_a_diagonal_step_goes_along_x_first(self):
        self.world.map("/town", ["@"], tile_path_2="/east", tile_path_3="/south")
        self.world.map("/east", ["."], tile_path_3="/by_east")
        self.world.map("/south", ["."], tile_path_2="/by_south")
        self.world.map("/by_east", ["."])
        self.world.map("/by_south", ["."])
        self.assertEqual(self.serve().player().go("southeast"), "/by_east 0,0")

    def test_a_map_may_be_its_own_neighbour(self):
        self.world.map("/town", ["@.."], **{f"tile_path_{n}": "/town" for n in range(1, 5)})
        self.assertEqual(self.serve().player().go("southeast 4"), "/town 1,0")
