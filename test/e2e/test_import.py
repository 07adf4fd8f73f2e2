"""`firebreak import`, on state in the syntax that a Crossfire server saves."""

import json
import os
import re
import sqlite3
import string
import time
import unittest
from contextlib import closing

from support.case import Case
from support.client import PASSWORD
from support.graphical import GraphicalClient
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.world import map_text, thing, way

# Traditional DES hashes.
OF_PASSWORD = "ab/G8gtZdMwak"
OF_FAMILY = "ZqlOWrIrDH.j."

HOME = "/old_town/my_home"
HOME_FILE = "_old_town_my_home"
HOME_PLAN = ["@..", "..."]


class Importing(Case):
    def setUp(self):
        super().setUp()
        self.old = self.folder / "old"
        self.old.mkdir()
        self.world.map("/vault", ["@__"], thing("key", 1), thing("coin", 2, nrof=10))
        self.world.map(HOME, HOME_PLAN, thing("book", 1), thing("gate", 2))

    def save(self, name, text):
        file = self.old / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def character(self, name, *belongings, at=("/town", 1, 2), bed=("/vault", 2, 0),
                  password=OF_PASSWORD):
        preamble = (f"password {password}\n" * (password is not None) +
                    f"map {at[0]}\nsavebed_map {bed[0]}\nbed_x {bed[1]}\nbed_y {bed[2]}\n"
                    "lev_array 1\n9\n6\n3\nendplst\n")
        return self.save(f"players/{name}/{name}.pl",
                         preamble + thing("hero", at[1], at[2], belongings, name=name))

    def home(self, name, *things, plan=HOME_PLAN, file=HOME_FILE, **header):
        self.save(f"players/{name}/{file}", map_text(plan, *things, unique=1, **header))

    def vault(self, *things):
        self.save("unique-items/vault.v00", thing("shelf", 1) + thing("shelf", 2) + "".join(things))

    def run_import(self, status=0):
        return self.firebreak("import", "old", status=status)

    def left_out(self):
        return dict(re.findall(r"^old/(.*?): not taken: (.*)", self.run_import().stdout, re.M))

    def things(self, path):
        """The archetypes on the map as it stands, without its floors."""
        names = re.findall(r"^arch (\w+)", self.stored(path), re.M)
        return sorted(name for name in names if name not in ("map", "floor", "shelf"))

    def rows(self, query="SELECT name, map, x, y FROM players"):
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store:
            return store.execute(query).fetchall()

    def dump(self):
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store:
            return list(store.iterdump())


def snapshot(folder):
    return {file: (file.stat().st_mtime_ns, file.is_file() and file.read_bytes())
            for file in (folder, *folder.rglob("*"))}


class Characters(Importing):
    def test_a_character_wakes_in_its_home_with_its_things(self):
        self.character("Ada", thing("sack", holding=[thing("key")]), thing("coin", nrof=7),
                       at=(f"~Ada/{HOME_FILE}", 1, 1))
        self.home("Ada", thing("apple", 1, 1))
        before = snapshot(self.old)
        result = self.run_import()
        self.assertIn("imported 1 character, 1 private map,", result.stdout)
        self.assertEqual(result.stderr, "")
        self.assertEqual(snapshot(self.old), before)

        ada = self.serve().player("ada")
        self.assertEqual(ada.where(), f"/~Ada{HOME} 1,1")
        self.assertEqual(sorted(ada.inventory()), ["7 coins", "sack"])
        self.assertEqual(ada.underfoot(), ["apple", "floor"])
        self.assertIn("  key", ada.ask("apply sack"))
        self.assertEqual(self.things(f"/~Ada{HOME}"), ["apple"])
        self.assertEqual(self.things(HOME), ["book", "gate"])

    def test_either_old_password_works_until_the_first_login_rehashes_it(self):
        self.character("Ada")
        self.character("Bo", password="")
        self.character("Cy", password="in the clear")
        self.save("accounts", f"# A comment\nthe family:{OF_FAMILY}:5:Bo;Ada:5:\n")
        self.assertEqual(self.run_import().stderr, "")
        self.assertNotIn("in the clear", str(self.dump()))

        server = self.serve()
        server.connect().log_in("Ada", "family")
        server.connect().log_in("Cy", "in the clear")
        server.stop()
        secrets = dict(self.rows("SELECT name, secret FROM players"))
        self.assertEqual(secrets["Bo"], f"crypt {OF_FAMILY}")
        self.assertRegex(secrets["Ada"], r"^\$argon2id\$")
        self.assertRegex(secrets["Cy"], r"^\$argon2id\$")

        server = self.serve()
        server.connect().log_in("Ada", "family")
        client = server.connect()
        client.answer("Name: ", "Bo")
        client.answer("Password: ", PASSWORD)
        server.await_log("wrong password for Bo")

    def test_an_empty_password_is_taken_with_a_warning(self):
        self.character("Ada", password="")
        self.assertIn("anyone can log in as Ada", self.run_import().stderr)
        self.serve().connect().log_in("Ada", "")

    def test_where_each_starts(self):
        self.character("Here")
        self.character("Deep", at=("/random/cave0001", 3, 3))
        self.character("Lost", at=("/gone", 3, 3), bed=("/gone", 1, 1))
        self.character("Guest2", at=(f"~Older/{HOME_FILE}", 1, 1))
        self.character("Homeless", at=(f"~Homeless/{HOME_FILE}", 1, 1))
        self.character("Older", at=(f"/srv/game/players/Older/{HOME_FILE}", 2, 1))
        self.home("Older")
        os.utime(self.character("Away"), (0, time.time() - 4000))
        self.run_import()
        bed = ("/vault", 2, 0)
        self.assertEqual({name: tuple(place) for name, *place in self.rows()},
                         {"Here": ("/town", 1, 2), "Deep": bed, "Lost": ("", 0, 0), "Guest2": bed,
                          "Homeless": bed, "Older": (f"/~Older{HOME}", 2, 1), "Away": bed})


class Names(Importing):
    LONG = "L" + "o" * 46
    MARKS = "".join(mark for mark in string.punctuation if mark not in ":;/'[")

    def test_whatever_crossfire_allows_works_everywhere(self):
        names = ["7", "9lives", "Some Body", "two  gaps 1 2", "100%s%n", f"A{self.MARKS}",
                 "guest 1", self.LONG, self.LONG + "a", self.LONG + "b"]
        self.world.map("/town", ["@"], way("stairs", 0, 0, HOME, unique=1))
        for number, name in enumerate(names):
            self.character(name, at=(f"~{name}/{HOME_FILE}", 1, 1), password=None)
            self.home(name, thing("pebble", 1, 1, name=f"stone {number}"))
        self.save("accounts", f"all:{OF_PASSWORD}:5:{';'.join(names)}:5:\n")
        self.assertEqual(self.left_out(), {})

        server = self.serve("listen.crossfire=127.0.0.1:0", ANY_HTTP_PORT)
        web, operator = Web(server), server.operator()
        for number, name in enumerate(names):
            with self.subTest(name):
                home = f"/~{name}{HOME}"
                player = server.player(f" {name.swapcase()} ")
                self.assertEqual(player.where(), f"{home} 1,1")
                self.assertIn(f"  {name:24} {home}", operator.ask("who"))
                eventually(lambda: {"name": name, "map": home, "x": 1, "y": 1, "entrances": []}
                           in web.json("/live.json")["players"], "the dashboard")
                player.ask("get stone")
                self.assertIn(f"You summon {name}.", operator.ask(f"summon {name}"))
                self.assertEqual(player.go("apply"), f"{home} 0,0")
                self.assertEqual(operator.go(f"goto ~{name.swapcase()}{HOME} 2 1"), f"{home} 2,1")
                self.assertIn(f"You summon {name}.",
                              operator.ask("recall", f"summon {name.replace(']', ')')}"))

                client = GraphicalClient(server)
                self.addCleanup(client.close)
                client.log_in(name, PASSWORD)
                client.command("look")
                self.assertEqual((client.name, client.names(client.tag)),
                                 (name.replace("]", ")"), [(f"stone {number}", 1)]))

        too_long = self.LONG + "ab"
        self.assertIn(f"Nobody called `{too_long}`", str(operator.ask(f"summon {too_long}")))
        stranger = server.connect()
        for name in too_long, "guest 2":
            stranger.answer("Name: ", name)
            stranger.expect("A name is a letter")
        server.stop()
        self.assertIn(f"{len(names)} players: 0 damaged, 0 set aside earlier, 0 whose map is gone",
                      self.firebreak("store", "verify").stdout)
        self.assertCountEqual([name for name, *_ in self.rows()], names)

    def test_the_rest_are_left_out(self):
        names = ["-a", "_a", " a", "a ", "a:b", "a;b", "a'b", "a[b", "a\tb", "aé", "GUEST",
                 "the Operator", self.LONG + "ab"]
        for name in names:
            self.character(name)
        self.assertEqual(self.run_import().stdout.count("rename the folder"), len(names))
        self.assertEqual(self.rows(), [])


class Maps(Importing):
    def test_unique_items_replace_the_published_ones_and_outlast_resets_and_edits(self):
        self.world.map("/vault", ["@__."], thing("key", 1), thing("book", 3, unique=1),
                       thing("pebble", 3))
        self.vault(thing("sack", 2, holding=[thing("apple")]))
        self.run_import()
        self.assertEqual(self.things("/vault"), ["apple", "pebble", "sack"])
        server = self.serve()
        operator = server.operator()
        operator.ask("goto /vault", "goto /town", "reset /vault")
        operator.await_status(resets=1)
        server.stop()
        self.assertEqual(self.things("/vault"), ["apple", "pebble", "sack"])
        self.world.map("/vault", ["@__.."], thing("book", 3, unique=1))
        self.assertEqual(self.things("/vault"), ["apple", "sack"])

    def test_an_overlay_is_added_and_comes_back_after_a_reset(self):
        self.world.map("/inn/hall", ["@."], thing("key", 1))
        self.save("maps/inn/hall", map_text(["  "], thing("apple"), thing("meadow", 1)))
        self.assertEqual(self.left_out(), {})
        self.assertEqual(re.findall(r"^arch (\w+)", self.stored("/inn/hall"), re.M),
                         ["map", "floor", "apple", "floor", "meadow", "key"])
        operator = self.serve().operator()
        operator.ask("goto /inn/hall", "take apple")
        self.assertEqual(operator.underfoot(), ["floor"])
        operator.ask("goto /town", "reset /inn/hall", "goto /inn/hall")
        self.assertEqual(operator.underfoot(), ["apple", "floor"])

    def test_a_home_stores_only_what_differs_and_gets_no_new_treasure(self):
        self.world.write("/treasures", "treasure loot\n  arch pebble\nend\n")
        chest = {"type": 4, "hp": 1, "randomitems": "loot"}
        self.world.map(HOME, HOME_PLAN, thing("sack", 0, 0, **chest), thing("book", 1),
                       thing("sack", 2, 1, auto_apply=1, **chest))
        self.character("Ada", at=(f"~Ada/{HOME_FILE}", 0, 0))
        self.home("Ada", thing("sack", holding=[thing("apple")], **chest), thing("book", 1))
        self.run_import()
        self.assertEqual(self.rows("SELECT x, y FROM squares"), [(0, 0), (2, 1)])
        server = self.serve()
        ada = server.player("Ada")
        self.assertNotIn("pebble", " ".join(ada.ask("apply sack", "look")))
        server.stop()
        self.assertEqual([name for name in self.things(f"/~Ada{HOME}") if name != "sack"],
                         ["apple", "book"])

    def test_a_name_that_fits_two_maps_is_settled_by_the_header(self):
        self.world.map("/old/town_my/home", HOME_PLAN, name="Attic")
        self.world.map("/a@b/c", ["_"])
        self.save("unique-items/a@b@c.v00", thing("shelf") + thing("apple"))
        for name, header in (("Ada", {"name": "Attic"}), ("Bo", {}), ("Cy", {"name": "Other"})):
            self.character(name)
            self.save(f"players/{name}/{HOME_FILE}", map_text(HOME_PLAN, thing("key"), **header))
        self.assertEqual(self.left_out(), {
            f"players/Cy/{HOME_FILE}": "the world has more than one map of that name"})
        self.assertEqual(self.rows("SELECT DISTINCT map FROM squares"),
                         [("/a@b/c",), ("/~Ada/old/town_my/home",), (f"/~Bo{HOME}",)])

    def test_each_name_finds_its_map_among_all_that_are_spelt_nearly_alike(self):
        marks = "/_@.0Aa~"
        paths = [f"/m{first}n{second}o" for first in marks for second in marks]
        self.character("Ada")
        for path in paths:
            self.world.map(path, ["_"])
            self.save(f"maps{path}", map_text([" "], thing("pebble", name=path)))
            self.save(f"unique-items/{path[1:].replace('/', '@')}.v00", thing("shelf", hp=1))
            self.home("Ada", thing("key"), plan=["_"], file=path.replace("/", "_"))
        self.run_import()
        self.assertCountEqual(
            [(path, f"name {path}\n".encode() in objects)
             for path, objects in self.rows("SELECT map, objects FROM overlays")],
            [(path, True) for path in paths])
        self.assertCountEqual(
            [path for path, in self.rows("SELECT DISTINCT map FROM squares")],
            [path for path in paths if not {"/", "@"} & set(path[1:])] +
            [f"/~Ada{path}" for path in paths if not {"/", "_"} & set(path[1:])])

    def test_items_are_kept_when_the_published_map_has_shrunk(self):
        self.character("Ada")
        self.home("Ada", thing("book", 3), thing("apple", 4), thing("wall", 1), plan=["....."])
        self.vault(thing("shelf", 9), thing("pebble", 9))
        self.assertEqual(len(self.left_out()), 2)
        self.assertEqual(self.things(f"/~Ada{HOME}"), ["apple", "book", "gate"])
        self.assertEqual(self.things("/vault"), ["pebble"])


class Safety(Importing):
    def test_a_link_to_the_store_is_not_opened(self):
        self.character("Ada")
        self.run_import()
        (self.old / "accounts").symlink_to("../state/firebreak.db")
        self.assertIn("old/accounts: it is one of the store's files", self.run_import(1).stderr)

    def test_a_second_import_changes_nothing_even_after_play(self):
        self.character("Ada", thing("book"), at=("/vault", 1, 0))
        self.home("Ada", thing("key"))
        self.vault(thing("apple", 1))
        self.save("maps/town", map_text([" " * 5] * 5, thing("pebble")))
        self.run_import()
        server = self.serve()
        server.player("Ada").ask("take apple", "east", "drop book")
        self.assertIn("in use by another server; stop it first", self.run_import(1).stderr)
        server.stop()

        before = self.dump()
        self.assertIn("skipped 4 files already imported", self.run_import().stdout)
        self.assertEqual(self.dump(), before)

        self.character("Ada")
        self.home("Ada", thing("book"), file="_town")
        self.vault(thing("apple", 2))
        self.assertEqual(sorted(self.left_out()),
                         ["players/Ada/Ada.pl", "players/Ada/_town", "unique-items/vault.v00"])
        self.assertEqual(self.dump(), before)

    def test_what_was_left_out_is_listed_and_can_be_taken_later(self):
        self.character("Ada")
        self.home("Ada", thing("apple"), file="_annex")
        self.character("No;good")
        self.character("guest")
        self.character("Nopass", password=None)
        self.home("Nobody")
        self.world.write("/broken", "arch map\nend\n")
        for name in ("unique-items/broken.v00", "unique-items/..@x.v00", "unique-items/vault.v00~",
                     "players/Ada/Ada.pl.bak", "highscore"):
            self.save(name, "")
        self.save("maps/town", map_text([" "]))
        os.mkfifo(self.old / "maps" / "pipe")
        reasons = self.left_out()
        for file, words in {
                "players/Ada/_annex": "no map", "players/No;good/No;good.pl": "rename",
                "players/guest/guest.pl": "rename", "players/Nopass/Nopass.pl": "no `password`",
                f"players/Nobody/{HOME_FILE}": "owner", "unique-items/broken.v00": "broken:2:",
                "unique-items/..@x.v00": "no map", "unique-items/vault.v00~": ".v00",
                "players/Ada/Ada.pl.bak": "neither", "highscore": "no use", "maps/town": "header",
                "maps/pipe": "no file"}.items():
            self.assertIn(words, reasons.pop(file))
        self.assertEqual(reasons, {})

        self.world.map("/annex", HOME_PLAN)
        self.assertIn("0 characters, 1 private map,", self.run_import().stdout)
        self.assertEqual(self.things("/~Ada/annex"), ["apple"])

    def test_the_stores_own_players_keep_what_they_have(self):
        server = self.serve()
        ada = server.operator("Ada")
        ada.ask("goto /vault", "east", "take key", "east", "drop key", "take 2 coins", "goto /town",
                "drop coins")
        server.stop()
        before = self.rows("SELECT * FROM players")

        self.character("ADA", thing("book"))
        self.home("ADA")
        self.vault(thing("key", 1), thing("apple", 1), thing("coin", 2, nrof=7))
        self.save("maps/town", map_text([" " * 5] * 5, thing("pebble")))
        reasons = self.left_out()
        self.assertEqual(reasons["players/ADA/ADA.pl"], "the store already has a character `Ada`")
        self.assertIn(f"players/ADA/{HOME_FILE}", reasons)
        self.assertEqual(self.rows("SELECT * FROM players"), before)
        self.assertEqual(self.things("/vault"), ["apple", "coin", "key"])
        self.assertIn("nrof 5\n", self.stored("/vault"))
        self.assertEqual(self.things("/town"), ["coin", "pebble"])

    def test_nor_is_anything_doubled_on_a_map_that_never_resets(self):
        self.world.map("/vault", ["@__"], thing("key", 1), unique=1)
        server = self.serve()
        server.operator("Ada").ask("goto /vault", "east", "take key", "east", "drop key")
        server.stop()
        self.vault(thing("key", 1), thing("apple", 1))
        self.run_import()
        self.assertEqual(self.things("/vault"), ["apple", "key"])

    def test_bad_files_are_all_named_and_nothing_is_imported(self):
        self.character("Ada")
        self.save("accounts", "# A comment\nno colons\n")
        self.save("players/Bo/Bo.pl", "password x\nmap /town\n")
        self.save("players/Cy/Cy.pl", "password x\nendplst\narch hero\narch sack\nend\n")
        self.save("players/Di/Di.pl", "password x\nbed_x west\nendplst\n")
        self.save("players/Ed/Ed.pl", "password x\nendplst\n")
        self.save("players/Ada/_town", "arch floor\nend\n")
        self.save("unique-items/vault.v00", "arch key\nend\nend\n")
        self.assertEqual(self.run_import(1).stderr.splitlines(), [
            "old/accounts:2: expected `name:password:last login:characters`",
            "old/players/Bo/Bo.pl:2: the file ends before `endplst`",
            "old/players/Cy/Cy.pl:3: the file ends before `hero` is closed by `end`",
            "old/players/Di/Di.pl:2: `bed_x west` is not a whole number",
            "old/players/Ed/Ed.pl:2: no object follows `endplst`",
            "old/players/Ada/_town:1: not a map: it does not begin with `arch map`",
            "old/unique-items/vault.v00:3: `end` closes no object",
            "firebreak: nothing was imported: 7 files cannot be read; repair or remove them"])
        self.assertFalse((self.folder / "state").exists())

    def test_a_full_disk_imports_nothing(self):
        self.vault()
        self.run_import()
        before = self.dump()
        self.character("Ada")
        self.home("Ada", *(thing("book", name=f"volume {i}") for i in range(20000)))
        result = self.firebreak("import", "old", status=1, launcher=["prlimit", "--fsize=200000"])
        self.assertIn("nothing was imported", result.stderr)
        self.assertEqual(self.dump(), before)
        self.run_import()
        self.assertEqual(self.things(f"/~Ada{HOME}"), ["book"] * 20000)

    def test_the_wrong_folder_is_refused(self):
        self.assertIn("has no folder `players`", self.run_import(1).stderr)
        self.character("Ada")
        for arguments, words in ((["none"], "No such file"), (["maps"], "holds a world"),
                                 (["old", "--state", "old/new/state"], "must stay untouched")):
            self.assertIn(words, self.firebreak("import", *arguments, status=1).stderr)
        self.assertEqual([file.name for file in self.old.iterdir()], ["players"])

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_root_makes_the_store_for_the_folders_owner(self):
        state = self.folder / "state"
        state.mkdir()
        os.chown(state, 4321, 4321)
        self.character("Ada")
        self.run_import()
        self.assertEqual({file.stat().st_uid for file in state.iterdir()}, {4321})

    def test_verify_finds_a_damaged_overlay_and_the_map_still_loads(self):
        self.save("maps/town", map_text([" " * 5] * 5, thing("pebble")))
        self.run_import()
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store, store:
            store.execute("UPDATE overlays SET objects = 'arch key'")
        self.assertIn("the overlay of /town is damaged",
                      self.firebreak("store", "verify", status=1).stdout)
        self.assertEqual(self.things("/town"), [])


class Lab(Importing):
    def test_bench_load_reads_a_state_folder_and_leaves_it_alone(self):
        self.character("Ada")
        self.home("Ada", *[thing("apple")] * 100)
        self.vault(*[thing("apple", 1)] * 50)
        self.run_import()
        before = snapshot(self.folder / "state")
        result = self.firebreak("bench", "load", "--all", "--json", "--state", "state")
        objects = {each["map"]: each["objects"] for each in json.loads(result.stdout)["results"]}
        self.assertEqual(objects, {"/town": 25, "/vault": 53, HOME: 8, f"/~Ada{HOME}": 106})
        self.assertEqual(snapshot(self.folder / "state"), before)

        self.serve()
        once = ("bench", "load", "/vault", "--runs", "1", "--backend", "pool", "--state")
        self.assertIn("53 objects", self.firebreak(*once, "state").stdout)
        self.assertIn("old/firebreak.db", self.firebreak(*once, "old", status=1).stderr)
