"""Creatures: wandering, chasing, fighting, spawning, and never existing twice."""

from support.case import Case
from support.waiting import eventually
from support.world import field, thing

LIVELY = {"speed": 0.5, "hp": 20}


def count(text, name):
    return text.count(f"name {name}\n")


class Living(Case):
    def await_ticks(self, operator, ticks=100):
        operator.await_count("ticks", ticks)

    def await_stored(self, path, name, wanted):
        eventually(lambda: count(self.stored(path), name) == wanted, f"{wanted} {name} on {path}")


class Wandering(Living):
    def setUp(self):
        super().setUp()
        self.world.map("/pen", ["@=...", "==..."], thing("rat", 3, 1, unaggressive=1, **LIVELY))

    def test_only_maps_near_a_player_run(self):
        operator = self.serve().operator()
        operator.ask("goto /pen")
        before = operator.picture()
        eventually(lambda: operator.picture() != before, "the rat to move")
        self.assertEqual(operator.status()["actors"], 1)
        operator.ask("goto /town")
        operator.await_status(actors=0, maps_resident=2)

    def test_monsters_off_stills_them(self):
        operator = self.serve("game.monsters=off").operator()
        operator.ask("goto /pen")
        self.await_ticks(operator)
        self.assertEqual(operator.status()["checkpoints"], 0)

    def test_they_keep_off_unique_floors_which_a_reset_would_not_clear(self):
        self.world.map("/pen", ["@=._", "==__"], thing("rat", 2, 0, unaggressive=1, **LIVELY))
        operator = self.serve().operator()
        operator.ask("goto /pen")
        self.await_ticks(operator)
        self.assertEqual(operator.status()["checkpoints"], 0)


class Fighting(Living):
    def test_a_kill_drops_what_was_carried(self):
        self.world.map("/town", ["@."], thing("rat", 1, hp=12, holding=[thing("apple")]))
        player = self.serve().player()
        self.assertEqual(player.ask("east 9"), ["You hit the rat."] * 2
                         + ["You hit the rat, and kill it."])
        self.assertEqual(player.go("east"), "/town 1,0")
        self.assertEqual(player.underfoot(), ["apple", "floor"])

    def test_a_weapon_adds_its_damage(self):
        self.world.map("/town", ["@."], thing("rat", 1, hp=12), thing("pebble", type=15, dam=7))
        player = self.serve().player()
        self.assertEqual(player.ask("get pebble", "east")[1:], ["You hit the rat, and kill it."])

    def test_the_defeated_wake_at_the_start_with_their_belongings(self):
        self.world.map("/den", ["@...."], thing("rat", 4, dam=60, **LIVELY))
        operator = self.serve().operator()
        operator.send("create apple\r\ngoto /den\r\n")
        operator.expect("The rat defeats you.")
        eventually(lambda: operator.where() == "/town 0,0", "the player to wake")
        self.assertEqual(operator.inventory(), ["apple"])

    def test_a_wall_hides_a_player(self):
        self.world.map("/town", ["@#."], thing("rat", 2, dam=1, **LIVELY))
        operator = self.serve().operator()
        self.await_ticks(operator)
        self.assertEqual((operator.status()["actors"], operator.status()["chasing"]), (1, 0))

    def test_the_peaceful_step_aside_or_change_places(self):
        for plan, after in ((["@..", "#.#"], [".@.", "#r#"]), (["@.#"], ["r@#"])):
            with self.subTest(plan):
                self.world.map("/lane", plan, thing("rat", 1, unaggressive=1, dam=99))
                operator = (self.servers[0] if self.servers else self.serve()).operator()
                operator.ask("reset /lane", "goto /lane")
                self.assertEqual(operator.ask("east"), ["The rat steps aside."])
                self.assertEqual(operator.picture(), after)
                operator.quit()


class AcrossTiles(Living):
    def setUp(self):
        super().setUp()
        self.world.map("/east", field(30, 2), tile_path_4="west")

    def lure(self, archetype, holding=()):
        """Draws the hound onto /east, and then goes out of sight of both tiles."""
        self.world.map("/west", field(6, 2),
                       thing(archetype, 2, holding=holding, name="hound", **LIVELY),
                       tile_path_2="east")
        self.server = self.serve()
        operator = self.server.operator()
        operator.ask("goto /east 3 0")
        self.await_stored("/east", "hound", 1)
        operator.ask("goto /town")
        self.assertEqual(count(self.stored("/west"), "hound"), 0)
        return operator

    def test_a_follower_survives_its_home_leaving_and_coming_back(self):
        operator = self.lure("rat")
        operator.ask("swap /west", "swap /east", "goto /west 0 0", "goto /town", "swap /west")
        self.server.stop()
        self.assertEqual(count(self.stored("/west") + self.stored("/east"), "hound"), 1)

    def test_a_reset_of_its_home_does_not_make_two(self):
        for before in ([], ["swap /east"]):
            with self.subTest(before):
                operator = self.lure("rat")
                operator.ask(*before, "reset /west")
                self.assertEqual(count(self.stored("/west"), "hound"), 1)
                self.assertEqual(count(self.stored("/east"), "hound"), 0)
                self.server.stop()

                self.server = self.serve("game.monsters=off")
                operator = self.server.operator()
                operator.ask("goto /east 3 1")
                self.assertEqual("".join(operator.picture()).count("r"), 1)
                self.server.stop()

    def test_a_unique_thing_that_it_carried_off_outlasts_it(self):
        gem = thing("pebble", name="gem", unique=1)
        operator = self.lure("rat", [thing("sack", holding=[gem])])
        for commands in (["swap /east", "reset /west"], ["goto /east 20 0", "goto /town"],
                         ["reset /east"]):
            operator.ask(*commands)
            both = self.stored("/west") + self.stored("/east")
            self.assertEqual((count(both, "hound"), count(both, "gem")), (1, 1), commands)

    def test_and_outlasts_an_edit_of_the_map_that_it_was_carried_to(self):
        operator = self.lure("rat", [thing("pebble", name="gem", unique=1)])
        operator.ask("swap /east")
        self.world.map("/east", field(30, 3), tile_path_4="west")
        self.assertEqual(count(self.stored("/west") + self.stored("/east"), "gem"), 1)

    def test_a_multi_part_monster_follows_too(self):
        archetypes = self.world.file("/archetypes")
        self.world.write("/archetypes", archetypes.read_text() + (
            "Object ox\nglyph O\nalive 1\nmonster 1\nend\n"
            "More\nObject ox_2\nglyph O\nalive 1\nx 1\nend\n"))
        operator = self.lure("ox")
        operator.ask("swap /west", "goto /east 12 1")
        self.assertEqual("".join(operator.picture()).count("O"), 2)


class Generators(Living):
    def test_they_spawn_up_to_their_limit_across_swaps_and_replace_the_dead(self):
        nest = thing("pebble", 1, generator=1, no_pick=1, other_arch="rat", generator_limit=3,
                     speed=1)
        self.world.map("/nest", ["...", "...", "===", "@.."], nest)
        operator = self.serve().operator()

        def rats():
            return "".join(operator.picture()).count("r")

        operator.ask("goto /nest")
        eventually(lambda: rats() == 3, "three rats")
        operator.ask("goto /town", "swap /nest", "goto /nest")
        self.await_ticks(operator)
        self.assertEqual(rats(), 3)

        self.assertIn("You hit the rat, and kill it.",
                      operator.ask("goto /nest 1 0", "e", "goto /nest 1 0", "w", "goto /nest 1 0",
                                   "s", "goto /nest 1 0", "se", "goto /nest"))
        eventually(lambda: rats() == 3, "three rats again")

    def test_they_spawn_nothing_but_creatures(self):
        archetypes = self.world.file("/archetypes")
        self.world.write("/archetypes", archetypes.read_text()
                         + "Object mist\nglyph m\ngenerator 1\nother_arch mist\nspeed 1\nend\n")
        self.world.map("/town", ["@..."], thing("mist", 2))
        operator = self.serve().operator()
        self.await_ticks(operator)
        self.assertEqual(operator.picture(), ["@.m."])
