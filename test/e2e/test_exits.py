"""Where an exit leads, in each of the cases that Crossfire's maps rely on."""

from support.case import Case
from support.client import CLOSED
from support.world import field, thing, way

STAYED = "You are at /town 0,0."


class Exits(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/hall", ["....", "..@.", "...."])

    def apply(self, *exits):
        self.world.map("/town", ["@"], *exits)
        return self.serve().player().ask("apply", "where")

    def test_applying_one_shows_its_message_and_leads_to_its_square(self):
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall", (3, 2), msg="Mind the step.")),
                         ["Mind the step.", "You are at /hall 3,2."])

    def test_only_one_with_move_on_fires_on_a_step_and_that_ends_the_walk(self):
        self.world.map("/town", ["@..."], way("stairs", 1, 0, "/hall"),
                       way("portal", 2, 0, "/hall", (0, 2)))
        self.assertEqual(self.serve().player().go("east 3"), "/hall 0,2")

    def test_minus_one_means_the_enter_square(self):
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall")), ["You are at /hall 2,1."])

    def test_no_square_means_the_corner(self):
        self.assertEqual(self.apply(thing("stairs", slaying="/hall")), ["You are at /hall 0,0."])

    def test_a_square_off_the_map_means_the_enter_square(self):
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall", (40, 0))),
                         ["You are at /hall 2,1."])

    def test_a_square_off_the_map_may_lie_on_its_tile(self):
        self.world.map("/porch", field(2, 3), tile_path_2="/hall")
        self.assertEqual(self.apply(way("stairs", 0, 0, "/porch", (5, 2))),
                         ["You are at /hall 3,2."])

    def test_closed_if_the_enter_square_is_off_the_map_too(self):
        self.world.map("/hall", ["."], enter_x=9)
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall", (40, 0))), [CLOSED, STAYED])

    def test_closed_without_a_path(self):
        self.assertEqual(self.apply(thing("stairs")), [CLOSED, STAYED])

    def test_closed_if_there_is_no_such_map(self):
        self.assertEqual(self.apply(way("stairs", 0, 0, "/absent", msg="Down.")), [CLOSED, STAYED])

    def test_a_blocked_square_gives_way_to_the_nearest_free_one(self):
        self.world.map("/hall", ["..rr..."])
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall", (3, 0))),
                         ["You are at /hall 4,0."])

    def test_a_blocked_square_must_do_if_none_within_three_is_free(self):
        self.world.map("/hall", ["rrrr."])
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall", (0, 0))),
                         ["You are at /hall 0,0."])

    def test_only_one_who_would_be_inside_a_wall_comes_out_beyond_it(self):
        self.world.map("/hall", ["##.", "###", "r#."])
        self.world.map("/town", ["@."], way("stairs", 0, 0, "/hall", (0, 0)),
                       way("stairs", 1, 0, "/hall", (0, 2)))
        operator = self.serve().operator()
        self.assertEqual(operator.go("apply"), "/hall 2,0")
        self.assertEqual(operator.go("goto /town 1 0", "apply"), "/hall 0,2")

    def test_arriving_on_an_exit_does_not_fire_it(self):
        self.world.map("/hall", ["@"], way("portal", 0, 0, "/town"))
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall")), ["You are at /hall 0,0."])

    def test_one_hidden_under_the_floor_still_works(self):
        self.assertEqual(self.apply(way("stairs", 0, 0, "/hall"), thing("floor")),
                         ["You are at /hall 2,1."])

    def test_a_relative_path_starts_from_the_folder_of_its_map(self):
        self.world.map("/keep/yard", ["@"], way("stairs", 0, 0, "tower/../cellar"))
        self.world.map("/keep/cellar", ["@"])
        self.assertEqual(self.serve("world.start.map=/keep/yard").player().go("apply"),
                         "/keep/cellar 0,0")

    def test_one_coordinate_alone_leaves_the_other_at_zero(self):
        self.world.map("/town", ["@.."], way("stairs", 0, 0, "/hall", (-1, 2)),
                       way("stairs", 1, 0, "/hall", (3, -1)),
                       thing("stairs", 2, 0, slaying="/hall", sp=1))
        player = self.serve().player()
        self.assertEqual(player.go("apply"), "/hall 0,2")
        self.assertEqual(player.go("recall", "east", "apply"), "/hall 3,0")
        self.assertEqual(player.go("recall", "east 2", "apply"), "/hall 0,1")

    def test_a_template_exit_is_closed_and_says_why(self):
        self.assertEqual(self.apply(way("stairs", 0, 0, "/@/hall")), [
            f"{CLOSED} It leads to a template map, and this server does not make those.", STAYED])
