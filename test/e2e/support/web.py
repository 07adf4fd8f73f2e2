"""A server's listen.http, as a program that is no browser sees it."""

import http.client
import json
from typing import Any, NamedTuple

from .server import Server
from .waiting import PATIENCE, eventually

ANY_HTTP_PORT = "listen.http=127.0.0.1:0"


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Web:
    def __init__(self, server: Server, listener: str = "http") -> None:
        self.port = int(server.await_log(rf"listening {listener} 127\.0\.0\.1:(\d+)$")[1])
        self.url = f"http://127.0.0.1:{self.port}/"

    def request(self, path: str, method: str = "GET", **headers: str) -> Reply:
        """Fails if the body is not UTF-8."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read().decode())
        finally:
            connection.close()

    def json(self, path: str) -> Any:
        return json.loads(self.request(path).text)

    def await_states(self, wanted: dict[str, str]) -> None:
        """Waits until the atlas is built and the maps at these paths are in these states."""
        def is_so() -> bool:
            live = self.json("/live.json")
            states = {each["path"]: each["state"] for each in live["maps"]}
            return bool(live["surveyed"]) and wanted.items() <= states.items()
        eventually(is_so, f"the states {wanted}")
