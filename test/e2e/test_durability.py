"""Stopping, and a store that cannot be written. crash.py has kill -9."""

import resource
import signal

from support.case import BRISK, Case
from support.server import set_options
from support.waiting import eventually
from support.world import field, thing


class Stopping(Case):
    def check_loses_nothing(self, stop):
        self.world.map("/town", field(4, 1), thing("apple"), thing("key"), thing("pebble"))
        server = self.serve("swap.checkpoint=1h")
        ada = server.operator("Ada")
        ada.ask("get apple", "get key", "east 2", "drop key", "east")
        guest = server.player()
        guest.ask("get pebble", "east")
        self.assertEqual(ada.status()["checkpoints"], 0)

        stop(server, ada)
        self.assertEqual(guest.last_words(), ["The server is shutting down."])
        self.assertRegex(server.log[-1], "stopped; everything is saved$")
        ada = self.serve().player("Ada")
        self.assertEqual((ada.picture(), ada.inventory()), ([".*k@"], ["apple"]))

    def test_sigterm_loses_nothing(self):
        self.check_loses_nothing(lambda server, _: server.stop(signal.SIGTERM))

    def test_sigint_loses_nothing(self):
        self.check_loses_nothing(lambda server, _: server.stop(signal.SIGINT))

    def test_shutdown_loses_nothing(self):
        def shut_down(server, operator):
            operator.send("shutdown\r\n")
            server.wait()

        self.check_loses_nothing(shut_down)


class StateFolder(Case):
    def test_a_second_server_is_refused_and_the_first_goes_on(self):
        player = self.serve().player()
        for subcommand in ("serve", "play"):
            result = self.firebreak(subcommand, *set_options(*BRISK), status=1)
            self.assertIn("state: the state folder is in use by another server", result.stderr)
        self.assertEqual(player.go("east"), "/town 1,0")

    def test_walking_through_untouched_maps_writes_nothing(self):
        self.world.map("/cellar", ["@."])
        operator = self.serve().operator()
        operator.ask("east 2", "goto /cellar", "east", "swap /town")
        operator.await_count("ticks", 20)
        self.assertEqual(operator.status()["checkpoints"], 0)


class FullDisk(Case):
    """A limit of nothing on the size of the server's files fails every write, even for root."""

    def setUp(self):
        super().setUp()
        self.world.map("/cellar", ["%."])
        self.server = self.serve("swap.timeout=5ms")
        self.operator = self.server.operator()
        self.room, _ = self.limit_files(0)
        self.operator.send("goto /cellar\nget apple\neast\ndrop apple\ngoto /town\n")
        self.operator.await_count("checkpoints_failed", 5)

    def limit_files(self, size):
        """Returns the limits as they were."""
        _, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
        return resource.prlimit(self.server.process.pid, resource.RLIMIT_FSIZE, (size, hard))

    def test_play_goes_on_and_saving_recovers_by_itself(self):
        player = self.server.player("Ada")
        self.assertEqual(player.go("south 2"), "/town 1,2")
        self.assertEqual(self.operator.status()["store"], "failing")
        self.assertEqual(self.operator.resident_maps(), ["/cellar", "/town"])
        self.assertEqual(self.operator.ask("swap /cellar", "reset /cellar"), [
            "/cellar must wait until the server can save again.",
            "Nothing can be reset until the server can save again."])
        self.assertIn(b"cannot save", self.server.operator().transcript)

        self.limit_files(self.room)
        eventually(lambda: self.operator.status()["maps_resident"] == 1, "/cellar to be saved")
        self.assertIn(thing("apple", 1), self.stored("/cellar"))
        self.assertEqual(player.ask(), [])
        self.server.stop()
        for news in ("cannot save: ", "the store has recovered"):
            self.assertEqual(self.operator.transcript.count(news.encode()), 1)
            self.assertEqual(len(self.server.logged(news)), 1)

    def test_a_shutdown_that_cannot_save_says_so_and_leaves_the_store_whole(self):
        self.server.stop(status=1)
        self.assertRegex(self.server.log[-1], "error stopped, but could not save")
        operator = self.serve().operator()
        operator.ask("goto /cellar 1 0")
        self.assertEqual(operator.picture(), ["%@"])
