"""Logging in, and what named characters and guests keep."""

import sqlite3
import time
from contextlib import closing

from support.case import Case
from support.client import DO, DONT, IAC, PASSWORD, WILL, WONT
from support.graphical import GraphicalClient
from support.waiting import eventually
from support.websocket import WebSocketClient
from support.world import field, map_text, thing, way

ECHO = b"\x01"


class LoggingIn(Case):
    def test_a_new_character_must_repeat_a_password_that_is_not_empty(self):
        client = self.serve().connect()
        client.answer("Name: ", "Ada")
        client.answer("Password: ", "")
        client.expect("It cannot be empty.")
        client.answer("Password: ", "one")
        client.answer("Repeat password: ", "another")
        client.expect("Those do not match.")
        client.answer("Password: ", "one")
        client.answer("Repeat password: ", "one")
        client.expect("Welcome, Ada.")

    def test_a_name_is_one_plain_word(self):
        client = self.serve().connect()
        for name in ("The operator", "guest 1", "9lives", "../x", "a\x1b[2J", "é", "a" * 25):
            client.answer("Name: ", name)
            client.expect("A name is a letter, then up to 23 letters, digits, - or _.")

    def test_echo_is_off_for_the_password_alone(self):
        client = self.serve().connect()
        client.answer("Name: ", "Ada")
        self.assertNotIn(ECHO, client.expect(IAC + WILL + ECHO))
        client.send(IAC + DO + ECHO)
        client.answer("Password: ", PASSWORD)
        client.answer("Repeat password: ", PASSWORD)
        self.assertIn(b"Welcome, Ada.", client.expect(IAC + WONT + ECHO))
        client.send(IAC + DONT + ECHO)
        self.assertEqual(client.where(), "/town 0,0")
        self.assertNotIn(PASSWORD.encode(), client.transcript)

    def test_only_an_argon2id_hash_of_the_password_is_kept(self):
        server = self.serve()
        server.player("Ada")
        server.stop()
        kept = b"".join(file.read_bytes() for file in (self.folder / "state").rglob("*")
                        if file.is_file())
        self.assertIn(b"$argon2id$", kept)
        self.assertNotIn(PASSWORD.encode(), kept)
        self.assertEqual(server.logged(PASSWORD), [])

    def test_of_two_who_make_the_same_character_only_the_first_gets_it(self):
        server = self.serve()
        slow = server.connect()
        slow.answer("Name: ", "Ada")
        slow.answer("Password: ", "mine")
        quick = server.player("Ada")
        slow.answer("Repeat password: ", "mine")
        slow.expect("Somebody has just taken that name.")
        self.assertEqual(quick.ask("who")[0], "1 player:")

    def test_the_server_can_stop_while_passwords_are_being_checked(self):
        server = self.serve()
        clients = [server.connect() for _ in range(4)]
        for number, client in enumerate(clients):
            client.send(f"Ada{number}\nsecret\nsecret\n")
        for client in clients:
            client.expect("Repeat password: ")
        server.stop()
        for client in clients:
            self.assertEqual(client.last_words()[-1], "The server is shutting down.")


class WrongPasswords(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.ada = self.server.player("Ada")
        self.started = time.monotonic()

    def guess(self, times=1):
        client = self.server.connect()
        client.send("Ada\nguess\n" * times)
        return client

    def test_each_is_refused_more_slowly_and_the_third_ends_the_connection(self):
        self.assertEqual(self.guess(times=4).last_words().count("Wrong password."), 3)
        self.assertGreater(time.monotonic() - self.started, 0.9 * (1 + 2 + 3))
        self.assertEqual(self.ada.ask("where"), ["You are at /town 0,0."])

    def test_more_connections_do_not_make_guessing_faster(self):
        for _ in range(4):
            self.guess()
        self.server.await_log("warning wrong password for Ada", count=4)
        self.assertGreater(time.monotonic() - self.started, 0.9 * 3)
        self.assertEqual(self.server.player("Ada").where(), "/town 0,0")


class Belongings(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/town", field(4, 1), thing("sack", holding=[thing("coin", nrof=5)]))
        self.server = self.serve()

    def take_the_sack(self, name):
        player = self.server.player(name)
        player.ask("get sack", "east 2")
        return player

    def check_has_the_sack(self, player):
        self.assertEqual(player.ask("where", "inventory", "examine sack"), [
            "You are at /town 2,0.", "You carry 0.1 kg:", "  sack",
            "You see: sack, 0.15 kg. It holds:", "  5 coins"])

    def test_a_character_keeps_its_place_and_its_things(self):
        self.take_the_sack("Ada").quit()
        self.assertEqual(self.server.player().picture(), ["@..."])
        self.check_has_the_sack(self.server.player("ADA"))

    def test_logging_in_again_takes_over_and_makes_no_copy(self):
        old = self.take_the_sack("Ada")
        new = self.server.player("Ada")
        self.assertEqual(old.last_words(), ["You have logged in from somewhere else."])
        self.check_has_the_sack(new)
        self.assertEqual(new.picture(), ["..@."])
        self.assertEqual(new.ask("who")[0], "1 player:")

    def test_being_an_operator_does_not_pass_to_the_next_login(self):
        self.server.operator("Ada")
        self.assertRegex(self.server.player("Ada").ask("maps")[0], "^Only an operator")

    def test_a_thing_whose_archetype_is_gone_is_kept_with_a_warning(self):
        self.take_the_sack("Ada")
        archetypes = self.world.file("/archetypes").read_text()
        self.server.stop()
        self.world.write("/archetypes", archetypes.replace("Object coin", "Object penny"))
        server = self.serve()
        server.player("Ada")
        server.await_log("warning Ada carries 1 of unknown archetype, such as `coin`")
        server.stop()
        self.world.write("/archetypes", archetypes)
        self.check_has_the_sack(self.serve().player("Ada"))

    def test_a_character_whose_map_is_gone_is_back_at_the_start_with_its_things(self):
        self.world.map("/cellar", ["%"])
        self.server.operator("Ada").ask("goto /cellar", "get apple")
        self.server.stop()
        self.world.file("/cellar").unlink()
        ada = self.serve().player("Ada")
        self.assertEqual((ada.where(), ada.inventory()), ("/town 0,0", ["apple"]))

    def test_a_guests_things_fall_on_quitting(self):
        self.assertEqual(self.take_the_sack("guest").quit(),
                         ["What you carried falls to the ground. Goodbye."])
        self.assertEqual(self.server.player().picture(), ["@.(."])

    def test_a_guests_things_fall_on_hanging_up(self):
        self.take_the_sack("guest").close()
        self.server.await_log("guest 1 left")
        self.assertEqual(self.server.player().picture(), ["@.(."])

    def test_a_guests_things_fall_once_after_a_crash(self):
        self.world.map("/cellar", ["%"])
        self.server.operator().ask("goto /cellar", "get apple", "create pebble", "drop pebble")
        eventually(lambda: "pebble" in self.stored("/cellar"), "a checkpoint")
        self.assertNotIn("apple", self.stored("/cellar"))
        for _ in range(2):
            self.server.kill()
            self.server = self.serve()
            operator = self.server.operator()
            operator.ask("goto /cellar")
            self.assertEqual(operator.underfoot(), ["apple", "pebble", "floor"])


class Stored(Case):
    def sql(self, statement, *values):
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store, store:
            return store.execute(statement, values).fetchall()


class MissedResets(Stored):
    def setUp(self):
        super().setUp()
        self.world.map("/town", ["@."], way("stairs", 0, 0, "/cellar"),
                       thing("stairs", 1, slaying="/!", msg="xsize 10\nysize 10"))
        self.world.map("/cellar", ["@%"])

    def news(self, server, name="Ada"):
        client = server.connect()
        lines = client.log_in(name)
        place = client.where()
        client.quit()
        return [line.partition(" was reset")[0] for line in lines if " was reset" in line], place

    def test_a_reset_that_falls_due_while_no_server_runs_is_told_once(self):
        self.world.map("/cellar", ["@%"], reset_timeout=1)
        server = self.serve("swap.reset=off")
        server.player("Ada").ask("apply", "east", "get apple")
        server.stop()
        self.world.map("/cellar", ["@%"])
        due = self.sql("SELECT reset_at FROM maps WHERE path = '/cellar'")[0][0]
        eventually(lambda: time.time() * 1000 > due, "the deadline")
        server = self.serve()
        server.await_log("reset /cellar$")
        server.kill()
        for told in (["This map"], []):
            server = self.serve()
            self.assertEqual(self.news(server), (told, "/cellar 1,0"))
            server.stop()

    def test_one_who_came_after_a_reset_is_told_only_of_the_next(self):
        server = self.serve()
        server.player("Ada").ask("apply")
        self.news(server)
        operator = server.operator()
        operator.ask("reset /cellar")
        operator.quit()
        server.player("Bob").ask("apply")
        server.stop()
        for _ in range(2):
            server = self.serve()
            self.assertEqual(self.news(server, "Bob"), ([], "/cellar 0,0"))
            server.stop()
        server = self.serve()
        server.operator().ask("goto /cellar 1 0", "reset")
        self.assertEqual(self.news(server, "Bob"), (["This map"], "/cellar 0,0"))

    def test_a_level_is_returned_to_after_a_restart_until_it_ends(self):
        server = self.serve("game.monsters=off")
        place = server.player("Ada").go("east", "apply")
        server.stop()
        server = self.serve("game.monsters=off")
        self.assertEqual(self.news(server), ([], place))
        server.operator().ask(f"reset {place.split()[0]}")
        server.kill()
        for told in (["The dungeon that you were in"], []):
            server = self.serve()
            self.assertEqual(self.news(server), (told, "/town 0,0"))
            server.stop()


class Damage(Stored):
    """Ada carries a key and a sack, and has an apple in her home."""

    REFUSAL = "The saved character Ada is damaged, so nobody can use that name"
    HASH = "UPDATE players SET secret = 'x' || secret WHERE name = 'Ada'"
    PLACE = "UPDATE players SET x = 1 WHERE name = 'Ada'"
    NAME = "UPDATE players SET name = 'Adz' WHERE name = 'Ada'"
    ROW = "DELETE FROM players WHERE name = 'Ada'"

    def setUp(self):
        super().setUp()
        self.world.map("/town", ["@."], thing("key"), thing("sack", holding=[thing("coin")]),
                       way("stairs", 1, 0, "/home", unique=1))
        self.world.map("/home", ["@."])
        server = self.serve()
        server.operator("Ada").ask("get key", "get sack", "east", "apply", "create apple",
                                   "drop apple", "recall")
        server.stop()

    def recover(self, *arguments, **options):
        return self.firebreak("store", "recover", *arguments, **options)

    def check_taken(self):
        for name in ("Ada", "aDA"):
            server = self.serve()
            client = server.connect()
            client.answer("Name: ", name)
            client.expect(self.REFUSAL)
            client.log_in("Bob")
            server.await_log("nobody can log in as `Ada`.*firebreak store recover")
            server.stop()
        self.assertRegex(self.firebreak("store", "verify").stdout, "`Ada`.*firebreak store recover")

    def check_back(self, things=("key", "sack"), password=PASSWORD):
        server = self.serve()
        ada = server.connect()
        ada.log_in("Ada", password)
        self.assertEqual(sorted(ada.inventory()), list(things))
        self.assertEqual(ada.go("recall", "east", "apply"), "/~Ada/home 0,0")
        self.assertEqual(ada.underfoot()[0], "apple")
        server.stop()
        self.assertEqual(server.logged("damaged"), [])

    def test_the_name_stays_taken_until_the_character_is_recovered_once(self):
        self.sql(self.PLACE)
        self.assertRegex(self.firebreak("store", "verify", status=1).stdout, "store recover")
        self.check_taken()
        self.assertIn("recovered Ada with 3 objects", self.recover("ada").stdout)
        self.assertIn("nothing to recover", self.recover("Ada").stdout)
        self.recover("Ada", "--as", "Eve", status=1)
        self.check_back()
        self.assertIn(" 0 damaged, 0 set aside", self.firebreak("store", "verify").stdout)

    def test_graphical_clients_are_told_why(self):
        self.sql(self.PLACE)
        server = self.serve("listen={telnet: '127.0.0.1:0', crossfire: '127.0.0.1:0',"
                            " http: '127.0.0.1:0'}")
        for kind in (GraphicalClient, WebSocketClient):
            with closing(kind(server)) as client:
                self.assertIn(self.REFUSAL, client.log_in("Ada", "guest")[1])

    def test_the_local_operator_is_told_why_and_can_be_recovered(self):
        self.firebreak("play", stdin="create book\n")
        self.sql("UPDATE players SET y = 7 WHERE name = 'The operator'")
        self.assertIn("The operator is damaged", self.firebreak("play", stdin="inventory\n").stdout)
        self.recover("The operator")
        self.assertIn("book", self.firebreak("play", stdin="inventory\n").stdout)

    def test_a_damaged_name_is_put_right(self):
        self.sql(self.NAME)
        self.check_taken()
        self.recover("Ada")
        self.check_back()

    def test_a_name_that_is_damaged_with_more_is_given_back_by_the_operator(self):
        self.sql(self.PLACE)
        self.sql(self.NAME)
        self.check_taken()
        self.recover("Adz", "--as", "ada")
        self.check_back()

    def test_the_roster_alone_keeps_a_name(self):
        self.sql(self.ROW)
        self.sql("DELETE FROM squares WHERE map = '/~Ada/home'")
        self.check_taken()

    def test_private_maps_alone_keep_a_name(self):
        self.sql(self.ROW)
        self.sql("DELETE FROM roster")
        self.check_taken()
        self.assertIn("no password is left", self.recover("Ada", status=1).stderr)
        self.recover("ADA", "--password", stdin="new\n")
        self.check_back((), "new")

    def test_a_row_that_was_set_aside_earlier_alone_keeps_a_name_even_through_a_salvage(self):
        self.sql("INSERT INTO damaged (player, secret, map, x, y, objects)"
                 " SELECT name, secret, map, x, y, objects FROM players")
        self.sql(self.ROW)
        self.sql("DELETE FROM roster")
        self.sql("DELETE FROM squares WHERE map = '/~Ada/home'")
        page = self.sql("SELECT rootpage FROM sqlite_schema WHERE name = 'players'")[0][0]
        size = self.sql("PRAGMA page_size")[0][0]
        with open(self.folder / "state" / "firebreak.db", "r+b") as file:
            file.seek((page - 1) * size)
            file.write(bytes(size))
        self.check_taken()
        self.assertTrue((self.folder / "state" / "firebreak.db.damaged-1").exists())
        self.assertIn("recovered Ada with 3 objects", self.recover("Ada").stdout)

    def test_a_damaged_roster_is_rebuilt_and_keeps_nobody_out(self):
        self.sql("UPDATE roster SET name = 'Bob'")
        self.assertIn("roster is damaged", self.firebreak("store", "verify", status=1).stdout)
        server = self.serve()
        server.player("Bob")
        server.stop()
        self.check_back()
        self.assertEqual(self.sql("SELECT name FROM roster"), [("Ada",), ("Bob",)])

    def test_a_new_password_can_be_set_afterwards_at_a_terminal(self):
        self.sql(self.HASH)
        self.assertIn("--password 'Ada'", self.recover("Ada").stdout)
        for again, status in (("other", 2), ("s3cret", 0)):
            terminal = self.terminal("store", "recover", "Ada", "--password")
            for prompt, answer in (("New password: ", "s3cret"), ("Repeat password: ", again)):
                terminal.expect(prompt)
                terminal.send(f"{answer}\n")
            self.assertEqual(terminal.wait(), status)
            self.assertNotIn(b"s3cret", terminal.transcript)
        self.check_back(password="s3cret")

    def test_one_whose_name_has_been_retaken_comes_back_under_another(self):
        self.sql("INSERT INTO damaged (player, secret, map, x, y, objects)"
                 " SELECT 'ADA', secret, '/~ADA/home', 0, 0, ? FROM players", thing("book"))
        self.assertIn("another player has the name",
                      self.recover("Ada", "--password", stdin="new\n", status=1).stderr)
        self.recover("Ada", "--as", "Eve")
        self.recover("Ada", "--as", "Fay", status=1)
        self.check_back()
        self.assertEqual(self.serve().player("Eve").inventory(), ["book"])

    def hoard(self):
        """Ada takes 900 pebbles, each with a number. Returns the pieces that she refers to."""
        self.world.map("/pit", ["@"], *(thing("pebble", name=f"p{n}", weight=1)
                                        for n in range(900)))
        server = self.serve()
        server.operator("Ada").ask("goto /pit", "get all")
        eventually(lambda: self.sql("SELECT count(*) FROM players WHERE instr(objects, x'00')")
                   [0][0], "a checkpoint")
        server.stop()
        objects = self.sql("SELECT objects FROM players")[0][0]
        return objects, [piece for piece, in self.sql("SELECT piece FROM pieces ORDER BY piece")
                         if piece.to_bytes(8, signed=True) in objects]

    def test_a_damaged_piece_costs_only_what_cannot_be_read(self):
        self.hoard()
        self.sql("UPDATE pieces SET objects = CAST(replace(objects, ?, ?) AS BLOB)"
                 " WHERE instr(objects, ?1)", b"arch pebble\nname p700\n", b"ar?h\nname p700\n")
        self.check_taken()
        self.assertIn("bytes cannot be read", self.recover("Ada").stdout)
        self.check_back(sorted(["key", "sack"] + [f"p{n}" for n in range(900) if n != 700]))
        self.assertIn(b"name p700\n", self.sql("SELECT objects FROM damaged")[0][0])
        self.assertIn("nothing to recover", self.recover("Ada").stdout)

    def test_a_reference_that_leads_to_the_wrong_piece_doubles_nothing(self):
        objects, pieces = self.hoard()
        lost = self.sql("SELECT objects FROM pieces WHERE piece = ?", pieces[1])[0][0]
        self.sql("UPDATE players SET objects = ?",
                 objects.replace(pieces[1].to_bytes(8), pieces[0].to_bytes(8)))
        self.assertIn(f"with {903 - lost.count(b'arch ')} objects", self.recover("Ada").stdout)

    def test_an_import_does_not_take_the_name(self):
        self.sql(self.PLACE)
        folder = self.folder / "old" / "players" / "ADA"
        folder.mkdir(parents=True)
        (folder / "ADA.pl").write_text("password x\nendplst\n" + thing("hero", name="ADA"))
        (folder / "_home").write_text(map_text(["@%"], unique=1))
        self.assertRegex(self.firebreak("import", "old").stdout,
                         "not taken: .*`Ada`.*store recover(.|\n)*0 characters, 0 private maps")

    def test_bad_requests_are_refused_with_their_cause(self):
        self.sql(self.PLACE)
        for status, cause, *arguments in ((1, "no damaged record of `Zed`", "Zed"),
                                          (1, "there is no store", "Ada", "--state", "absent"),
                                          (2, "cannot be empty", "Ada", "--password"),
                                          (2, "nobody could log in as", "Ada", "--as", "a/b")):
            self.assertIn(cause, self.recover(*arguments, status=status).stderr)
        self.serve()
        self.assertIn("stop it first", self.recover("Ada", status=1).stderr)
