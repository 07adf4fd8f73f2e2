"""Someone who walks on still hears when the maps far behind them leave memory."""

from support.case import Case
from support.client import PASSWORD
from support.page import Page
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.websocket import WebSocketClient
from support.world import field


class Departures(Case):
    def start(self):
        self.configure("swap: {timeout: off}\n")
        self.server = self.serve(ANY_HTTP_PORT)

    def let_idle_maps_leave(self):
        self.configure("swap: {timeout: 1ms}\n")
        self.server.operator().ask("reload")

    def test_each_is_told_once_and_only_when_it_has_left(self):
        paths = [f"/room{number}" for number in range(20)]
        for path in paths:
            self.world.map(path, field(1, 1))
        paths.append("/~Ada/room0")
        self.start()
        client = WebSocketClient(self.server)
        self.addCleanup(client.close)
        client.log_in("Ada", PASSWORD, PASSWORD)
        client.command(f"dm {self.server.token()}")
        for path in (*paths, "/town"):
            client.command(f"goto {path}")
            client.command("look")  # It waits for the map to load.
            self.assertEqual(client.nearby()["left"], [])

        self.let_idle_maps_leave()
        left = []
        eventually(lambda: left.extend(client.nearby()["left"]) or len(left) >= len(paths),
                   "every room to leave")
        self.assertCountEqual(left + client.nearby()["left"], paths)

    def test_the_page_logs_and_counts_a_map_that_is_off_its_grid(self):
        self.world.map("/cellar", field(3, 3))
        self.start()
        page = Page(self)
        page.open(Web(self.server).url + "play")
        page.await_text("#question", "Name:")
        page.type("guest\n")
        page.await_text("#chosen", "/town: in use")
        operator = self.server.operator()
        for path in ("/cellar", "/town"):
            operator.ask(f"goto {path}", "summon guest 1")
            page.await_text("#chosen", f"{path}: in use")

        self.let_idle_maps_leave()
        page.await_text("#changes", r"cellar\s+left, freeing [1-9]")
        page.await_text("#legend", "left so far 1$")
