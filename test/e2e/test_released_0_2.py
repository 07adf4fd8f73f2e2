"""What 0.2 left on an operator's disk: a state folder in the store's format 2.

test/released/write_state_0_2.py shows what was imported and played to make it."""

import json
import re
import shutil
import time

from support.released import NO_RESETS, RELEASES, STILL, Released
from support.waiting import eventually

RELEASE = RELEASES / "0.2"
LEVEL = "/random/town0000"

# Its maps include treasure and a level, so a change to the roll or to the generator shows here.
SEEN = json.loads((RELEASE / "seen.json").read_text())

# A map resets two hours after its players leave, and one that they were on two hours later still.
LAST_DEADLINE = SEEN["time"] + 4 * 3600 + 1


def stones(numbers, position=""):
    return "".join(f"arch pebble|name stone {number}|{position}end|" for number in numbers)


HOUND = "arch rat|name hound|speed 0.5|hp 20|x 17|arch pebble|name bone|end|end|"
WIRED = "connected 1|activate_on_push 1|activate_on_release 1"
STORED = {
    "/town": f"arch book|name diary|msg|{'Rain again.|' * 100}endmsg|end|arch coin|nrof 5|x 2|end|"
             "arch stairs|slaying flat|hp -1|sp -1|unique 1|x 3|end|"
             "arch stairs|slaying /!|hp -1|sp -1|msg|xsize 10|ysize 10|layoutstyle onion|endmsg|"
             "x 4|end|",
    "/home": "arch apple|x 1|end|arch coin|nrof 3|x 1|end|",
    "/cellar": "",
    "/quarry": stones([*range(150, 200), *range(201, 300), 7], "x 1|"),
    "/west": "",
    "/works": f"arch sign|name lever|type 93|{WIRED}|value 1|end|"
              f"arch gate|{WIRED}|signalled 1|value 1|move_block 0|speed 0|x 1|end|",
    "/inn": "arch key|x 1|end|arch book|name menu|x 1|end|",
    "/vault": "arch coin|nrof 40|x 1|end|",
    "/flat": "arch apple|x 1|end|",
    "/~Ada/flat": "arch apple|x 2|end|",
    "/~Cy/flat": "arch apple|x 1|end|arch book|name atlas|x 2|end|",
}


class State(Released):
    release = RELEASE

    def serve(self, *settings):
        return super().serve(NO_RESETS, STILL, "game.gates=signal", *settings)

    def assert_whole(self, changes=None):
        self.assertEqual({path: self.things_on(path) for path in STORED}, STORED | (changes or {}))
        self.assertEqual({path: self.printed(path) for path in SEEN["maps"]}, SEEN["maps"])

    def test_the_commands_that_only_read_see_all_of_it_and_change_nothing(self):
        self.assertEqual(self.firebreak("store", "verify").stdout,
                         "26 squares of 13 maps, and 5 players: 0 damaged, 0 set aside earlier, "
                         "0 whose map is gone\n")
        self.firebreak("store", "backup", "copy")
        self.firebreak("store", "plan")
        self.firebreak("store", "move", "/home", "/nowhere", status=1)
        self.firebreak("store", "give", "Ada", "/home", status=1)
        self.assert_whole()
        for file in ("state/firebreak.db", "state/firebreak.db-wal"):
            self.assertEqual((self.folder / file).read_bytes(), (RELEASE / file).read_bytes())

        shutil.rmtree(self.folder / "state")
        (self.folder / "state").mkdir()
        (self.folder / "copy").rename(self.folder / "state" / "firebreak.db")
        self.assert_whole()

    def test_it_is_whole_after_an_edit_that_comes_before_the_upgrade(self):
        self.edit_every_map()
        self.assert_whole()
        self.assertIn("first start the server once", self.firebreak("store", "plan").stdout)
        server = self.serve()
        server.operator().ask(*(f"goto {path}" for path in STORED if path != "/cellar"))
        server.stop()
        self.assertEqual(len(server.logged("warning .* must guess .* with the old files")), 1)
        self.assert_whole({"/cellar": "arch pebble|name lamp|x 2|end|"})

    def test_the_upgrade_takes_the_bases_so_that_a_later_edit_merges_exactly(self):
        self.serve().stop()
        self.edit_every_map()
        self.world.write("/works", self.world.file("/works").read_text().replace(
            "connected 1", "connected 2"))
        self.world.write("/home", self.world.file("/home").read_text() + "arch book\nx 1\nend\n")
        self.assertNotIn("guess", self.firebreak("store", "plan").stdout)
        self.assertEqual(self.things_on("/works"),
                         STORED["/works"].replace("ted 1", "ted 2").replace("speed 0|", ""))
        self.assertEqual(self.things_on("/home"), "arch book|x 1|end|" + STORED["/home"])

    def test_a_move_takes_strays_levels_and_overlays_along(self):
        for name in "west", "town", "inn":
            self.world.file(name).rename(self.world.file(f"{name}2"))
        self.assertIn("/inn: the map is gone", self.firebreak("store", "plan").stdout)
        for name in "west", "town", "inn":
            self.firebreak("store", "move", name, f"{name}2")
        self.assertIn(" 0 damaged", self.firebreak("store", "verify").stdout)
        self.assertEqual(self.printed("/east"),
                         re.sub(r"(strayed_from \d+ /west)", r"\g<1>2", SEEN["maps"]["/east"]))
        self.assertEqual(self.things_on("/inn2"), STORED["/inn"])
        server = super().serve(NO_RESETS, STILL, "world.start.map=/town2")
        bob = self.log_in(server, "Bob", "pässword 2")
        self.assertEqual([bob.go("apply"), bob.go("apply")], ["/town2 4,0", SEEN["bob_place"]])

    def test_a_map_that_is_gone_at_the_upgrade_is_whole_when_it_is_back(self):
        text = self.world.file("/home").read_text()
        self.world.file("/home").unlink()
        self.firebreak("store", "give", "Bob", "/home")
        self.world.write("/home", text)
        self.assertEqual(self.things_on("/home"), "")

    def test_some_of_it_is_only_in_the_wal(self):
        for suffix in ("wal", "shm"):
            (self.folder / "state" / f"firebreak.db-{suffix}").unlink()
        self.assertEqual(self.things_on("/home"), "arch apple|x 1|end|")
        self.assertNotIn("stone 7|", self.things_on("/quarry"))
        self.firebreak("cat", LEVEL, "--state", "state", "--set", NO_RESETS, status=1)

    def test_characters_have_their_passwords_places_and_belongings(self):
        # Nothing is saved before the stop, so the log can have no word of a slow disk.
        server = self.serve("swap.checkpoint=1h", "swap.timeout=off")
        ada = self.log_in(server, "Ada", "open sesame")
        self.assertEqual((ada.where(), ada.inventory()),
                         ("/~Ada/flat 0,0", [SEEN["ada_coins"], "key", "sack"]))
        self.assertEqual(ada.ask("examine sack")[1:], ["  5 coins", "  purse"])
        bob = self.log_in(server, "Bob", "pässword 2")
        self.assertEqual((bob.where(), bob.inventory()),
                         (SEEN["bob_place"], ["apple", "3 coins"]))
        cy = self.log_in(server, "Cy", "open sesame")
        self.assertEqual((cy.where(), cy.inventory()), ("/inn 1,0", ["9 coins"]))
        self.assertEqual(self.log_in(server, "Dee", "stones").go("east", "drop all"), "/quarry 2,0")

        # The level's way back leads to the exit, and that to the same level again.
        self.assertEqual([bob.go("apply"), bob.go("apply")], ["/town 4,0", SEEN["bob_place"]])
        self.assertEqual(server.operator().status()["checkpoints"], 0)
        server.stop()
        self.assertEqual(server.logged(r"^\S+ (warning|error) "), [])

        quarry = self.things_on("/quarry")
        self.assertCountEqual(map(int, re.findall(r"stone (\d+)", quarry)), range(300))
        self.assert_whole({"/quarry": quarry, "/cellar": "arch pebble|name lamp|x 2|end|"})

    def test_the_lever_is_still_pulled_and_taken_treasure_stays_taken(self):
        server = self.serve()
        operator = server.operator()
        self.assertEqual(operator.go("goto /works 0 0", "east", "west"), "/works 0,0")
        self.assertEqual(operator.go("east 2"), "/works 2,0")
        operator.ask("west 2", "apply")
        eventually(lambda: "move_block 0" not in self.things_on("/works"), "the gate to shut")

        untaken, = re.findall(r"nrof (\d+)", SEEN["maps"]["/mine"])
        self.assertEqual([self.pile(operator, "/mine", x) for x in range(2)],
                         [["floor"], [f"{untaken} coins", "floor"]])
        self.assertNotIn("coins", str(operator.ask("east", "open chest")))
        self.assertIn("coins", str(operator.ask("east", "open chest")))

    def test_resets_keep_what_lasts_and_bring_back_the_rest(self):
        server = self.serve()
        server.operator().ask(*(f"reset {path}" for path in (
            "/home", "/vault", "/~Ada/flat", "/inn", "/west", "/mine", LEVEL)))
        server.stop()
        for path in "/home", "/vault", "/~Ada/flat":
            self.assertEqual(self.things_on(path), STORED[path])
        self.assertEqual(self.things_on("/inn"), "arch apple|end|" + STORED["/inn"])
        self.assertRegex(SEEN["maps"]["/east"], r"strayed_from \d+ /west")
        self.assertEqual((self.things_on("/west"), self.things_on("/east")), (HOUND, ""))
        self.assertNotIn("value 1", self.things_on("/works"), "it is in the group of /mine")
        self.assertEqual(self.things_on("/mine").count("arch coin"), 2)

        bob = self.log_in(self.serve(), "Bob", "pässword 2")
        self.assertEqual((bob.where(), bob.inventory()), ("/town 0,0", ["apple", "3 coins"]))
        self.assertRegex(bob.go("east 4", "apply"), "^/random/town0001 ")

    def test_its_reset_deadlines_still_count(self):
        if time.time() < LAST_DEADLINE:
            self.skipTest("by this machine's clock they are still to come")
        server = super().serve(STILL)
        for path in ("/home", "/inn", "/works", "/mine", LEVEL):
            server.await_log(f"reset {path}$")
        server.stop()
        self.assertEqual([self.things_on(path) for path in ("/home", "/inn", "/~Cy/flat")],
                         [STORED["/home"], "arch apple|end|" + STORED["/inn"], STORED["/~Cy/flat"]])

    def test_its_files_are_not_imported_again(self):
        self.copy("crossfire")
        self.assertIn("skipped 4 files already imported",
                      self.firebreak("import", "crossfire").stdout)
        self.assert_whole()
