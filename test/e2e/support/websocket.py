"""A graphical client that reaches the server as a browser does, through /ws."""

import json
import struct
import time

from .graphical import GraphicalClient
from .stream import Closed, to_bytes
from .waiting import PATIENCE

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10

# The key and its answer are the example in RFC 6455.
HANDSHAKE = {"Upgrade": "websocket", "Connection": "keep-alive, Upgrade",
             "Sec-WebSocket-Version": "13", "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ=="}
ACCEPT = b"Sec-WebSocket-Accept: s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
MASK = b"\x12\x34\x56\x78"


def frame(contents, opcode=BINARY, final=True):
    contents = to_bytes(contents)
    size = len(contents)
    length = bytes([0x80 | size]) if size < 126 else struct.pack(">BH", 0x80 | 126, size)
    return (bytes([final << 7 | opcode]) + length + MASK
            + bytes(byte ^ MASK[at % 4] for at, byte in enumerate(contents)))


class WebSocketClient(GraphicalClient):
    listener = "http"

    def __init__(self, server, headers=None, **options):
        super().__init__(server, **options)
        self.pongs, self.close_code = [], None
        headers = "".join(f"{name}: {value}\r\n" for name, value in
                          (HANDSHAKE | (headers or {})).items())
        self.send(f"GET /ws HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n")
        answer = self.expect("\r\n\r\n").split(b"\r\n")
        assert answer[0].startswith(b"HTTP/1.1 101 ") and ACCEPT in answer, answer

    def tell(self, *packets):
        self.send(b"".join(map(frame, packets)))

    def nearby(self):
        self.tell("requestinfo nearby")
        return json.loads(self.await_packet("replyinfo").removeprefix(b"nearby\n"))

    def await_close(self):
        """Returns the close frame's code. Nothing may follow it."""
        try:
            self.await_packet(None)
        except Closed:
            assert self.read_to_end() == b""
        return self.close_code

    def _take_packet(self, deadline):
        while True:
            first, length = self._take_bytes(2, deadline)
            if length == 126:
                length, = struct.unpack(">H", self._take_bytes(2, deadline))
            contents = self._take_bytes(length, time.monotonic() + PATIENCE)
            if first == 0x80 | BINARY:
                return contents
            if first == 0x80 | CLOSE:
                self.close_code = int.from_bytes(contents[:2], "big")
                raise Closed(f"closed with {self.close_code}")
            assert first == 0x80 | PONG, first
            self.pongs.append(contents)
