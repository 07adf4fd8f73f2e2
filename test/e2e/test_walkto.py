"""`walkto` and `walk_stop`, with which the play page walks to a square that was clicked."""

from support.case import Case
from support.graphical import ncom
from support.program import BUNDLED_WORLD, DEBIAN_WORLD
from support.web import ANY_HTTP_PORT
from support.websocket import WebSocketClient
from support.world import field, thing, way

NO_WAY = "You can find no way there."


class WalkTo(Case):
    def enter(self, *settings):
        self.server = self.serve(ANY_HTTP_PORT, "game.monsters=off", *settings)
        self.client = WebSocketClient(self.server)
        self.addCleanup(self.client.close)
        self.client.log_in()
        self.client.command(f"dm {self.server.token()}")
        self.client.command("look")  # It waits for all that is in view to load.

    def where(self):
        return self.client.command("where")[-1].removeprefix("You are at ").rstrip(".")

    def walk(self, dx, dy):
        """Returns what was said on the way. The squares are counted from a new map."""
        self.client.click("setup mapsize 25x25")
        return self.client.command(f"walkto {dx} {dy}")

    def test_it_goes_round_all_that_blocks_or_diverts_and_touches_none_of_it(self):
        self.world.map("/cellar", ["@"])
        self.world.map(
            "/town", ["...#...", "...~...", "...r...", "...L...", "...G...", "@......",
                      *field(7, 7)],
            way("portal", 3, 5, "/cellar"), way("portal", 3, 6, "/cellar", invisible=1),
            way("stairs", 3, 7, "/cellar", type=41, speed=1),
            thing("portal", 3, 8, type=69), thing("portal", 0, 11, type=69),
            thing("portal", 3, 9, type=95, hp=0, sp=0),
            thing("window", 3, 10, can_roll=1, weight=1000), thing("window", 3, 11),
            thing("sign", 3, 12, move_on="walk", msg="The one way through."))
        self.enter()
        self.assertEqual((self.walk(6, 0), self.where()),
                         (["The one way through."], "/town 6,5"))

    def test_it_opens_a_door_and_crosses_the_edge_of_a_tile(self):
        self.world.map("/town", ["@#.", ".D.", "##."], tile_path_2="/east")
        self.world.map("/east", ["#..", "#.#", "..#"], tile_path_4="/town")
        self.enter()
        self.assertEqual((self.walk(5, 0), self.where()), (["You open the door."], "/east 2,0"))

    def test_it_ends_as_near_as_it_can_get_and_says_why(self):
        self.world.map("/town", ["@..=.", "...==", "#L###", "....."], way("portal", 0, 1, "/hall"))
        self.world.map("/hall", ["@"])
        self.enter()
        self.assertEqual((self.walk(4, 0), self.where()), ([NO_WAY], "/town 2,0"))
        self.assertEqual(self.walk(1, 0), ["Your way is blocked: window."])
        self.assertEqual(self.walk(-2, 3), ["Your way is blocked: locked door."])
        for square in (9, 0), (2**31 - 1, -2**31):
            self.assertEqual(self.walk(*square), [NO_WAY])
        self.assertEqual(self.client.command("walkto 1"), ["Usage: walkto X Y"])

        self.client.command("goto /town 2 1")
        self.walk(-2, 0)
        self.assertEqual(self.where(), "/hall 0,0")  # An exit is taken if it is the goal.

    def test_its_square_is_counted_from_the_last_new_map(self):
        self.world.map("/town", field(9, 3), enter_x=1, enter_y=1)
        self.enter()
        self.client.command("east 4")
        self.client.command("walkto 2 1")
        self.assertEqual(self.where(), "/town 3,2")

    def assert_shop_is_open(self, path, door, goods):
        self.client.command("goto %s %d %d" % (path, *door))
        for here, there in (door, goods), (goods, door):
            self.walk(there[0] - here[0], there[1] - here[1])
            self.assertEqual(self.where(), "%s %d,%d" % (path, *there))

    def test_it_reaches_the_goods_in_the_valleys_shop(self):
        self.enter(f"world.path={BUNDLED_WORLD}")
        self.assert_shop_is_open("/houses/shop", (6, 10), (2, 2))

    def test_it_reaches_the_goods_in_scorns_shops(self):
        self.enter(f"world.path={DEBIAN_WORLD}")
        self.assert_shop_is_open("/scorn/shops/generalshop", (16, 16), (8, 8))
        self.assert_shop_is_open("/scorn/shops/weaponshop", (11, 19), (12, 9))
        self.assert_shop_is_open("/scorn/shops/foodshop", (5, 18), (8, 18))

    def test_walk_stop_ends_a_typed_walk_and_what_waits_behind_it(self):
        self.world.map("/town", field(50, 5), tile_path_2="/town", tile_path_4="/town")
        self.enter()
        self.client.tell(ncom(100, "east 1000"), ncom(101, "south 3"))
        self.client.until(lambda: self.client.scrolls)
        self.client.tell(ncom(102, "walk_stop"))
        for _ in range(3):
            self.client.await_packet("comc")
        self.assertLess(len(self.client.scrolls), 1000)
        self.assertIn("typed after the walk is dropped", str(self.client.messages))
        self.assertRegex(self.where(), ",0$")
