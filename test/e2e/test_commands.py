"""What any player can do, other than move and look."""

import re

from support.case import Case
from support.world import field, thing

REFUSAL_COLOUR = b"\x1b[38;5;209m"


class Items(Case):
    def stand_on(self, *things):
        self.world.map("/town", ["@."], *things)
        return self.serve().player()

    def test_an_item_is_carried_to_another_square(self):
        player = self.stand_on(thing("apple"), thing("coin", nrof=30))
        self.assertEqual(player.underfoot(), ["30 coins", "apple", "floor"])
        self.assertEqual(player.ask("get coins", "inventory"),
                         ["You pick up: 30 coins.", "You carry 0.3 kg:", "  30 coins"])
        self.assertEqual(player.underfoot(), ["apple", "floor"])
        self.assertEqual(player.ask("east", "drop coin", "i"),
                         ["You drop: 30 coins.", "You carry nothing."])
        self.assertEqual(player.underfoot(), ["30 coins", "floor"])

    def test_all_moves_a_pile_and_keeps_its_order(self):
        player = self.stand_on(thing("apple"), thing("key"), thing("pebble"))
        player.ask("get all", "east", "drop all")
        self.assertEqual(player.underfoot(), ["pebble", "key", "apple", "floor"])

    def test_all_can_be_narrowed_by_a_name(self):
        player = self.stand_on(thing("apple"), thing("key"), thing("apple"))
        player.ask("get all apple")
        self.assertEqual(player.inventory(), ["apple", "apple"])

    def test_a_whole_name_beats_part_of_one(self):
        player = self.stand_on(thing("pebble", name="ring"), thing("pebble", name="herring"))
        self.assertEqual(player.ask("get RING", "get ring"),
                         ["You pick up: ring.", "You pick up: herring."])

    def test_what_cannot_be_picked_up(self):
        player = self.stand_on(
            thing("key"), thing("floor"), thing("apple", no_pick=1), thing("pebble", weight=0),
            thing("book", no_drop=1), thing("coin", invisible=1))
        self.assertEqual(player.ask("get apple", "get pebble", "get book"), [
            f"You cannot pick up the {name}." for name in ("apple", "pebble", "book")])
        self.assertEqual(player.ask("get coin", "get key", "get all"),
                         ["There is nothing like that here to pick up."] * 3)

    def test_dropping_needs_something_that_is_carried(self):
        self.assertEqual(self.stand_on(thing("apple")).ask("drop", "drop apple", "drop all"), [
            "Drop what? Give a name, or `all`.", *["You carry nothing like that."] * 2])

    def test_a_container_travels_with_its_contents(self):
        player = self.stand_on(thing("sack", holding=[thing("apple")]))
        player.ask("get sack", "east", "drop sack")
        self.assertEqual(player.ask("examine sack"),
                         ["You see: sack, 0.3 kg. It holds:", "  apple"])

    def test_examine_reaches_the_squares_around(self):
        player = self.stand_on(thing("rat", 1, msg="Squeak."))
        self.assertEqual(player.ask("examine rat", "examine dragon"),
                         ["You see: rat.", "Squeak.", "You see nothing like that here."])

    def test_apply_reads_what_has_writing(self):
        player = self.stand_on(thing("book", msg="Once upon\na time."), thing("apple"))
        self.assertEqual(player.ask("apply apple"), ["You find no use for the apple."])
        player.ask("get book")
        self.assertEqual(player.ask("apply", "apply book"),
                         ["There is nothing here to apply.", "Once upon", "a time."])

    def test_a_sign_is_read_on_stepping_there(self):
        self.assertEqual(self.stand_on(thing("sign", 1, msg="Keep off.")).ask("east"),
                         ["Keep off."])


class Company(Case):
    def test_players_see_and_block_each_other(self):
        self.world.map("/town", ["@.."])
        server = self.serve()
        first, second = server.player(), server.player()
        self.assertEqual(second.where(), "/town 1,0")
        self.assertEqual(first.picture(), ["@@."])
        self.assertEqual(first.ask("east"), ["Your way is blocked: guest 2."])
        second.quit()
        self.assertEqual(first.go("east"), "/town 1,0")

    def test_only_one_of_them_gets_an_item(self):
        self.world.map("/town", ["%"])
        server = self.serve()
        players = [server.player() for _ in range(4)]
        for player in players:
            player.send("get apple\r\n")
        self.assertCountEqual([player.inventory() for player in players], [["apple"], [], [], []])

    def test_say_is_heard_nearby_and_not_elsewhere(self):
        self.world.map("/town", field(3, 1), tile_path_2="/east")
        self.world.map("/east", field(3, 1), tile_path_4="/town")
        self.world.map("/far", field(1, 1))
        server = self.serve()
        speaker, beside, next_tile, far = (server.operator() for _ in range(4))
        next_tile.ask("goto /east")
        far.ask("goto /far")
        self.assertEqual(speaker.ask("say Grüß Gott, 100%s"), ["You say: Grüß Gott, 100%s"])
        heard = ["guest 1 says: Grüß Gott, 100%s"]
        self.assertEqual([beside.ask(), next_tile.ask(), far.ask()], [heard, heard, []])

    def test_who_lists_those_who_have_logged_in(self):
        server = self.serve()
        player = server.player()
        server.operator()
        server.connect().expect("Name: ")
        self.assertEqual([" ".join(line.split()) for line in player.ask("who")],
                         ["2 players:", "guest 1 /town", "guest 2 /town (operator)"])


class Arguments(Case):
    # For each command that takes arguments, lines that would work without a further word.
    LINES = ("look apple", "get apple", "get all apple", "get 1 apple", "get coin from sack",
             "drop pebble", "drop all pebble", "put pebble in sack", "lock pebble", "unlock pebble",
             "open sack", "close sack", "apply sack", "examine apple", "lookat 1 0", "view on",
             "colour on", "password Ada", "help look", "help north", "goto /town",
             "goto /town 1 1",
             "summon Ada", "ghost on", "create apple", "create apple 2", "dump apple",
             "mapinfo /town", "maps bytes", "maps stored", "maps sort by bytes", "status json",
             "watch on", "swap /town", "reset /town", "characters visit", "kick Ada", "ban Ada",
             "unban Ada", "shutdown 5m", "shutdown cancel", "north", "east 2")

    def test_no_command_ignores_a_word(self):
        self.world.map("/town", field(5, 5), thing("apple"), thing("sack", holding=[thing("coin")]))
        server = self.serve()
        operator, _ = server.operator(), server.player("Ada")
        operator.ask("create pebble", "shutdown 1h")
        rows = re.findall(r"^  (\w+) (\S?)", "\n".join(operator.ask("help")), re.MULTILINE)
        self.assertGreater(len(rows), 40)
        lines = [*self.LINES, f"dm {server.token()}", *(name for name, _ in rows)]
        takes_more = {name for name, usage in rows if usage}
        self.assertEqual(takes_more - {line.split()[0] for line in lines if " " in line},
                         {"say", "announce"})

        for line in lines:
            with self.subTest(line):
                start = len(operator.transcript)
                answer = operator.ask(f"{line} xyzzy")
                if line.startswith(("say", "announce", "goto", "mapinfo")):
                    self.assertIn("xyzzy", " ".join(answer))
                else:  # The other refusal is that of the marker which ends the answer.
                    self.assertEqual(len(answer), 1, answer)
                    self.assertEqual(operator.transcript[start:].count(REFUSAL_COLOUR), 2, answer)
        self.assertEqual(operator.ask("inventory Ada"), ["Too many words. Usage: inventory"])
        self.assertEqual(operator.ask("open sack", "close apple", "close sack")[-2:],
                         ["What you have open is the sack.", "You close the sack."])
        self.assertIn("Sort by", operator.ask("maps xyzzy bytes")[0])
        self.assertEqual((operator.where(), operator.inventory()), ("/town 0,0", ["pebble"]))


class Help(Case):
    def test_lists_only_what_the_player_may_do(self):
        server = self.serve()
        for_players, for_operators = ({line.split()[0] for line in client.ask("help")}
                                      for client in (server.player(), server.operator()))
        self.assertLessEqual({"look", "get", "drop", "inventory", "apply", "examine", "say", "who",
                              "help", "quit", "where", "dm"}, for_players)
        self.assertLessEqual({"goto", "create", "maps", "memory", "swap", "reset", "status",
                              "reload", "shutdown"}, for_operators - for_players)

    def test_on_drop_warns_of_resets(self):
        self.assertIn("resets to its published state", " ".join(
            self.serve().player().ask("help drop")))

    def test_a_misspelt_command_gets_the_nearest(self):
        self.assertEqual(self.serve().player().ask("nroth", "", "  ", "xyzzy"), [
            "Unknown command `nroth`. Did you mean `north`?",
            "Unknown command `xyzzy`. Try `help`."])
