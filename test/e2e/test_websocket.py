"""Crossfire's protocol at /ws: who may connect, the framing, and what only the page asks for."""

import struct
from contextlib import closing

from support.case import Case
from support.client import PASSWORD
from support.graphical import FLOOR, OPEN, GraphicalClient, Moving, ncom
from support.stream import Closed
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.websocket import (BINARY, CLOSE, CONTINUATION, HANDSHAKE, PING, TEXT,
                               WebSocketClient, frame)
from support.world import field, thing


class WebSockets(Case):
    def connect(self):
        client = WebSocketClient(self.servers[0] if self.servers else self.serve(ANY_HTTP_PORT))
        self.addCleanup(client.close)
        return client

    def player(self):
        client = self.connect()
        client.log_in()
        client.command("look")  # It waits for all that is in view to load.
        return client


class Access(WebSockets):
    def assert_statuses(self, web, *cases):
        for status, headers in cases:
            with self.subTest(headers):
                self.assertEqual(web.request("/ws", **HANDSHAKE | headers).status, status)

    def test_only_our_own_page_or_a_program_may_connect(self):
        web = Web(self.serve(ANY_HTTP_PORT))
        own, rebound = f"127.0.0.1:{web.port}", f"evil.example:{web.port}"
        self.assert_statuses(
            web, (101, {}), (101, {"Origin": f"http://{own}"}),
            (101, {"Host": "localhost:9", "Origin": "http://localhost:9"}),  # Through a tunnel.
            (403, {"Host": rebound, "Origin": f"http://{rebound}"}), (403, {"Host": rebound}),
            *((403, {"Origin": origin}) for origin in (
                "http://evil.example", "null", "", "http://127.0.0.1:9", "http://127.0.0.1",
                f"http://{own}.evil.example", f"https://{own}")))

    def test_a_listed_origin_may_play_and_its_host_may_not_read_the_dashboard(self):
        self.configure("play:\n  origins:\n    - HTTPS://Mud.Example:443/\n    - http://[::1]:8\n")
        web = Web(self.serve(ANY_HTTP_PORT))
        self.assert_statuses(
            web, (101, {"Origin": "https://mud.example"}), (101, {"Origin": "http://[::1]:8"}),
            (101, {"Host": "mud.example", "Origin": "https://mud.example"}),
            (403, {"Host": "mud.example", "Origin": "http://mud.example"}),
            (403, {"Host": "mud.exam", "Origin": "https://mud.example"}),
            (403, {"Origin": "https://mud.example.evil"}), (403, {"Origin": "https://mud.exam"}))
        self.assertEqual([web.request(path, Host="mud.example").status for path in
                          ("/play", "/play/main.js", "/status.json", "/", "/live.json")],
                         [200, 200, 200, 403, 403])

    def test_play_can_be_turned_off(self):
        server = self.serve(ANY_HTTP_PORT, "play.enabled=off")
        web = Web(server)
        self.assert_statuses(web, (403, {}))
        self.assertIn("`play.enabled: on`", web.request("/play").text)
        self.assertEqual(web.request("/").status, 200)
        server.stop()
        self.assertFalse(server.logged("play in a browser at"))

    def test_the_log_gives_the_address_of_the_page(self):
        server = self.serve(ANY_HTTP_PORT)
        web = Web(server)
        self.assertEqual(server.await_log(r"play in a browser at (.*)")[1], web.url + "play")
        self.assertEqual(web.request("/play/").headers["Location"], "../play")

    def test_a_faulty_handshake_is_refused(self):
        web = Web(self.serve(ANY_HTTP_PORT))
        self.assert_statuses(
            web, (426, {"Upgrade": "h2c"}), (426, {"Connection": "close"}),
            (426, {"Sec-WebSocket-Version": "8"}), (400, {"Sec-WebSocket-Key": "c2hvcnQ="}))
        self.assertEqual(web.request("/ws", "HEAD", **HANDSHAKE).status, 400)

    def test_a_mistake_in_the_config_is_explained(self):
        for line, cause in {"origins: [mud.example]": "does not begin with http://",
                            "origins: 'https://*.example'": "has a wildcard",
                            "origins: https://a.example/play": "did you mean `https://a.example`?",
                            "origins: http://a.example:0": "has a bad host or port",
                            "origins: [[http://a.example]]": "expected a list of values",
                            "enabled: aut": "did you mean `auto`?"}.items():
            with self.subTest(line):
                self.configure(f"play:\n  {line}\n")
                said = self.firebreak("serve", status=2).stderr
                self.assertIn("firebreak.yaml:2: play.", said)
                self.assertIn(cause, said)


class Framing(WebSockets):
    def test_a_packet_may_come_in_fragments_with_a_ping_between(self):
        client = self.player()
        client.send(frame(b"ncom \0\7\0\0\0\0say ", BINARY, final=False) + frame("hello?", PING)
                    + frame("hi", CONTINUATION))
        self.assertEqual(client.await_packet("comc")[:2], b"\0\7")
        self.assertEqual((client.messages, client.pongs), (["You say: hi"], [b"hello?"]))

    def test_a_fault_closes_that_connection_alone_with_its_code(self):
        bystander = self.player()
        for sent, code in ((frame("addme", TEXT), 1003), (frame("a" * 2049), 1009),
                           (frame("a" * 1500, final=False) + frame("a" * 600, CONTINUATION), 1009),
                           (b"\x82\x05addme", 1002), (frame("a", CONTINUATION), 1002),
                           (frame(""), 1000), (frame("\0\5addme"), 1000)):
            with self.subTest(sent[:12]):
                client = self.player()
                client.send(sent)
                self.assertEqual(client.await_close(), code)
        self.assertEqual(len([line for line in bystander.command("who") if "/town" in line]), 1)

    def test_a_line_of_any_length_gets_the_answer_that_telnet_gets(self):
        server = self.serve(ANY_HTTP_PORT, "listen.crossfire=127.0.0.1:0")
        answer = server.player().ask("say " + "火" * 700)
        self.assertRegex(answer[0], "too long")
        for client in self.connect(), self.enterContext(closing(GraphicalClient(server))):
            client.tell("addme", "reply " + "x" * 3000)
            client.await_packet("query")
            self.assertIn(answer[0], client.await_packet("query").decode())
            client.tell("reply guest")
            client.command("")
            for count in 400, 700, 10000:
                self.assertEqual(client.command("say " + "火" * count), answer)
            self.assertEqual(client.command("say 火"), ["You say: 火"])

        client = self.player()
        client.send(frame(ncom(7, "say "), final=False)
                    + frame("a" * 60000, CONTINUATION, final=False) * 2 + frame("", CONTINUATION))
        self.assertEqual((client.await_packet("comc")[:2], client.messages), (b"\0\7", answer))

    def test_the_close_code_tells_a_stop_from_a_quit(self):
        quitter, closer, stayer = self.player(), self.player(), self.player()
        quitter.tell(b"ncom \0\0\0\0\0\0quit")
        closer.send(frame(struct.pack(">H", 4000), CLOSE))
        self.assertEqual([quitter.await_close(), closer.await_close()], [1000, 4000])
        self.servers[0].stop()
        self.assertEqual(stayer.await_close(), 1001)


class Limits(WebSockets):
    def test_browsers_count_as_connections_and_take_no_place_from_the_dashboard(self):
        server = self.serve(ANY_HTTP_PORT, "limits.connections=34", "tick=50ms")
        crowd = [self.connect() for _ in range(33)]
        for client in crowd:
            client.tell("setup mapsize 9x9", "addme", "reply guest")
        server.operator().await_status(players=34)
        self.assertEqual(Web(server).request("/healthz").status, 200)
        late = self.connect()
        late.tell("addme", "reply guest")
        self.assertEqual(late.await_close(), 1000)
        self.assertEqual(late.messages[-1], "The server is full. Please try again later.")

    def test_a_silent_browser_runs_out_of_time_to_log_in(self):
        self.serve(ANY_HTTP_PORT, "limits.login_timeout=50ms")
        client = self.connect()
        self.assertEqual(client.await_close(), 1000)
        self.assertEqual(client.messages, ["You took too long to log in."])

    def test_a_flood_of_pings_is_spread_over_ticks(self):
        client = self.player()
        first, = struct.unpack(">I", client.await_packet("tick"))
        client.send(frame("", PING) * 7000)
        client.until(lambda: len(client.pongs) == 7000)
        last, = struct.unpack(">I", client.await_packet("tick"))
        self.assertGreaterEqual(last - first, 10)  # One read holds 682 of them.

    def test_a_browser_that_never_reads_is_dropped_and_holds_up_nobody(self):
        deaf, other = self.player(), self.player()
        flood = frame("requestinfo " + "x" * 2000) * 100
        with self.assertRaises(Closed):
            for _ in range(1000):
                deaf.send(flood)
        self.assertEqual(other.command("say hi")[-1], "You say: hi")


class ForThePage(WebSockets):
    def test_the_tiles_around_a_player_follow_their_states(self):
        self.world.map("/town", field(60, 5), enter_x=2, enter_y=2, tile_path_2="/east", name="<b>")
        self.world.map("/east", field(60, 5), tile_path_4="/town", tile_path_2="/far")
        self.world.map("/far", field(60, 5), tile_path_4="/east")
        server = self.serve(ANY_HTTP_PORT, "swap.timeout=20ms")
        client = self.player()

        def tiles():
            return {(each["path"], each["column"], each["row"], each["state"] == "in use",
                     each["objects"]) for each in client.nearby()["tiles"]}

        self.assertIn(("/town", 0, 0, True, 301), tiles())
        self.assertEqual(client.nearby()["name"], "<b>")
        client.command(f"dm {server.token()}")
        client.command("goto /far 40 2")
        eventually(lambda: tiles() == {("/far", 0, 0, True, 301), ("/east", -1, 0, False, 0)},
                   "the far tile alone")
        nearby = client.nearby()
        self.assertEqual([nearby[key] for key in ("x", "y", "width", "height")], [40, 2, 60, 5])
        self.assertIn(nearby["last_load"]["path"], ("/far", "/east"))
        self.assertGreater(nearby["last_load"]["ns"], 0)

    def test_the_later_of_two_tabs_has_the_character_whichever_comes_back_first(self):
        def log_in(ticket):
            client = self.connect()
            client.tell(f"setup ticket {ticket}", "addme", "reply Ada", f"reply {PASSWORD}")
            return client

        self.serve(ANY_HTTP_PORT).player("Ada").quit()
        earlier, later = (log_in(0).await_packet("ticket").decode() for _ in range(2))
        for ticket in later, later:  # The second finds its own dead connection there.
            self.assertEqual(log_in(ticket).await_packet("ticket").decode(), ticket)
        refused = log_in(earlier)
        self.assertEqual((refused.await_close(), refused.messages[-1]),
                         (1000, "You have logged in from somewhere else."))

        last = log_in(later)
        last.await_packet("tick")
        last.tell(ncom(1, "quit"))
        last.await_close()
        first = log_in(earlier)
        first.await_packet("tick")
        log_in(later).await_packet("tick")
        self.assertEqual(first.await_close(), 1000)

    def test_an_open_container_inside_another_is_listed_and_can_be_filled(self):
        inner = thing("sack", name="purse", holding=[thing("coin")])
        self.world.map("/town", ["@"], thing("pebble"), thing("sack", name="chest", holding=[
            thing("apple"), thing("sack", name="bag", holding=[inner])]))
        client = self.player()
        chest, pebble = (client.item(0, name).tag for name in ("chest", "pebble"))
        for name in "chest", "bag", "purse":
            client.command(f"open {name}")
        purse, = client.lists[chest]
        self.assertEqual((purse.name, purse.flags & OPEN), ("purse", OPEN))
        self.assertEqual(client.click(f"move {purse.tag} {pebble} 0"), ["You put away: pebble."])
        self.assertCountEqual(client.names(purse.tag), [("coin", 1), ("pebble", 1)])

    def test_animations_go_to_any_client_that_does_not_decline_but_only_if_they_run(self):
        self.world.write("/animations", "anim flow\nfacings 2\na.111\na.112\nb.111\nb.112\nmina\n")
        moving = {"face": "b.112", "animation": "flow"}
        self.world.map("/town", field(9, 3), thing("sign", 1, 1, **moving, anim_speed=3),
                       thing("sign", 2, 1, **moving, speed=-0.25),
                       thing("sign", 3, 1, **moving, speed=1, is_animated=0),
                       thing("sign", 4, 1, **moving), enter_x=0, enter_y=1)
        plain = self.connect()
        plain.tell("setup animations 0")
        plain.log_in()
        self.assertEqual(plain.animations, {})
        plain.close()
        client = self.connect()
        client.tell("setup facecache 1")
        client.log_in()
        client.command("recall")
        client.until(lambda: client.faces(4, 0))
        first, second, stopped, still = (client.faces(x, 0)[FLOOR + 1] for x in range(1, 5))
        self.assertIsInstance(first, Moving)
        self.assertEqual([client.face_names[each][0] for each in first.frames], ["b.111", "b.112"])
        self.assertEqual((first.ticks, second), (3, Moving(first.frames, 4)))
        self.assertEqual([stopped, still], [first.frames[1]] * 2)
