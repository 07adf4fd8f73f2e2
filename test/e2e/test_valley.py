"""The bundled world: the tour that docs/playing.md gives, and what release 0.1 stored there."""

import re
import shutil

from support import program
from support.case import Case
from support.program import BUNDLED_WORLD, SOURCE
from support.waiting import eventually

MARKET = "/town 15,15"


class Valley(Case):
    def open_valley(self, *settings):
        self.server = self.serve(f"world.path={BUNDLED_WORLD}", "state=state", *settings)

    def follow_signpost(self, player, place):
        """Walks from the start as the signpost there says, and returns where that leads."""
        text = "\n".join(player.ask("recall", "north", "south"))
        return player.go(*re.search(rf"{place}: (.*)", text)[1].split(", "))


class Tour(Valley):
    def test_the_store_is_stocked_and_lets_goods_out(self):
        self.open_valley()
        guest = self.server.player()
        self.assertEqual(self.follow_signpost(guest, "store"), "/houses/shop 6,10")
        self.assertEqual(guest.go("north 2"), "/houses/shop 6,5")
        guest.ask("northwest", "get all", "west", "get all")
        self.assertRegex("\n".join(guest.inventory()), "unpaid")
        self.assertEqual(guest.go("southeast", "southeast", "south 2"), "/town 25,14")
        self.assertRegex("\n".join(guest.inventory()), r"\A(?!.*unpaid).")

    def test_no_text_speaks_of_a_symbol_that_only_a_terminal_draws(self):
        texts = [text for file in BUNDLED_WORLD.rglob("*") if file.is_file()
                 for text in re.findall(r"(?ms)^msg\n(.*?)^endmsg$", file.read_text())]
        self.assertGreater(len(texts), 100)
        self.assertEqual([word for text in texts for word in text.split()
                          if not re.search(r"\w", word) and f"@match {word}" not in text], [])

    def test_the_pedlar_talks(self):
        self.open_valley()
        guest = self.server.player()
        self.assertIn("  say cave: What is in the cave?", guest.ask("north", "east 6", "say hello"))
        self.assertRegex(guest.ask("say cave")[1], "^pedlar says: It is never the same twice")

    def test_each_character_has_a_home_that_keeps_things(self):
        self.open_valley()
        ada = self.server.player("Ada")
        self.assertEqual(self.follow_signpost(ada, "home of your own"), "/~Ada/houses/home 5,5")
        ada.ask("west 3", "get loaf", "east 6", "put loaf in chest")
        self.server.stop()

        self.open_valley()
        ada, bob = self.server.player("Ada"), self.server.player("Bob")
        self.assertIn("  loaf", ada.ask("open chest"))
        self.assertEqual(ada.go("west 3", "south"), "/town 4,14")
        ada.ask("west")
        self.assertEqual(self.follow_signpost(bob, "home of your own"), "/~Bob/houses/home 5,5")
        self.assertEqual(bob.ask("east 3", "open chest"), ["You open the chest. It is empty."])

    def test_only_the_right_levers_lead_to_the_strongroom(self):
        for gates in ("walk", "signal"):
            self.open_valley(f"game.gates={gates}")
            self.solve_the_lever_house(self.server.operator())
            self.server.stop()

    def pull(self, player, x):
        """From the middle of the hall and back. Then it waits for the pit to come to rest."""
        out, back = {2: ("southwest", "northeast"), 4: ("south", "north"),
                     6: ("southeast", "northwest")}[x]
        player.ask(f"{out} 2", "apply", f"{back} 2")
        player.await_count("ticks", 12)

    def assert_falls(self, player):
        x, y = re.fullmatch(r"/houses/levers (\d+),(\d+)", player.go("east 12")).groups()
        self.assertGreater(int(y), 8)
        to_ladder = [{8: "east", 10: "west"}.get(int(x)), {9: "south", 11: "north"}.get(int(y))]
        self.assertEqual(player.go(*filter(None, to_ladder), "apply"), "/houses/levers 4,3")

    def solve_the_lever_house(self, player):
        red, blue, green = 2, 4, 6
        self.assertEqual(self.follow_signpost(player, "lever house"), "/houses/levers 4,1")
        player.ask("reset", "south 2")
        for lever in (green, red, blue, red):
            self.assert_falls(player)
            self.pull(player, lever)
        self.assertEqual(player.go("east 12"), "/houses/levers 16,3")
        player.ask("apply", "get all")
        self.assertIn("brass medal", player.inventory())
        self.assertEqual(player.go("west 12", "north 3"), "/town 5,16")

    def test_the_cave_goes_on_and_leads_back(self):
        self.open_valley("game.monsters=off")
        operator = self.server.operator()
        self.assertRegex(self.follow_signpost(operator, "endless cave"), "^/random/")
        self.assertEqual(operator.go("apply"), "/town 13,18")
        operator.ask("apply")
        for level in range(1, 4):
            path = operator.where().split()[0]
            text = eventually(lambda: self.level_text(path), "the level to be stored")
            self.assertIn(f"name The Endless Cave, level {level}\n", text)
            self.assertRegex(text, "arch treasure_chest\n")
            self.assertRegex(text, "arch (pit_rat|cave_bat)\n")
            x, y = re.search(r"(?s)arch ladder_down\n.*?\nx (\d+)\ny (\d+)\nend", text).groups()
            operator.ask(f"goto {path} {x} {y}", "apply")
        self.assertEqual(operator.go("recall"), MARKET)

    def level_text(self, path):
        return program.run("cat", path, "--world", BUNDLED_WORLD, "--state", "state",
                           cwd=self.folder).stdout


class Released(Valley):
    """test/released/write_valley.py shows what was played."""

    def setUp(self):
        super().setUp()
        (self.folder / "state").mkdir()
        shutil.copyfile(SOURCE / "test/released/valley-0.1.db", self.folder / "state/firebreak.db")
        self.open_valley("swap.reset=off")

    def test_characters_have_their_things_and_can_walk_to_the_market(self):
        ada, bob = self.server.player("Ada"), self.server.player("Bob")
        self.assertCountEqual(ada.inventory(), ["2 apples", "3 copper coins"])
        self.assertEqual(ada.go("northeast 2", "north"), MARKET)
        self.assertEqual(bob.inventory(), ["sword"])
        self.assertEqual(bob.go("south", "west 9"), "/town 16,15")

    def test_what_they_put_down_is_where_they_left_it(self):
        ada = self.server.operator("Ada")
        for place, name in (("/houses/cottage 10 3", "2 copper coins"), ("/town 4 14", "apple"),
                            ("/town 13 18", "copper coin"), ("/town 25 14", "copper coin"),
                            ("/town 5 16", "basket")):
            ada.ask(f"goto {place}")
            self.assertEqual(ada.underfoot()[0], name)
        self.assertIn("  garnet", ada.ask("open basket"))
