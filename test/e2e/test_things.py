"""Stacks, containers, teleporters and shop mats."""

from support.case import Case
from support.waiting import eventually
from support.world import field, thing


class Stacks(Case):
    def test_they_split_and_merge(self):
        self.world.map("/town", ["@"], thing("coin", nrof=10))
        player = self.serve().player()
        self.assertEqual(player.ask("get 3 coins"), ["You pick up: 3 coins."])
        player.ask("get 4 coin", "drop 1 coin")
        self.assertEqual(player.inventory(), ["6 coins"])
        self.assertEqual(player.underfoot(), ["4 coins", "floor"])
        player.ask("get 99 coins")
        self.assertEqual((player.inventory(), player.underfoot()), (["10 coins"], ["floor"]))

    def test_only_like_things_that_can_be_counted_merge(self):
        self.world.map("/town", ["@"], thing("coin", value=0), thing("coin"),
                       thing("coin", mint="old"), thing("apple"), thing("apple"),
                       thing("coin", nrof=2**31 - 2))
        player = self.serve().player()
        player.ask("get all")
        self.assertCountEqual(player.inventory(),
                              ["2 coins", "coin", "apple", "apple", f"{2**31 - 2} coins"])


class Containers(Case):
    def test_they_open_and_hold_things_across_a_swap(self):
        self.world.map("/shed", ["@"], thing("sack", no_pick=1, holding=[thing("apple")]))
        operator = self.serve().operator()
        operator.ask("goto /shed", "create coin 5")
        self.assertEqual(operator.ask("apply"), ["You open the sack. It holds:", "  apple"])
        operator.ask("get apple", "put 2 coins in sack", "goto /town", "swap /shed", "goto /shed")
        self.assertEqual(operator.ask("get coins"), ["There is nothing like that here to pick up."])
        self.assertEqual(operator.ask("get all from sack"), ["You pick up: 2 coins."])
        self.assertCountEqual(operator.inventory(), ["5 coins", "apple"])

    def test_crossfires_chests_open_too_but_not_its_markers_for_random_treasure(self):
        self.world.map("/town", ["@"], thing("sack", name="chest", type=4, holding=[thing("key")]),
                       thing("sack", name="marker", type=4, auto_apply=1))
        player = self.serve().player()
        self.assertEqual(player.ask("open marker", "apply", "get key"), [
            "There is no such container here.", "You open the chest. It holds:", "  key",
            "You pick up: key."])

    def test_one_with_several_parts_opens_from_any_of_them(self):
        self.world.write("/archetypes", self.world.file("/archetypes").read_text()
                         + "Object cart\ntype 122\nend\nMore\nObject cart_2\nx 1\nend\n")
        self.world.map("/town", [".@"], thing("cart"))
        self.assertEqual(self.serve().player().ask("apply", "close"),
                         ["You open the cart. It is empty.", "You close the cart."])

    def test_each_thing_that_is_put_in_takes_from_the_room(self):
        self.world.map("/town", ["@"], *[thing("apple")] * 4, thing(
            "sack", no_pick=1, container=650, holding=[thing("pebble")]))
        self.assertEqual(self.serve().player().ask("get all", "put all in sack")[4:],
                         ["You put away: apple."] * 3 + ["The apple will not fit in the sack."])

    def test_what_they_refuse(self):
        self.world.map("/town", ["@"], thing("sack", name="pouch", container=100),
                       thing("sack", name="quiver", race="arrows"), thing("apple"),
                       thing("sack", name="safe", slaying="brass"), thing("key", no_pick=1))
        player = self.serve().player()
        player.ask("get all")
        for command, answer in {
            "put apple in pouch": "The apple will not fit in the pouch.",
            "put apple in quiver": "The quiver holds only arrows.",
            "put pouch in pouch": "The pouch will not fit in the pouch.",
            "put apple in safe": "The safe is locked.",
            "get all from safe": "The safe is locked.",
        }.items():
            self.assertEqual(player.ask(command), [answer])

    def test_they_nest_only_so_deep(self):
        self.world.map("/town", ["@"], *(thing("sack", name=f"bag{n:02}") for n in range(12)))
        player = self.serve().player()
        player.ask("get all")
        answers = player.ask(*(f"put bag{n:02} in bag{n + 1:02}" for n in range(8)))
        self.assertEqual(answers[-2:], ["You put away: bag06.",
                                        "The bag07 will not fit in the bag08."])

    def test_what_was_put_in_a_published_one_outlives_an_edit(self):
        self.world.map("/shed", ["@"], thing("sack", no_pick=1))
        operator = self.serve().operator()
        operator.ask("goto /shed", "create apple", "put apple in sack", "goto /town", "swap /shed")
        self.world.map("/shed", ["@."])
        operator.ask("goto /shed")
        self.assertEqual(operator.underfoot(), ["apple", "floor"])


class Teleporters(Case):
    def arrives(self, player, where):
        eventually(lambda: player.where() == where, f"the player to be at {where}")

    def test_to_another_map_within_the_map_and_to_a_partner(self):
        def pad(x, **keys):
            return thing("sign", x, type=41, speed=0.5, **keys)

        self.world.map("/town", ["@."], pad(1, slaying="/hall", hp=0, sp=0))
        self.world.map("/hall", field(20, 1), pad(1, hp=9), pad(10), pad(14))
        player = self.serve().player()
        for where in ("/hall 0,0", "/hall 9,0", "/hall 15,0"):
            player.ask("east")
            self.arrives(player, where)

    def test_one_moves_things_within_the_map(self):
        self.world.map("/town", ["@.."], thing("sign", 1, type=41, speed=0.5, hp=2),
                       thing("apple", 1))
        player = self.serve().player()
        eventually(lambda: player.picture() == ["@?%"], "the apple to be moved")

    def test_shop_mats_lead_in_and_out(self):
        mats = [thing("sign", x, type=69, move_on="walk") for x in (1, 3)]
        self.world.map("/town", ["@.#.."], *mats)
        player = self.serve().player()
        self.assertEqual(player.go("east 3"), "/town 4,0")
        self.assertEqual(player.go("west"), "/town 0,0")
