"""What `look` draws."""

from support.case import Case
from support.client import to_lines
from support.world import field, thing, way


class View(Case):
    def picture(self, plan, *things, **header):
        self.world.map("/town", plan, *things, **header)
        return self.serve().player().picture()

    def test_a_room_is_seen_and_what_lies_outside_is_not(self):
        self.assertEqual(self.picture([".......",
                                       ".#####.",
                                       ".#%.r#.",
                                       ".#.@~#%",
                                       ".#####."]),
                         ["#####",
                          "#%.r#",
                          "#.@~#",
                          "#####"])

    def test_blocking_sight_and_blocking_steps_are_independent(self):
        self.assertEqual(self.picture(["%.f.@.=.%"]), ["f.@.=.%"])

    def test_a_floor_hides_what_is_under_it_and_the_invisible_is_not_drawn(self):
        self.assertEqual(self.picture(["@%.."], thing("floor", 1), thing("apple", 2, invisible=1),
                                      thing("apple", 3), thing("pebble", 3)), ["@..*"])

    def test_it_is_seamless_across_edges_and_corners(self):
        self.world.map("/east", ["%.", ".."], tile_path_3="/corner", tile_path_4="/town")
        self.world.map("/south", ["~~", ",,"], tile_path_1="/town", tile_path_2="/corner")
        self.world.map("/corner", ["r.", ".k"], tile_path_1="/east", tile_path_4="/south")
        self.assertEqual(self.picture(["..", ".@"], tile_path_2="/east", tile_path_3="/south"),
                         ["..%.",
                          ".@..",
                          "~~r.",
                          ",,.k"])

    def test_a_wall_on_the_next_tile_blocks_sight(self):
        self.world.map("/east", [".#%"], tile_path_4="/town")
        self.assertEqual(self.picture(["@."], tile_path_2="/east"), ["@..#"])

    def test_it_reaches_twelve_squares_to_either_side(self):
        self.assertEqual(self.picture(["%" * 20 + "@" + "." * 20]), ["%" * 12 + "@" + "." * 12])

    def test_the_title_and_the_legend_name_what_is_in_sight(self):
        self.world.map("/town", ["@%#r"], name="The Green")
        lines = self.serve().player().ask("look")
        self.assertEqual(lines[0], "The Green")
        text = "\n".join(lines)
        for entry in ("@  you", "%  apple", "## wall"):
            self.assertIn(entry, text)
        self.assertNotIn("rat", text)

    def test_colour_can_be_turned_off_and_on(self):
        self.world.map("/town", ["@%"])
        player = self.serve().player()

        def raw_look(switch):
            player.ask(f"colour {switch}")
            player.send("look\r\n")
            return player.expect("Underfoot:")

        self.assertNotIn(b"\x1b", raw_look("off"))
        self.assertRegex(raw_look("on"), rb"\x1b\[38;5;\d+m% ")

    def test_a_move_is_followed_by_the_view_unless_that_is_off(self):
        self.world.map("/town", field(3, 1), name="The Green")
        player = self.serve().player()
        for switch, expected in (("on", ["The Green"]), ("off", [])):
            player.ask(f"view {switch}")
            player.expect("> ")
            player.send("east\r\n")
            self.assertEqual(to_lines(player.expect("\r\n> " if expected else "> "))[:1], expected)

    def test_every_step_is_shown_however_far_ahead_the_player_types(self):
        self.world.map("/town", field(30, 1), name="The Green")
        player = self.serve().player()
        player.ask("view on")
        self.assertEqual(player.ask(*["east"] * 20).count("The Green"), 20)
        self.assertEqual(player.ask("west 12").count("The Green"), 12)

        player.ask("view off")
        player.expect("> ")
        player.send("east\r\n" * 5 + "where\r\n")
        self.assertEqual(player.expect("You are at").count(b"> "), 5)

    def test_what_a_move_says_comes_after_its_last_view_where_it_can_be_read(self):
        self.world.map("/town", field(6, 1), thing("sign", 1, msg="First."),
                       thing("sign", 2, msg="Second."), way("portal", 5, 0, "/den", msg="Whoosh."))
        self.world.map("/den", ["@"])
        player = self.serve().player()
        player.ask("view on")
        self.assertEqual(player.ask("east 4")[-3:], ["  floor", "First.", "Second."])
        self.assertEqual(player.ask("east")[-2:], ["  floor", "Whoosh."])
