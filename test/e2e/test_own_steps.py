"""A graphical client is shown what its player does at once, and not at the next tick."""

import struct

from support.case import Case
from support.graphical import GraphicalClient, ncom
from support.web import ANY_HTTP_PORT
from support.websocket import WebSocketClient
from support.world import field, thing, way

NO_TICKS = "tick=60s"
UNDERFOOT = 0


class OnTcp(Case):
    client_class = GraphicalClient

    def player(self, *settings, setup="tick 1"):
        self.server = self.serve("listen.crossfire=127.0.0.1:0", ANY_HTTP_PORT, *settings)
        client = self.client = self.client_class(self.server)
        self.addCleanup(client.close)
        client.tell(f"setup mapsize 25x25 {setup}", "addme", "reply guest")
        self.do("look")
        return client

    def do(self, line):
        """Reads no further than the acknowledgement, and returns how many ticks came before it."""
        before = self.client.ticks
        self.client.tell(ncom(0, line))
        self.client.await_packet("comc")
        return self.client.ticks - before

    def test_a_step_is_sent_and_painted_before_it_is_acknowledged(self):
        self.world.map("/town", ["@%"])
        client = self.player(NO_TICKS)
        self.assertEqual(self.do("east"), 1)
        self.assertEqual(client.scrolls, [(1, 0)])
        self.assertEqual(client.names(UNDERFOOT), [("apple", 1), ("floor", 1)])
        self.assertEqual(self.do("where"), 0)

    def test_so_is_the_first_step_of_a_run(self):
        self.world.map("/town", ["@.."])
        client = self.player(NO_TICKS)
        self.assertEqual(self.do("run 3"), 1)
        self.assertEqual(client.scrolls, [(1, 0)])
        self.assertEqual(self.do("run_stop"), 0)

    def test_so_is_what_is_taken_dropped_and_applied(self):
        self.world.map("/town", ["@"], thing("sack", holding=[thing("pebble")]), thing("apple"))
        client = self.player(NO_TICKS)
        self.assertEqual((self.do("take apple"), client.names(client.tag)), (1, [("apple", 1)]))
        self.assertEqual((self.do("drop apple"), client.names(client.tag)), (1, []))
        sack = client.item(UNDERFOOT, "sack").tag
        client.tell(f"apply {sack}")
        client.await_packet("tick")
        self.assertEqual(client.names(sack), [("pebble", 1)])

    def test_so_is_the_map_beyond_an_exit(self):
        self.world.map("/town", ["@"], way("stairs", 0, 0, "/hall"))
        self.world.map("/hall", [".@"])
        client = self.player(NO_TICKS)
        self.assertEqual((self.do("apply"), sorted(client.squares)), (1, [(-1, 0), (0, 0)]))

    def test_each_step_that_is_typed_ahead_is_shown_and_then_acknowledged(self):
        self.world.map("/town", field(50, 1))
        client = self.player()
        client.tell(*(ncom(n, "east") for n in range(1, 41)), ncom(41, "east 5"))
        for n in range(1, 42):
            self.assertEqual(client.await_packet("comc")[:2], struct.pack(">H", n))
            self.assertEqual(client.scrolls, [(1, 0)] * (n if n < 41 else 45))

    def test_no_number_of_actions_makes_the_ticks_run_away(self):
        self.world.map("/town", ["@"], thing("apple"))
        client = self.player(NO_TICKS)
        for _ in range(20):
            self.do("take apple")
            self.assertEqual(client.names(client.tag), [("apple", 1)])
            self.do("drop apple")
        self.assertEqual(client.ticks, 8)

    def test_a_walk_has_one_tick_for_each_step_and_the_ticks_go_on_after_it(self):
        self.world.map("/town", field(50, 1))
        client = self.player()
        client.tell(ncom(0, "east 45"))
        client.until(lambda: client.scrolls)
        ticks, steps = client.ticks, len(client.scrolls)
        client.await_packet("comc")
        self.assertEqual(client.ticks - ticks, len(client.scrolls) - steps)
        for _ in range(3):
            client.await_packet("tick")

    def test_a_client_that_paints_by_itself_may_have_the_ticks_steady(self):
        self.world.map("/town", ["@."])
        client = self.player(NO_TICKS, setup="steadyticks 1")
        self.assertEqual((self.do("east"), client.scrolls), (0, [(1, 0)]))


class OnAWebSocket(OnTcp):
    client_class = WebSocketClient
