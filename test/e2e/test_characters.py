"""Logging in, and what named characters and guests keep."""

import time

from support.case import Case
from support.client import DO, DONT, IAC, PASSWORD, WILL, WONT
from support.waiting import eventually
from support.world import field, thing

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
