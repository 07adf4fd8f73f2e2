"""What releases left on an operator's disk: 0.1's state folder, and each one's config file.

test/released/write_state.py shows what was played to make the state."""

import hashlib
import shutil
import time

from support.case import ANY_PORT, Case
from support.config import keys_in
from support.released import NO_RESETS, RELEASES, STILL, Released, files_in

RELEASE = RELEASES / "0.1"

# Every reset deadline in the store is before this Unix time.
LAST_DEADLINE = 1798283127

HOUND = "arch rat|name hound|speed 0.5|hp 20|{}|arch pebble|name bone|end|end|"
STORED = {
    "/town": "arch pebble|x 1|end|arch coin|nrof 5|x 3|end|"
             "arch book|name diary|msg|Rain again.|endmsg|x 4|end|",
    "/home": "arch apple|x 1|end|arch coin|nrof 3|x 1|end|",
    "/cellar": "",
    "/east": HOUND.format("strayed_from 1798283123639 /west|x 2"),
    "/west": "",
}


class Frozen(Case):
    def test_no_file_of_any_release_has_changed(self):
        for release in RELEASES.glob("[0-9]*/"):
            self.assertCountEqual((release / "SHA256SUMS").read_text().splitlines(), [
                f"{hashlib.sha256((release / file).read_bytes()).hexdigest()}  {file}"
                for file in files_in(release) if file.name != "SHA256SUMS"])


class State(Released):
    release = RELEASE

    def all_things(self):
        return {path: self.things_on(path) for path in STORED}

    def test_the_commands_that_only_read_see_all_of_it_and_change_nothing(self):
        self.assertEqual(self.firebreak("store", "verify").stdout,
                         "15 squares of 5 maps, and 3 players: 0 damaged, 0 set aside earlier, "
                         "0 whose map is gone\n")
        self.assertEqual(self.all_things(), STORED)
        for file in ("state/firebreak.db", "state/firebreak.db-wal"):
            self.assertEqual((self.folder / file).read_bytes(), (RELEASE / file).read_bytes())

    def test_it_is_whole_after_an_edit_before_the_upgrade(self):
        self.edit_every_map()
        self.assertEqual(self.all_things(), STORED)
        self.firebreak("store", "plan")

    def test_the_upgrade_takes_the_bases_so_that_a_later_edit_merges_exactly(self):
        self.serve(NO_RESETS, STILL).stop()
        self.world.write("/home", self.world.file("/home").read_text() + "arch book\nx 1\nend\n")
        self.assertEqual(self.things_on("/home"), "arch book|x 1|end|" + STORED["/home"])

    def test_some_of_it_is_only_in_the_wal(self):
        for suffix in ("wal", "shm"):
            (self.folder / "state" / f"firebreak.db-{suffix}").unlink()
        self.assertEqual(self.things_on("/home"), "arch apple|x 1|end|")
        self.assertEqual(self.things_on("/cellar"), "arch pebble|name lamp|end|")

    def test_a_backup_has_all_of_it(self):
        self.firebreak("store", "backup", "copy")
        shutil.rmtree(self.folder / "state")
        (self.folder / "state").mkdir()
        (self.folder / "copy").rename(self.folder / "state" / "firebreak.db")
        self.assertEqual(self.all_things(), STORED)

    def test_characters_have_their_passwords_places_and_belongings(self):
        for _ in ("as released", "as saved again"):
            server = self.serve(NO_RESETS, STILL)
            ada = self.log_in(server, "Ada", "open sesame")
            self.assertEqual((ada.where(), ada.inventory()), ("/home 2,0", ["key", "sack"]))
            self.assertEqual(ada.ask("examine sack")[1:], ["  purse", "  5 coins"])
            bob = self.log_in(server, "Bob", "pässword 2")
            self.assertEqual((bob.where(), bob.inventory()), ("/town 1,0", ["apple", "4 coins"]))
            server.stop()

        ada = self.log_in(self.serve(NO_RESETS, STILL), "Ada", "open sesame")
        self.assertEqual(ada.ask("get purse from sack", "examine purse")[2:], ["  ruby"])

    def test_another_password_is_refused(self):
        client = self.serve(NO_RESETS, STILL).connect()
        client.answer("Name: ", "Bob")
        client.answer("Password: ", "open sesame")
        client.expect("Wrong password.")

    def test_things_lie_where_they_were_left_and_the_guests_fall_once(self):
        piles = {
            "/town": [["floor"], ["pebble", "floor"], ["floor"], ["5 coins", "floor"],
                      ["diary", "floor"]],
            "/home": [["shelf"], ["3 coins", "apple", "shelf"], ["floor"]],
            "/cellar": [["floor"], ["floor"], ["lamp", "floor"]],
        }
        for _ in ("as released", "as saved again"):
            # Nothing is saved before the stop, so the log can have no word of a slow disk.
            server = self.serve(NO_RESETS, STILL, "swap.checkpoint=1h", "swap.timeout=off")
            operator = server.operator()
            self.assertEqual({path: [self.pile(operator, path, x) for x in range(len(row))]
                              for path, row in piles.items()}, piles)
            server.stop()
            self.assertEqual(server.logged(r"^\S+ (warning|error) "), [])
            self.assertEqual(self.all_things(),
                             STORED | {"/cellar": "arch pebble|name lamp|x 2|end|"})

    def test_the_stray_is_on_the_other_tile_until_its_home_resets(self):
        server = self.serve(NO_RESETS, STILL)
        operator = server.operator()
        operator.ask("goto /west 19 0", "goto /east 0 0")
        self.assertEqual(operator.picture()[0].strip("."), "@.r")
        self.assertEqual(operator.ask("goto /town", "reset /west")[-1], "/west has been reset.")
        server.stop()
        self.assertEqual((self.things_on("/west"), self.things_on("/east")),
                         (HOUND.format("x 17"), ""))

    def test_a_reset_keeps_the_unique_floor_and_does_not_regrow_the_unique_key(self):
        operator = self.serve(NO_RESETS, STILL).operator()
        self.assertEqual(operator.ask("reset /home"), ["/home has been reset."])
        self.assertEqual([self.pile(operator, "/home", x) for x in range(3)],
                         [["shelf"], ["3 coins", "apple", "shelf"], ["floor"]])

    def test_its_reset_deadlines_still_count(self):
        if time.time() < LAST_DEADLINE:
            self.skipTest("by this machine's clock they are still to come")
        server = self.serve(STILL)
        for path in ("/home", "/west", "/east"):
            server.await_log(f"reset {path}$")
        server.stop()
        self.assertEqual([self.things_on(path) for path in ("/home", "/west", "/east")],
                         [STORED["/home"], HOUND.format("x 17"), ""])


def needing_restart(operator):
    report, = operator.ask("reload")
    return report.partition("needs a restart: ")[2].split(", ")


class Config(Released):
    """A reload names each key whose value differs, so it is how two files are compared."""

    release = RELEASE

    # What each key meant in 0.1, in other units where it has any, and a value that differs.
    KEYS = {
        "world.start.map": ("/town", "/home"),
        "world.start.x": ("no", "1"),
        "world.start.y": ("no", "0"),
        "tick": ("120ms", "7ms"),
        "allocator.backend": ("pool", "calloc"),
        "allocator.release_after": ("10000ms", "1s"),
        "allocator.reserve": ("3145728", "1MiB"),
        "allocator.block_size": ("16384", "32KiB"),
        "allocator.batch": ("8", "4"),
        "allocator.high": ("64", "32"),
        "swap.timeout": ("1m", "1s"),
        "swap.max_objects": ("no", "900"),
        "swap.max_objects_low": ("no", "800"),
        "swap.max_memory": ("no", "64MiB"),
        "swap.reset": ("on", "off"),
        "swap.checkpoint": ("1000ms", "2s"),
        "game.monsters": ("on", "off"),
        "limits.connections": ("2048", "9"),
        "limits.login_timeout": ("1m", "1h"),
    }
    RESTART_KEYS = {"world.path": ("maps", "elsewhere"), "state": ("state", "elsewhere")}
    LISTENERS = ["listen.telnet", "listen.crossfire", "listen.http"]

    def setUp(self):
        super().setUp()
        shutil.rmtree(self.folder / "state")
        self.released = (self.release / "firebreak.yaml").read_bytes()

    def configure_column(self, keys, column):
        tree = {}
        for key, values in keys.items():
            *sections, name = key.split(".")
            branch = tree
            for section in sections:
                branch = branch.setdefault(section, {})
            branch[name] = values[column]
        self.configure(str(tree).replace("'", ""))

    def test_these_tests_know_every_key_in_it(self):
        self.assertCountEqual(keys_in(self.released.decode()),
                              [*self.KEYS, *self.RESTART_KEYS, *self.LISTENERS])

    def test_it_gives_the_same_settings(self):
        self.configure(self.released)
        operator = self.start_server("--set", ANY_PORT).operator()
        self.assertEqual(operator.where(), "/town 0,0")
        self.assertTrue((self.folder / "state" / "firebreak.db").exists())
        self.configure_column(self.KEYS | self.RESTART_KEYS, 0)
        self.assertEqual(operator.ask("reload"), ["reloaded; nothing has changed"])

        self.configure_column(self.KEYS, 1)
        report, = operator.ask("reload")
        self.assertCountEqual(report.removeprefix("reloaded; changed: ").split(", "), self.KEYS)

        self.configure_column(self.RESTART_KEYS, 1)
        self.assertCountEqual(needing_restart(operator), self.RESTART_KEYS)

    def test_its_listeners_are_still_on(self):
        # A test must not take their ports, and a reload does not.
        self.configure(ANY_PORT.replace("=", ": "))
        operator = self.start_server().operator()
        self.configure(self.released)
        self.assertCountEqual(needing_restart(operator), self.LISTENERS)


class ConfigOfSecondRelease(Config):
    release = RELEASES / "0.2"

    KEYS = Config.KEYS | {"game.gates": ("walk", "signal")}
    RESTART_KEYS = Config.RESTART_KEYS | {
        "world.archetypes": ("no", "maps/archetypes"),
        "world.cache": ("yes", "off"),
        "world.treasure": ("yes", "off"),
        "play.enabled": ("auto", "on"),
        "play.origins": ("[]", "[https://mud.example.org]"),
    }


class ConfigOfThirdRelease(ConfigOfSecondRelease):
    release = RELEASES / "0.3"

    KEYS = ConfigOfSecondRelease.KEYS | {"swap.max_memory": ("auto", "64MiB"),
                                         "log.level": ("info", "debug")}
    RESTART_KEYS = ConfigOfSecondRelease.RESTART_KEYS | {
        "listen.dashboard": ("no", "127.0.0.1:0")}
