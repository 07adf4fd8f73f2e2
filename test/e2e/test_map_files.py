"""Map files that are broken, edited or removed under a server's feet."""

from support.case import Case
from support.client import CLOSED
from support.waiting import eventually
from support.world import field, map_text, way

CUT_SHORT = "arch map\nwidth 1\nheight 1\nend\narch apple\n"


class Broken(Case):
    def test_the_way_is_closed_until_the_map_is_repaired(self):
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/cellar"))
        self.world.write("/cellar", CUT_SHORT)
        server = self.serve()
        player = server.player()
        self.assertEqual(player.ask("apply", "apply", "where"),
                         [CLOSED, CLOSED, "You are at /town 0,0."])

        self.world.map("/cellar", [".@"])
        eventually(lambda: player.go("apply") == "/cellar 1,0", "the way to open")
        server.stop()
        self.assertEqual(len(server.logged("error cannot load /cellar: maps/cellar:5: ")), 1)

    def test_a_broken_tile_is_a_blank_in_the_view_until_it_is_repaired(self):
        self.world.map("/town", [".@"], tile_path_2="/east")
        self.world.write("/east", CUT_SHORT)
        player = self.serve().player()
        self.assertEqual(player.picture(), [".@"])
        self.assertEqual(player.ask("east"), [CLOSED])
        self.world.map("/east", ["%"])
        eventually(lambda: player.picture() == [".@%"], "the tile to be seen")

    def test_a_broken_start_map_turns_players_away(self):
        self.world.write("/town", CUT_SHORT)
        client = self.serve().connect()
        client.answer("Name: ", "guest")
        self.assertEqual(client.last_words()[-1], CLOSED)


class Edited(Case):
    """A pebble is left at the east end of /cellar, and the published apple has been taken."""

    def setUp(self):
        super().setUp()
        self.world.map("/cellar", ["%..."])
        self.server = self.serve()
        self.operator = self.server.operator()
        self.operator.ask("create pebble", "goto /cellar", "get apple", "east 3", "drop pebble",
                          "goto /town", "swap /cellar")

    def cellar(self):
        self.operator.ask("goto /cellar 1 0")
        return self.operator.picture()

    def test_the_edit_shows_and_what_players_left_stays(self):
        self.world.map("/cellar", ["k...~"])
        self.assertEqual(self.cellar(), ["k@.*~"])

        self.operator.ask("goto /town", "swap /cellar")
        self.assertEqual(self.cellar(), ["k@.*~"])

    def test_what_is_walled_in_moves_to_the_nearest_open_square(self):
        self.world.map("/cellar", ["...#"])
        self.assertEqual(self.cellar(), [".@*#"])

    def test_what_is_off_a_shrunken_map_moves_onto_it(self):
        self.world.map("/cellar", field(3, 1))
        self.assertEqual(self.cellar(), [".@*"])

    def test_a_removed_map_keeps_its_changes_for_when_it_is_back(self):
        self.world.file("/cellar").unlink()
        self.assertEqual(self.operator.ask("goto /cellar")[0], CLOSED)
        self.server.stop()

        self.world.write("/cellar", map_text(["%..."]))
        self.operator = self.serve().operator()
        self.assertEqual(self.cellar(), [".@.*"])
