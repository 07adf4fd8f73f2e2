"""Whatever name is shown can be typed back, and `all` goes on past what is refused."""

from support.case import Case
from support.stream import to_bytes
from support.world import field, map_text, thing


class Things(Case):
    def test_each_answers_to_the_name_that_is_listed(self):
        things = [thing("apple", name=name) for name in (
            "café crème", "two  spaces", "a\ttab", "bell\x07s", "no\xa0break", "all seeing eye",
            "#1", "7 league boots", "note from sack", "ring in sack")]
        things += [thing("coin", nrof=3, title="of  Zoë"), thing("sack", nrof=2, name_pl="sacks")]
        for encoding in ("utf-8", "latin-1"):
            self.world.write(f"/{encoding}", map_text(["@"], *things).encode(encoding))
        player = self.serve().operator()
        for encoding in ("utf-8", "latin-1"):
            player.go(f"goto /{encoding}")
            *names, _ = player.underfoot()
            self.assertEqual(len(names), len(things))
            for name in names:
                for typed in (name, name.upper(), " ".join(name.split())):
                    with self.subTest(typed, encoding=encoding):
                        self.assertIn(f"You see: {name},", player.ask(f"examine {typed}")[0])
                        self.assertEqual(player.ask(f"get {typed}", f"drop {typed}"),
                                         [f"You pick up: {name}.", f"You drop: {name}."])

    def test_other_ways_to_write_a_name(self):
        self.world.map("/town", ["@"], thing("coin", nrof=13), thing("apple", name="épée [+1]"),
                       thing("book", title="of Suffering"))
        player = self.serve().player()
        for typed, name in (("e\u0301pe\u0301e (+1)", "épée [+1]"), (b"\xe9p\xe9e", "épée [+1]"),
                            ("thirteen coins", "13 coins"), ("book of Suf", "book of Suffering")):
            with self.subTest(typed):
                self.assertIn(name, player.ask(b"x " + to_bytes(typed))[0])
        self.assertEqual(player.ask("get ring"), ["There is nothing like that here to pick up."])
        self.assertEqual(player.ask("get 3 coins"), ["You pick up: 3 coins."])

    def test_a_player_can_be_examined(self):
        server = self.serve()
        _, second = server.player(), server.player()
        self.assertEqual(second.ask("examine Guest 1"), ["You see: guest 1."])


class Maps(Case):
    def test_each_answers_to_its_path_as_shown_and_to_its_title(self):
        self.world.map("/caf\udce9", field(2, 2), name="The  Café")
        self.world.map("/level 2", field(2, 2))
        self.world.write("/town", map_text(["@."], tile_path_2="/café", tile_path_3="/level 2")
                         .encode("latin-1"))
        player = self.serve().operator()
        player.ask("look")
        for typed, place in (("/café 1,1", "/café 1,1"), ("/level 2", "/level 2 0,0"),
                             ("/level 2 1,1", "/level 2 1,1"), ("the café", "/café 0,0")):
            with self.subTest(typed):
                self.assertEqual(player.go(f"goto {typed}"), place)


class All(Case):
    def player(self, *things):
        self.world.map("/town", ["@"], *things)
        return self.serve().player()

    def test_a_quiver_takes_the_arrows_and_says_once_what_it_holds(self):
        player = self.player(thing("apple"), thing("pebble", name="arrow", race="arrows"),
                             thing("book"), thing("pebble", name="bolt", race="arrows"),
                             thing("sack", name="quiver", race="arrows"))
        player.ask("get all")
        self.assertEqual(player.ask("put all in quiver"), [
            "The quiver holds only arrows.", "You put away: arrow.", "You put away: bolt."])
        self.assertEqual(player.ask("put all in quiver"), ["The quiver holds only arrows."])

    def test_what_does_not_fit_takes_no_room(self):
        player = self.player(*[thing("book")] * 12, thing("apple"), thing("sack", container=300))
        player.ask("get all")
        self.assertEqual(player.ask("put all in sack"),
                         ["The book will not fit in the sack."] * 10
                         + ["You put away: apple.", "You cannot put away 2 more."])

    def test_what_is_fixed_in_a_container_is_named_and_passed_over(self):
        player = self.player(thing("sack", holding=[
            thing("apple"), thing("book", no_pick=1), thing("pebble")]))
        self.assertCountEqual(player.ask("get all from sack"), [
            "You pick up: apple.", "You cannot pick up the book.", "You pick up: pebble."])
