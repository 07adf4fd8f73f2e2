"""What JXClient, the GTK client and the community's web client need, each without that client."""

import struct
import unicodedata

from support.case import Case
from support.client import PASSWORD
from support.graphical import LOCKED, GraphicalClient, Moving, ncom
from support.stream import Closed
from support.web import ANY_HTTP_PORT
from support.websocket import WebSocketClient
from support.world import field, thing

LISTEN = ("listen.crossfire=127.0.0.1:0", ANY_HTTP_PORT)
UNDERFOOT = 0


class Clients(Case):
    client_class = GraphicalClient

    def connect(self, **options):
        client = self.client_class(self.servers[-1] if self.servers else self.serve(*LISTEN),
                                   **options)
        self.addCleanup(client.close)
        return client

    def player(self, *answers):
        client = self.connect()
        client.log_in(*answers)
        client.command("look")
        return client


class JavaClient(Clients):
    CHAIN = ["image_info", "startingmap", "race_list", "class_list", "newcharinfo"]

    def begin(self):
        client = self.connect()
        client.tell("version 1023 1027 JXClient unknown", "requestinfo exp_table")
        client.await_packet("replyinfo")
        client.tell("addme")
        return client

    def test_the_first_question_follows_the_last_of_its_requests(self):
        client = self.begin()
        for topic in self.CHAIN:
            client.tell(f"requestinfo {topic}")
            client.await_packet("replyinfo")
        before, _ = bytes(client.transcript).split(b"replyinfo newcharinfo")
        self.assertNotIn(b"query", before)
        self.assertEqual(client.await_packet("query"), b"0 Name: ")
        client.tell("reply guest", ncom(1, "output-count 1", 1))
        client.await_packet("comc")
        self.assertEqual(client.command("where")[-2:], [
            "Welcome, guest 1. Type `help` for the commands.", "You are at /town 0,0."])

    def test_one_that_makes_other_requests_is_asked_in_the_end(self):
        self.assertEqual(self.begin().await_packet("query"), b"0 Name: ")

    def test_a_client_that_asks_for_no_size_has_the_protocols(self):
        self.world.map("/town", field(31, 31), enter_x=15, enter_y=15)
        client = self.connect(size=(11, 11))
        client.tell("addme", "reply guest")
        client.command("look")
        self.assertEqual(set(client.squares), {(x, y) for x in range(-5, 6) for y in range(-5, 6)})

    def test_the_list_underfoot_is_as_long_as_was_asked(self):
        self.world.map("/town", ["@"], *[thing("pebble")] * 250)
        client = self.player()
        for asked, granted in ((37, 37), (0, 3), (999, 200), (5, 5), ("many", 200)):
            client.tell(f"setup num_look_objects {asked}")
            self.assertEqual(client.await_packet("setup"), b"num_look_objects %d" % granted)
            client.command("")
            self.assertEqual(len(client.lists[UNDERFOOT]), granted)

    def test_goodbye_has_the_space_that_it_expects(self):
        client = self.player()
        client.tell(ncom(1, "quit"))
        client.await_packet("goodbye")
        self.assertTrue(client.transcript.endswith(b"goodbye "))


class LoggingIn(Clients):
    def asked(self, client, answer):
        client.tell(f"reply {answer}")
        return client.await_packet("query").decode()

    def at_the_name(self):
        client = self.connect()
        client.tell("addme")
        client.await_packet("query")
        return client

    def assert_ends_with_query(self, client, reason):
        self.assertRegex(client.await_packet("query").decode(), f"(?s)^0 {reason}.*\n$")
        client.await_packet("goodbye")
        self.assertRaises(Closed, client.await_packet, "query")

    def test_a_command_is_acknowledged_but_is_no_answer(self):
        client = self.connect()
        for packets in ([], ["addme"], ["reply Ada"], ["reply secret"]):
            client.tell(*packets, *(ncom(n, "east") for n in range(3)), ncom(3, "run 3"))
            self.assertEqual([client.await_packet("comc")[1] for _ in range(4)], [0, 1, 2, 3])
        client.tell("reply secret")
        self.assertEqual(client.command("where")[-1], "You are at /town 0,0.")
        self.assertEqual(client.name, "Ada")

    def test_what_is_sent_ahead_is_sorted_by_how_the_login_went(self):
        self.serve(*LISTEN).player("Ada").quit()
        client = self.connect()
        client.tell("addme", "reply Ada", "reply wrong", ncom(1, "east"), "reply Ada",
                    f"reply {PASSWORD}", f"reply {PASSWORD}", "reply south")
        self.assertEqual(client.await_packet("comc")[1], 1)
        self.assertEqual(client.command("where")[-2:], [
            "Welcome, Ada. Type `help` for the commands.", "You are at /town 0,0."])

    def test_the_reason_for_asking_again_is_in_the_query(self):
        client = self.at_the_name()
        self.assertRegex(self.asked(client, "no good"), "^0 A name is .*\nName: $")
        self.assertEqual(self.asked(client, "Ada"), "4 Ada is a new character.\nPassword: ")
        self.assertEqual(self.asked(client, ""), "4 It cannot be empty.\nPassword: ")
        self.assertEqual(self.asked(client, "one"), "4 Repeat password: ")
        self.assertEqual(self.asked(client, "two"), "4 Those do not match.\nPassword: ")

    def test_so_is_a_wrong_password_and_the_last_of_them(self):
        self.serve(*LISTEN).player("Ada").quit()
        client = self.at_the_name()
        for _ in range(2):
            self.asked(client, "Ada")
            self.assertEqual(self.asked(client, "wrong"), "0 Wrong password.\nName: ")
        self.asked(client, "Ada")
        client.tell("reply wrong")
        self.assert_ends_with_query(client, "Wrong password.")

    def test_so_is_a_timeout(self):
        self.serve(*LISTEN, "limits.login_timeout=50ms")
        self.assert_ends_with_query(self.connect(), "You took too long to log in.")

    def test_so_is_a_full_server(self):
        self.serve(*LISTEN, "limits.connections=1")
        ousted = self.at_the_name()
        self.servers[0].player("Ada")
        self.assert_ends_with_query(ousted, "The server is full.")
        self.assert_ends_with_query(self.connect(), "The server is full.")


class LoggingInOnAWebSocket(LoggingIn):
    client_class = WebSocketClient


class Text(Clients):
    def test_no_byte_of_a_map_or_a_client_comes_out_as_a_control_or_as_bad_utf8(self):
        odd = bytes(byte for byte in range(1, 256) if byte not in b"\n\r") + b"\xed\xa0\x80\xc2\x9b"
        pieces = [odd[at:at + 40] + b"." for at in range(0, len(odd), 40)] + ["é".encode() * 100]
        self.world.write("/town", b"arch map\nwidth 1\nheight 1\nend\n" + b"".join(
            b"arch book\nname a%s\nmsg\n%s\nendmsg\nend\n" % (piece, piece) for piece in pieces))
        client = self.player()
        texts = [item.name for item in client.lists[UNDERFOOT]]
        self.assertEqual(len(texts), len(pieces))
        for item, piece in zip(client.lists[UNDERFOOT], pieces):
            texts += client.click(f"apply {item.tag}") + client.command(b"say " + piece)
            texts += client.command(piece)
            client.tell(b"setup " + piece, b"requestinfo " + piece)
            texts += [client.await_packet(word).decode() for word in ("setup", "replyinfo")]
        self.assertEqual({c for c in "".join(texts) if unicodedata.category(c) == "Cc"}, set())


class Animations(Clients):
    def test_their_numbers_fit_the_gtk_client_however_many_faces_came_first(self):
        self.world.write("/animations", "anim flow\na.111\na.112\nmina\n")
        self.world.map("/town", field(23, 23),
                       *(thing(name, x, y, face=f"{name}{n}.{x}.{y}") for x in range(23)
                         for y in range(23) for name in ("pebble", "sign") for n in range(2)),
                       enter_x=11, enter_y=11)
        self.world.map("/pond", ["@."], thing("sign", 1, face="a.111", animation="flow", speed=1))
        client = self.player()
        client.command(f"dm {self.servers[0].token()}")
        client.command("goto /pond")
        moving = client.faces(1, 0)[-1]
        self.assertIsInstance(moving, Moving)
        self.assertGreater(min(moving.frames), 2000)
        self.assertLess(max(client.animations), 2000)


class Locks(Clients):
    def lock(self, client, tag, is_locked=True):
        return client.click(b"lock " + struct.pack(">BI", is_locked, tag))

    def test_a_locked_thing_stays_in_the_pack_until_it_is_unlocked(self):
        self.world.map("/town", ["@"], thing("sack"), thing("coin", nrof=5), thing("apple"))
        client = self.player("Ada", PASSWORD, PASSWORD)
        client.command("get all")
        coins, sack = (client.item(client.tag, name).tag for name in ("coins", "sack"))
        self.assertEqual(self.lock(client, coins), ["You lock the coin."])
        self.assertTrue(client.item(client.tag, "coins").flags & LOCKED)
        for request in (f"move 0 {coins} 0", f"move 0 {coins} 2", f"move {sack} {coins} 0"):
            self.assertIn("until you `unlock` it.", client.click(request)[-1])
        for line in ("drop coin", "drop 2 coin", "put all in sack", "drop all"):
            self.assertIn("until you `unlock` it.", "".join(client.command(line)))
        self.assertEqual(client.names(client.tag), [("coins", 5)])

        self.servers[0].stop()
        self.serve(*LISTEN)
        client = self.player("Ada", PASSWORD)
        coins = client.item(client.tag, "coins")
        self.assertTrue(coins.flags & LOCKED)
        self.lock(client, coins.tag, False)
        self.assertFalse(client.item(client.tag, "coins").flags & LOCKED)
        self.assertEqual(client.click(f"move 0 {coins.tag} 0"), ["You drop: 5 coins."])

    def test_only_what_is_carried_can_be_locked_and_a_finder_is_not_bound(self):
        self.world.map("/town", ["@"], thing("apple", inv_locked=1),
                       thing("sack", holding=[thing("key", inv_locked=1)]))
        client = self.player()
        self.assertFalse(client.item(UNDERFOOT, "apple").flags & LOCKED)
        self.assertEqual(self.lock(client, client.item(UNDERFOOT, "sack").tag),
                         ["You carry nothing like that."])
        client.command("get all")
        self.assertEqual(client.command("drop all"), ["You drop: apple.", "You drop: sack."])

    def test_a_locked_thing_does_not_hide_its_like(self):
        self.world.map("/town", ["@"], thing("apple"), thing("apple"))
        ada = self.serve().player()
        ada.ask("get all", "lock apple")
        self.assertEqual(ada.ask("drop apple", "drop apple"), [
            "You drop: apple.", "You cannot drop the apple until you `unlock` it."])
        self.assertEqual(ada.ask("lock apple"), ["The apple is already locked."])
        self.assertEqual(ada.inventory(), ["apple (locked)"])
        self.assertEqual(ada.ask("unlock apple (locked)"), ["You unlock the apple."])

    def test_an_imported_lock_holds_on_telnet_and_in_a_container_and_can_be_undone(self):
        saved = self.folder / "old" / "players" / "Ada" / "Ada.pl"
        saved.parent.mkdir(parents=True)
        saved.write_text("password ab/G8gtZdMwak\nmap /town\nendplst\n" + thing(
            "hero", name="Ada", holding=[thing("apple", inv_locked=1),
                                         thing("sack", holding=[thing("key", inv_locked=1)])]))
        self.firebreak("import", "old")
        ada = self.serve().player("Ada")
        self.assertEqual(sorted(ada.ask("drop all")), [
            "You cannot drop the apple until you `unlock` it.",
            "You cannot drop the sack: the key in it is locked."])
        ada.ask("unlock apple", "open sack", "unlock key", "drop all")
        self.assertEqual(sorted(ada.underfoot()), ["apple", "floor", "sack"])
