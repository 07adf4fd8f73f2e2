"""Playing through a proxy: what stays private, what is logged, and the manual's config in nginx."""

import http.client
import os
import re
import shutil
import socket
import ssl
import subprocess

from support.case import Case
from support.guide import blocks_of
from support.page import Page
from support.program import SOURCE
from support.waiting import PATIENCE, eventually
from support.web import ANY_HTTP_PORT, Web
from support.websocket import HANDSHAKE, WebSocketClient, frame

NAME = "mud.example.org"
ORIGINS = f"play.origins=https://{NAME}"
ANY_DASHBOARD_PORT = "listen.dashboard=127.0.0.1:0"
PUBLIC = ("/play", "/play/main.js", "/icon.svg", "/status.json")
REFUSED = r"refused a WebSocket: (.*)"


def private_paths():
    """Every path that the server's source names, but for those that playing needs."""
    source = (SOURCE / "server/web/web.c").read_text()
    paths = set(re.findall(r'"(/(?!play/)[\w./]*)"', source)) - {*PUBLIC, "/ws", "/healthz"}
    assert paths > {"/", "/live.json", "/atlas.json", "/metrics"}, paths
    return sorted(paths)


def sample(language):
    text, = (text for kind, text in blocks_of("hosting.md") if kind == language)
    return text


class Privacy(Case):
    def assert_private(self, web):
        for host in (f"127.0.0.1:{web.port}", "127.0.0.1", "localhost", NAME, "backend"):
            for path in (*private_paths(), "/play/../metrics", "//metrics", "/%6detrics"):
                with self.subTest(host=host, path=path):
                    self.assertIn(web.request(path, Host=host).status, (403, 404))

    def test_with_origins_no_host_is_shown_the_dashboard(self):
        server = self.serve(ANY_HTTP_PORT, ORIGINS)
        web = Web(server)
        self.assert_private(web)
        for path in (*PUBLIC, "/healthz"):
            self.assertEqual(web.request(path).status, 200, path)
        self.assertIn("`listen.dashboard`", web.request("/metrics").text)
        self.assertNotIn("dashboard", web.request("/play").text)
        server.await_log("the metrics are off, because play.origins is set; set listen.dashboard")

    def test_turning_play_off_does_not_open_the_dashboard(self):
        self.assert_private(Web(self.serve(ANY_HTTP_PORT, ORIGINS, "play.enabled=off")))

    def test_the_dashboard_can_have_an_address_of_its_own(self):
        server = self.serve(ANY_HTTP_PORT, ANY_DASHBOARD_PORT)
        self.assert_private(Web(server))
        dashboard = Web(server, "dashboard")
        for path in private_paths():
            eventually(lambda: dashboard.request(path).status == 200, path)
        self.assertEqual(dashboard.request("/ws", **HANDSHAKE).status, 404)

    def test_that_address_needs_no_other_and_takes_no_listed_host(self):
        dashboard = Web(self.serve(ANY_DASHBOARD_PORT, ORIGINS), "dashboard")
        self.assertEqual(dashboard.request("/metrics").status, 200)
        for path in ("/metrics", "/status.json"):
            self.assertEqual(dashboard.request(path, Host=NAME).status, 403)


class Addresses(Case):
    def test_the_proxy_names_the_player(self):
        server = self.serve(ANY_HTTP_PORT)
        cases = {"192.0.2.1": "192.0.2.1", "192.0.2.1, 2001:db8::2": "[2001:db8::2]",
                 "192.0.2.1, unknown": "127.0.0.1", "": "127.0.0.1"}
        for number, (header, address) in enumerate(cases.items(), 1):
            client = WebSocketClient(server, {"X-Forwarded-For": header})
            self.addCleanup(client.close)
            client.log_in("guest")
            self.assertEqual(server.await_log(r"joined from (.*):\d+$", number)[1], address)


class Refusals(Case):
    def attempt(self, web, line="GET /ws HTTP/1.1", then=b"", **changes):
        headers = {"Host": NAME, "Origin": f"https://{NAME}"} | HANDSHAKE | changes
        text = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
        with socket.create_connection(("127.0.0.1", web.port), PATIENCE) as client:
            client.sendall(f"{line}\r\n{text}\r\n".encode() + then)
            while client.recv(4096):
                pass

    def test_each_cause_is_logged_and_a_flood_adds_nothing(self):
        server = self.serve(ANY_HTTP_PORT, ORIGINS)
        web = Web(server)
        causes = {"`Upgrade: websocket`": {"Upgrade": None},
                  "`Connection: upgrade`": {"Connection": "close"},
                  "`proxy_http_version 1.1`": {"line": "GET /ws HTTP/1.0"},
                  "the method must be GET": {"line": "HEAD /ws HTTP/1.1"},
                  "read-only": {"line": "POST /ws HTTP/1.1"},
                  "only for /play and /ws": {"line": "GET /mud/ws HTTP/1.1", "Host": "localhost"},
                  "Version must be 13": {"Sec-WebSocket-Version": "8"},
                  "Key must be 16 bytes": {"Sec-WebSocket-Key": "c2hvcnQ="},
                  "the Host must .*Host backend,": {"Host": "backend"},
                  "the Origin must .*Origin https://a.example": {"Origin": "https://a.example"},
                  "before it had the answer": {"then": frame("addme")}}
        web.request("/metrics")
        for _ in range(5):
            for changes in causes.values():
                self.attempt(web, **changes)
        server.stop()
        logged = [match[1] for match in server.logged(REFUSED)]
        self.assertEqual(len(logged), len(causes), logged)
        for line, cause in zip(logged, causes):
            self.assertRegex(line, cause)

    def test_play_being_off_is_the_cause_for_a_listed_host_too(self):
        server = self.serve(ANY_HTTP_PORT, ORIGINS, "play.enabled=off")
        self.attempt(Web(server))
        self.assertIn("`play.enabled: on`", server.await_log(REFUSED)[1])


class Nginx(Case):
    """Only the name, the ports and the certificate's folder differ from the manual's."""

    def start(self, without=None):
        self.assertTrue(shutil.which("nginx"), "`./quickstart test` fetches nginx")
        listener = self.enterContext(socket.create_server(("127.0.0.1", 0)))
        listener.setblocking(False)
        self.port = listener.getsockname()[1]
        self.origin = f"https://localhost:{self.port}"
        self.configure(re.sub(r":408\d", ":0", sample("yaml")).replace("/var/lib", ".")
                       .replace(NAME, f"localhost:{self.port}")
                       .replace("listen:\n", "listen:\n  telnet: 127.0.0.1:0\n  crossfire: off\n"))
        self.server = self.start_server()

        site = (sample("nginx").replace(f"/etc/letsencrypt/live/{NAME}", str(self.folder))
                .replace("127.0.0.1:4080", f"127.0.0.1:{Web(self.server).port}")
                .replace("listen 443", f"listen 127.0.0.1:{self.port}").replace(NAME, "localhost"))
        if without:
            site = re.sub(rf".*{without}.*", "", site)
        scratch = "".join(f"{kind}_temp_path {self.folder}/{kind};"
                          for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
        user = "user root;" if os.geteuid() == 0 else ""  # Or its worker could not use the folder.
        (self.folder / "nginx.conf").write_text(
            f"daemon off; {user} pid {self.folder}/nginx.pid; events {{}}\n"
            f"http {{ access_log off; {scratch}\n{site}}}\n")
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:prime256v1", "-nodes", "-subj", "/CN=localhost",
                        "-keyout", "privkey.pem", "-out", "fullchain.pem"],
                       cwd=self.folder, check=True, capture_output=True)

        # nginx cannot pick a free port, but it takes over the sockets that $NGINX lists.
        nginx = subprocess.Popen(
            ["nginx", "-e", self.folder / "nginx.log", "-c", self.folder / "nginx.conf"],
            env=os.environ | {"NGINX": f"{listener.fileno()};"}, pass_fds=[listener.fileno()])
        self.addCleanup(nginx.wait)
        self.addCleanup(nginx.terminate)
        listener.close()

    def status(self, path, **headers):
        trust = ssl.create_default_context(cafile=self.folder / "fullchain.pem")
        connection = http.client.HTTPSConnection("localhost", self.port, timeout=PATIENCE,
                                                 context=trust)
        self.addCleanup(connection.close)
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    def open_page(self):
        page = Page(self)
        page.devtools("Security.setIgnoreCertificateErrors", ignore=True)
        page.open(self.origin)
        return page

    def test_only_playing_is_public(self):
        self.start()
        self.assertEqual(self.status("/ws", Origin=self.origin, **HANDSHAKE), 101)
        self.assertEqual(self.status("/ws", Origin="https://a.example", **HANDSHAKE), 403)
        self.assertEqual({self.status(path) for path in PUBLIC}, {200})
        for host in ("localhost", "127.0.0.1"):
            for path in private_paths():
                self.assertEqual(self.status(path, Host=host), 302 if path == "/" else 403, path)
        self.assertIn("firebreak_players", Web(self.server, "dashboard").request("/metrics").text)

    def test_a_browser_plays(self):
        self.start()
        page = self.open_page()
        page.await_text("#question", "Name:")
        page.type("guest\n")
        page.await_text("#square", "^0, 0$")
        page.press("ArrowRight")
        page.await_text("#square", "^1, 0$")
        page.await_text("#players", "1 player")

    def test_a_line_that_is_left_out_is_named_in_the_log(self):
        for line, cause in {"proxy_http_version": "proxy_http_version 1.1",
                            "Upgrade": "`Upgrade: websocket`",
                            "Connection": "`Connection: upgrade`"}.items():
            with self.subTest(line):
                self.start(without=line)
                self.assertIn(self.status("/ws", Origin=self.origin, **HANDSHAKE), (400, 426))
                self.server.stop()
                self.assertIn(cause, self.server.await_log(REFUSED)[1])

    def test_a_refused_page_sends_its_reader_to_the_log(self):
        self.start(without="proxy_http_version")
        page = self.open_page()
        page.tolerate("WebSocket connection to .* failed")
        page.await_text("#outage", "The server's log has the cause")
        self.assertNotIn("play.", page.text("#outage"))
