"""What 0.3 left on an operator's disk: a state folder in the store's format 3.

test/released/write_state_0_3.py shows what was played on 0.2's fixture to make it."""

import json

import test_released_0_2 as earlier
from support.client import PASSWORD
from support.released import NO_RESETS, RELEASES, STILL, Released
from support.world import thing

RELEASE = RELEASES / "0.3"
SEEN = json.loads((RELEASE / "seen.json").read_text())

BIN = "arch sack|name bin|unique 1|x 1|arch apple|end|end|"
STORED = earlier.STORED | {"/cellar": "arch pebble|name lamp|x 2|end|", "/guild": "", "/shed": BIN}


class State(Released):
    release = RELEASE

    def serve(self, *settings):
        return super().serve(NO_RESETS, STILL, *settings)

    def assert_whole(self):
        self.assertEqual({path: self.things_on(path) for path in STORED}, STORED)
        for path, text in (earlier.SEEN["maps"] | SEEN["maps"]).items():
            self.assertEqual(self.printed(path), text)
        self.assertEqual(self.firebreak("store", "aside").stdout,
                         "/guild 1,0: book\nthings set aside: 1\n")

    def test_it_is_whole_before_and_after_a_server_has_run(self):
        self.assertIn(" 6 players: 0 damaged", self.firebreak("store", "verify").stdout)
        self.assert_whole()
        server = self.serve()
        self.assertEqual(self.firebreak("ctl", "characters").stdout, SEEN["characters"])
        server.stop()
        self.assert_whole()

    def test_some_of_it_is_only_in_the_wal(self):
        for suffix in ("wal", "shm"):
            (self.folder / "state" / f"firebreak.db-{suffix}").unlink()
        self.assertIn(" 5 players", self.firebreak("store", "verify").stdout)

    def test_its_bases_merge_an_edit_exactly(self):
        self.world.map("/shed", ["..."], thing("key", 1, unique=1), thing("book"),
                       thing("sack", 2, name="bin", unique=1))
        self.assertEqual(self.things_on("/shed"), "arch book|end|" + BIN.replace("x 1", "x 2"))

    def test_what_is_set_aside_returns(self):
        self.world.map("/guild", ["._"])
        self.assertEqual(self.things_on("/guild"), "arch book|x 1|end|")

    def test_characters_have_their_things_their_bans_and_their_missed_resets(self):
        server = self.serve()
        ada = self.log_in(server, "Ada", PASSWORD)
        self.assertEqual(ada.inventory(), [earlier.SEEN["ada_coins"], "key", "sack"])
        eve = server.connect()
        self.assertIn("reset", str(eve.log_in("Eve")))
        self.assertEqual((eve.where(), eve.inventory()), ("/yard 0,0", ["key"]))

        mal = server.connect()
        mal.answer("Name: ", "Mal")
        mal.answer("Password: ", PASSWORD)
        self.assertIn("banned", str(mal.last_words()))
