"""Walks through the real worlds. Those in Crossfire's were also walked on its own server."""

from support.case import Case
from support.program import BUNDLED_WORLD, DEBIAN_WORLD


class BundledWorld(Case):
    def setUp(self):
        super().setUp()
        self.player = self.serve(f"world.path={BUNDLED_WORLD}").player()
        self.assertEqual(self.player.where(), "/town 15,15")

    def test_east_across_the_wilds(self):
        self.assertEqual(self.player.go("east 55"), "/wilds/wilds_4_2 10,15")

    def test_into_the_inn(self):
        self.assertEqual(self.player.go("north 4", "west 6", "north"), "/houses/inn 6,9")

    def test_down_the_mine(self):
        self.assertEqual(self.player.go("north 63"), "/mine/level_1 17,16")

    def test_up_the_lookout(self):
        self.assertEqual(self.player.go("north 39", "east 6", "north 2", "apply"),
                         "/towers/lookout 7,6")

    def test_an_apple_from_the_market(self):
        self.player.ask("east 3", "north 2", "get apple")
        self.assertRegex("\n".join(self.player.inventory()), r"\A(\d+ )?apples?\Z")


class Scorn(Case):
    def arrive(self, *settings):
        return self.serve(f"world.path={DEBIAN_WORLD}", *settings).player()

    def test_players_start_in_the_middle_of_town(self):
        player = self.arrive()
        self.assertEqual(player.where(), "/world/world_105_115 5,37")
        self.assertEqual(player.underfoot(), ["cobblestones"])

    def test_five_tile_edges_inside_the_town(self):
        player = self.arrive()
        legs = ("south 14", "west 6", "east 6", "north 13", "west 8")
        self.assertEqual([player.go(leg) for leg in legs], [
            "/world/world_105_116 5,1", "/world/world_104_116 49,1", "/world/world_105_116 5,1",
            "/world/world_105_115 5,38", "/world/world_104_115 47,38"])

    def test_three_tile_edges_in_open_country(self):
        player = self.arrive("world.start.x=23", "world.start.y=37")
        self.assertEqual(player.go("east 12", "south 4", "east 15"), "/world/world_106_115 0,41")
        self.assertEqual(player.go("east 3", "south 9"), "/world/world_106_116 3,0")
        self.assertEqual(player.go("south 2", "east 47"), "/world/world_107_116 0,2")
        self.assertEqual(player.go("east 2"), "/world/world_107_116 2,2")

    def test_a_guard_who_talks_by_a_script_is_not_silently_mute(self):
        self.assertIn("talks only by a script", self.arrive().ask("east 16", "n", "say hello")[-1])

    def test_a_building_of_one_square(self):
        self.assertEqual(self.arrive().go("east 3", "south 2", "apply"),
                         "/scorn/houses/chess_club 19,1")

    def test_the_tail_of_a_building(self):
        self.assertEqual(self.arrive().go("north 5", "east 4", "apply"), "/scorn/shops/bank 12,16")

    def test_out_through_the_gatehouse(self):
        player = self.arrive()
        self.assertEqual(player.go("east 15"), "/scorn/misc/gatehouse 1,7")
        self.assertEqual(player.go("east 26"), "/world/world_105_115 23,37")
