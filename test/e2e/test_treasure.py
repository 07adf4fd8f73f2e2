"""Random treasure, as players and operators meet it."""

import re

from support.case import Case
from support.program import DEBIAN_WORLD
from support.waiting import eventually
from support.world import thing

LISTS = """
treasure apple
  arch apple
end
treasure coins
  arch coin
    nrof 1000000000
end
"""


def marker(x, y, gives):
    return thing("pebble", x, y, name="marker", type=4, auto_apply=1, hp=1, randomitems=gives)


def shop_floor(x, y, gives):
    return thing("floor", x, y, type=68, auto_apply=1, randomitems=gives)


def chest(x, y, gives, **keys):
    return thing("sack", x, y, name="chest", type=4, hp=1, randomitems=gives, **keys)


class Treasure(Case):
    def setUp(self):
        super().setUp()
        self.world.write("/treasures", LISTS)

    def test_a_kill_of_the_server_neither_changes_nor_doubles_it(self):
        self.world.map("/town", ["@.."], marker(0, 0, "coins"), shop_floor(1, 0, "coins"),
                       chest(2, 0, "coins"))
        server = self.serve("swap.checkpoint=1h")
        round_trip = "get all", "east", "get all", "east", "open chest"
        seen = server.player().ask(*round_trip)
        self.assertEqual(len(set(re.findall(r"\d+ coins", "\n".join(seen)))), 3)
        server.kill()

        server = self.serve()
        self.assertEqual(server.player("Ann").ask(*round_trip), seen)
        eventually(lambda: "randomitems none" in self.stored("/town"), "the chest to be saved")
        server.kill()

        player = self.serve().player()
        self.assertEqual(player.ask("get all", "east", "get all"),
                         ["There is nothing like that here to pick up."] * 2)
        self.assertEqual(player.ask("east", "open chest"), seen[-2:])

    def test_a_chest_is_filled_by_whatever_first_needs_its_inside(self):
        first_uses = ("apply", "examine chest", "get chest", "put pebble in chest",
                      "get x from chest")
        self.world.map("/town", ["@" + "." * len(first_uses)], thing("pebble"),
                       *[chest(x + 1, 0, "apple") for x in range(len(first_uses))])
        player = self.serve().player()
        player.ask("get pebble")
        for use in first_uses:
            player.ask("east", use)
        player.ask("drop chest")
        eventually(lambda: self.stored("/town").count("arch apple") == len(first_uses),
                   "every chest to be saved with its apple")
        self.assertEqual(player.ask("get all from chest", "get all from chest"), [
            "You pick up: apple.", "There is nothing like that here to pick up."])

    def test_a_chest_that_was_carried_off_while_it_was_off_is_filled_once(self):
        self.world.map("/town", ["@"], chest(0, 0, "apple"))
        server = self.serve("world.treasure=off")
        self.assertEqual(server.player("Ann").ask("open chest", "get chest"),
                         ["You open the chest. It is empty.", "You pick up: chest."])
        server.stop()
        for setting in "on", "off", "on":
            server = self.serve(f"world.treasure={setting}")
            self.assertEqual(server.player("Ann").ask("open chest"),
                             ["You open the chest. It holds:", "  apple"])
            server.stop()

    def test_monsters_and_doors_leave_theirs_behind(self):
        self.world.map("/town", ["@.."], thing("rat", 1, 0, randomitems="apple", stand_still=1),
                       thing("door", 2, 0, randomitems="apple"))
        player = self.serve("game.monsters=on").player()
        player.ask("east", "east")
        self.assertEqual(player.underfoot(), ["apple", "floor"])
        player.ask("east")
        self.assertEqual(player.underfoot(), ["apple", "floor"])

    def test_goods_are_unpaid_until_they_are_carried_over_the_mat(self):
        mats = [thing("plank", x, 0, type=69, move_on="walk") for x in (2, 4)]
        self.world.map("/town", ["@..#.."], thing("sack"), shop_floor(0, 0, "apple"),
                       shop_floor(1, 0, "apple"), *mats)
        player = self.serve().player()
        self.assertEqual(player.underfoot()[0], "apple (unpaid)")
        player.ask("get apple (unpaid)", "east", "get apple")
        self.assertEqual(player.inventory(), ["apple (unpaid)"] * 2)
        self.assertIn("The shop asks no price. The goods are yours.", player.ask("east"))
        self.assertEqual(player.inventory(), ["apple"] * 2)

    def test_or_until_they_are_taken_back_to_the_start(self):
        self.world.map("/town", ["@."], shop_floor(1, 0, "apple"))
        player = self.serve().player()
        player.ask("east", "get apple")
        self.assertEqual(player.inventory(), ["apple (unpaid)"])
        self.assertIn("The shop asks no price. The goods are yours.", player.ask("recall"))
        self.assertEqual(player.inventory(), ["apple"])

    def test_only_cat_with_a_state_shows_it(self):
        self.world.map("/town", ["@"], marker(0, 0, "coins"))
        player = self.serve().player()
        count = player.underfoot()[0].split()[0]
        self.assertIn(f"arch coin\nnrof {count}\n", self.stored("/town"))
        published = self.world.file("/town").read_text()
        self.assertEqual(self.firebreak("cat", "/town").stdout, published)
        self.assertEqual(self.firebreak("cat", "/town", "--state", "state",
                                        "--set", "world.treasure=off").stdout, published)

    def test_a_bad_file_stops_the_server_unless_it_is_off(self):
        self.world.write("/treasures", "treasure apple\n  chance often\nend\n")
        self.assertIn("treasures:2: `chance` needs a whole number",
                      self.firebreak("serve", status=1).stderr)
        self.serve("world.treasure=off")

    def test_crossfires_weapon_shop_has_an_item_on_each_of_its_100_shop_floors(self):
        shop = self.firebreak("cat", "/scorn/shops/weaponshop", "--world", DEBIAN_WORLD,
                              "--state", "state").stdout
        self.assertEqual((shop.count("\nunpaid 1\n"), shop.count("\narch ")), (100, 826 + 100))
