"""listen.http: what it answers, what it refuses, and that it never holds up the game."""

import ctypes
import os
import re
import resource
import shutil
import signal
import socket
import subprocess
from pathlib import Path

from support.case import BRISK, Case
from support.server import set_options
from support.waiting import PATIENCE, eventually
from support.web import ANY_HTTP_PORT, Web
from support.websocket import WebSocketClient
from support.world import field, map_text, way

MAX_CONNECTIONS = 32
STALLED_MS = 500
PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT = 17, 0x4206, 0x4207


class HttpCase(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve(ANY_HTTP_PORT)
        self.web = Web(self.server)

    def await_health(self, status, text):
        eventually(lambda: self.web.request("/healthz")[::2] == (status, f"{text}\n"), text)


class Figures(HttpCase):
    def checked_metrics(self, having):
        """The samples by name and labels, once they have one, and promtool has passed them."""
        def metrics_having():
            text = self.web.request("/metrics").text
            return having in text and "largest_map_bytes{" in text and text

        text = eventually(metrics_having, having)
        self.assertTrue(shutil.which("promtool"), "`./quickstart test` fetches promtool")
        check = subprocess.run(["promtool", "check", "metrics"], input=text.encode(),
                               capture_output=True, timeout=PATIENCE)
        self.assertEqual((check.returncode, check.stdout + check.stderr), (0, b""))
        return {name: float(value) for name, value in re.findall(r"^([^#].*) (\S+)$", text, re.M)}

    def test_status_is_what_the_operator_is_told(self):
        operator = self.server.operator()
        operator.ask("east 2")
        eventually(lambda: self.web.json("/status.json")["steps"] == 2, "a snapshot of the steps")
        served, told = self.web.json("/status.json"), operator.status()
        self.assertEqual(served.keys(), told.keys())
        for name in ("backend", "store", "players", "objects", "maps_resident", "loads"):
            self.assertEqual(served[name], told[name], name)

    def test_the_very_first_request_finds_the_maps_and_the_players(self):
        self.server.player()
        live = self.web.json("/live.json")
        if not live["maps"]:  # Only a loop that has stalled may leave them out.
            self.assertGreaterEqual(live["age_ms"], STALLED_MS)
            self.skipTest("the loop was stalled")
        self.assertEqual([each["path"] for each in live["maps"]], ["/town"])
        self.assertEqual([each["name"] for each in live["players"]], ["guest 1"])

    def test_metrics_follow_the_game(self):
        self.server.player().ask("east 3")
        metrics = self.checked_metrics("firebreak_steps_total 3\n")
        self.assertEqual(metrics["firebreak_players"], 1)
        self.assertEqual(metrics["firebreak_healthy"], 1)
        self.assertIn("firebreak_uptime_seconds", metrics)
        for name in ("rss_bytes", "tick_seconds_count", 'largest_map_bytes{map="/town"}'):
            self.assertGreater(metrics[f"firebreak_{name}"], 0, name)

    def test_loads_and_the_waits_for_them_are_in_histograms(self):
        self.world.map("/inn", field(2, 2))
        self.server.operator().ask("goto /inn", "goto /town", "east")
        metrics = self.checked_metrics("firebreak_steps_total 1\n")
        for name in ("firebreak_load_seconds", "firebreak_player_wait_seconds"):
            buckets = [count for key, count in metrics.items() if key.startswith(f"{name}_bucket")]
            self.assertEqual((buckets, buckets[-1]), (sorted(buckets), 2))
            self.assertEqual(metrics[f"{name}_count"], 2)
            self.assertGreater(metrics[f"{name}_sum"], 0)

    def test_a_path_cannot_break_out_of_its_label(self):
        path = '/a"} 1\\caf\xe9'
        self.world.write(os.fsdecode(path.encode("latin-1")), map_text(field(2, 2)))
        self.world.write("/town", map_text(["@."], way("portal", 1, 0, path)).encode("latin-1"))
        self.server.player().ask("east")
        self.assertIn(r'firebreak_largest_map_bytes{map="/a\"} 1\\café"}',
                      self.checked_metrics("café"))

    def test_only_the_ten_largest_maps_get_a_label(self):
        operator = self.server.operator()
        for side in (7, 17, 12, 6, 9, 16, 8, 15, 10, 14, 11, 13):
            self.world.map(f"/m{side}", field(side, side))
            operator.ask(f"goto /m{side}")
        labels = "".join(self.checked_metrics("firebreak_maps_resident 13\n"))
        self.assertEqual(re.findall(r'map="(.*?)"', labels), [f"/m{n}" for n in range(17, 7, -1)])

    def test_history_is_kept_while_nobody_looks(self):
        operator = self.server.operator()
        threads = Path(f"/proc/{self.server.process.pid}/task").iterdir()
        listener = next(each for each in threads if (each / "comm").read_text() == "http\n")

        # With no request to answer, the thread reads only the resident size, once for each sample.
        def bytes_read():
            return int((listener / "io").read_text().split()[1])

        for _ in range(3):
            before = bytes_read()
            eventually(lambda: bytes_read() > before, "a sample that nobody asked for")
        history = self.web.json("/live.json")["history"]
        self.assertGreaterEqual(len(history), 3)
        self.assertEqual(sum(sample["loads"] for sample in history), operator.status()["loads"])


class Health(HttpCase):
    def test_fails_while_the_store_does(self):
        player = self.server.operator()
        self.await_health(200, "ok")
        pid = self.server.process.pid
        limits = resource.prlimit(pid, resource.RLIMIT_FSIZE)
        resource.prlimit(pid, resource.RLIMIT_FSIZE, (0, limits[1]))
        player.ask("create apple", "drop all")
        self.await_health(503, "the store is failing")
        resource.prlimit(pid, resource.RLIMIT_FSIZE, limits)
        self.await_health(200, "ok")

    def trace_loop(self, request):
        libc = ctypes.CDLL(None, use_errno=True)
        result = libc.ptrace(request, self.server.process.pid, None, None)
        self.assertEqual(result, 0, os.strerror(ctypes.get_errno()))

    def test_fails_while_the_loop_stands_still(self):
        self.await_health(200, "ok")

        # A signal would stop every thread. A debugger can stop the main one alone.
        self.trace_loop(PTRACE_SEIZE)
        self.trace_loop(PTRACE_INTERRUPT)
        os.waitpid(self.server.process.pid, 0)
        try:
            self.await_health(503, "the loop has stopped ticking")
        finally:
            self.trace_loop(PTRACE_DETACH)
        self.await_health(200, "ok")


class Requests(HttpCase):
    def connect(self, sending, source="127.0.0.1"):
        client = self.enterContext(
            socket.create_connection(("127.0.0.1", self.web.port), PATIENCE, (source, 0)))
        client.sendall(sending)
        return client

    def test_only_its_own_host_is_served(self):
        own = ("localhost", "LocalHost:8080", "127.0.0.1", f"127.0.0.1:{self.web.port}")
        foreign = ("example.test", f"example.test:{self.web.port}", "localhost.example.test",
                   "127.0.0.1.example.test", "127.0.0.10", "localhost:80@example.test", "")
        for host in own + foreign:
            with self.subTest(host):
                self.assertEqual(self.web.request("/status.json", Host=host).status,
                                 200 if host in own else 403)
        self.assertIn(b" 403 ", self.connect(b"GET / HTTP/1.0\r\n\r\n").recv(100))

    def test_it_is_read_only(self):
        for method in ("POST", "PUT", "DELETE", "OPTIONS"):
            reply = self.web.request("/status.json", method)
            self.assertEqual((reply.status, reply.headers["Allow"]), (405, "GET, HEAD"))

    def test_head_is_get_without_the_body(self):
        head, get = self.web.request("/", "HEAD"), self.web.request("/")
        self.assertEqual(int(head.headers["Content-Length"]), len(get.text.encode()))
        self.assertIn("default-src 'none'", head.headers["Content-Security-Policy"])

    def test_no_file_is_served(self):
        for path in ("/town", "/state/operator.token", "/../state/operator.token", "/%ff"):
            self.assertEqual(self.web.request(path).status, 404, path)

    def test_stalled_clients_hold_up_no_player_and_are_dropped(self):
        stalled = [self.connect(b"GET /metrics HTTP/1.1\r\nHo") for _ in range(MAX_CONNECTIONS)]
        self.assertEqual(self.server.player().go("east 3"), "/town 3,0")
        self.assertEqual(self.web.request("/healthz").status, 200)
        self.assertEqual([client.recv(1) for client in stalled], [b""] * MAX_CONNECTIONS)

    def test_no_number_of_idle_clients_keeps_anybody_out(self):
        # If each had its full time, the crowd would outlast this test's patience.
        beginnings = (b"", b"G", b"GET / HTTP/1.1\r\nHost: localhost\r\n",
                      b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: keep-alive\r\n\r\n",
                      b"GET / HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n")
        for beginning in beginnings * 4 * MAX_CONNECTIONS:
            self.connect(beginning)
        for path in ("/play", "/play/main.js", "/", "/live.json", "/metrics"):
            self.assertEqual(self.web.request(path).status, 200)
        browser = WebSocketClient(self.server)
        self.addCleanup(browser.close)
        browser.tell("addme", "reply guest")
        self.server.operator().await_status(players=2)

    def test_a_crowd_does_not_displace_a_slow_request_from_elsewhere(self):
        slow = self.connect(b"GET /healthz HTTP/1.1\r\n", source="127.0.0.2")
        crowd = [self.connect(b"G") for _ in range(2 * MAX_CONNECTIONS)]
        self.assertEqual(self.web.request("/healthz").status, 200)
        self.assertEqual(crowd[0].recv(1), b"")
        slow.sendall(b"Host: localhost\r\n\r\n")
        self.assertIn(b" 200 ", slow.recv(100))

    def test_a_burst_of_whole_requests_loses_none(self):
        self.addCleanup(self.server.process.send_signal, signal.SIGCONT)
        self.server.process.send_signal(signal.SIGSTOP)
        burst = [self.connect(b"GET /play HTTP/1.1\r\nHost: localhost\r\n\r\n")
                 for _ in range(3 * MAX_CONNECTIONS)]
        self.server.process.send_signal(signal.SIGCONT)
        for client in burst:
            with client.makefile("rb") as answer:
                self.assertIn(b"</html>", answer.read())

    def test_it_stops_with_a_request_and_the_atlas_under_way(self):
        for number in range(100):
            self.world.map(f"/m{number}", field(40, 40))
        self.connect(b"GET / HT")
        self.web.request("/live.json")
        self.server.stop()
        self.assertTrue(self.server.logged("stopped; everything is saved"))

    def test_a_chosen_port_that_is_taken_is_an_error(self):
        address = f"127.0.0.1:{self.web.port}"
        result = self.firebreak("serve", "--state", "other",
                                *set_options(*BRISK, f"listen.http={address}"), status=1)
        self.assertIn(f"cannot listen on {address}: address already in use", result.stderr)
