"""Holding a conversation over a file descriptor, be it a socket or a terminal."""

import errno
import os
import select
import time

from .waiting import PATIENCE


class Closed(AssertionError):
    """The other end went away while something was still expected of it."""


def to_bytes(text: str | bytes) -> bytes:
    return text if isinstance(text, bytes) else text.encode()


class Stream:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._taken = 0
        self.transcript = bytearray()  # All that has been received, byte for byte.

    def send(self, text: str | bytes) -> None:
        rest = memoryview(to_bytes(text))
        try:
            while rest:
                self._await(select.POLLOUT, time.monotonic() + PATIENCE, "room to send")
                rest = rest[self._write(rest):]
        except ConnectionError as error:
            raise Closed(f"closed while sending: {error}") from None

    def expect(self, text: str | bytes) -> bytes:
        """Reads as far as `text`, and returns the bytes that came before it."""
        wanted = to_bytes(text)
        deadline = time.monotonic() + PATIENCE
        searched = self._taken
        while (at := self.transcript.find(wanted, searched)) < 0:
            searched = max(self._taken, len(self.transcript) - len(wanted))
            if not self._receive(deadline, wanted):
                raise Closed(f"closed before {wanted!r}; {self._last_words()}")
        return self._take(at, len(wanted))

    def read_to_end(self) -> bytes:
        """Waits for the other end to close, and returns the bytes not yet taken."""
        deadline = time.monotonic() + PATIENCE
        while self._receive(deadline, "the end"):
            pass
        return self._take(len(self.transcript), 0)

    def forget_taken(self) -> None:
        """Keeps the transcript of a long conversation short."""
        del self.transcript[:self._taken]
        self._taken = 0

    def _take(self, end: int, skipped: int) -> bytes:
        taken = bytes(self.transcript[self._taken:end])
        self._taken = end + skipped
        return taken

    def _write(self, data: memoryview) -> int:
        return os.write(self._descriptor, data)

    def _await(self, event: int, deadline: float, what: str | bytes) -> None:
        poller = select.poll()
        poller.register(self._descriptor, event)
        if not poller.poll(max(0, deadline - time.monotonic()) * 1000):
            raise AssertionError(f"gave up waiting for {what!r}; {self._last_words()}")

    def _receive(self, deadline: float, what: str | bytes) -> bool:
        self._await(select.POLLIN, deadline, what)
        try:
            received = os.read(self._descriptor, 1 << 16)
        except OSError as error:
            # A terminal ends with EIO, and the socket of a killed process may end with a reset.
            if error.errno not in (errno.EIO, errno.ECONNRESET):
                raise
            return False
        self.transcript += received
        return bool(received)

    def _last_words(self) -> str:
        return f"last received {bytes(self.transcript[-600:])!r}"
