"""A player at the end of a telnet connection."""

import json
import re
import socket
import textwrap
from typing import Any

from .stream import Stream, to_bytes
from .waiting import PATIENCE, eventually

IAC, WILL, WONT, DO, DONT = b"\xff", b"\xfb", b"\xfc", b"\xfd", b"\xfe"
PASSWORD = "open sesame"
CLOSED = "You stop: the way is closed."

VIEW_ROWS, VIEW_COLUMNS = 17, 50

# Commands are answered in order, so the refusal of this one marks the end of the answers before it.
# The prompt cannot: it comes whenever the server has caught up, which may be between two commands.
_MARKER = b"~~over~~"
_MARKER_ANSWER = b"Unknown command `%s`. Try `help`." % _MARKER

# On a slow machine, operators can be told these at any moment. So a client keeps them apart from
# its answers, in `saving_notices`, and the server's wait() holds them against its log. A notice
# with any other cause stays in the answer.
SAVING_NOTICE = ("saving (is overdue, .*: (the disk is slow, or the store is locked"
                 "|a very large change is still being written)|has caught up)")
_SAVING_LINE = re.compile(rf"\[{SAVING_NOTICE}\]")


def to_lines(received: bytes) -> list[str]:
    """What a person would read: without telnet's negotiations, colours and prompts."""
    text = re.sub(rb"\xff[\xfb-\xfe].|\xff[\xef\xf9]|\x1b\[[0-9;]*m", b"", received,
                  flags=re.DOTALL).decode()
    return [line for line in text.split("\r\n") if line not in ("", "> ")]


def listed_under(heading: str, lines: list[str]) -> list[str]:
    """The names in the list that follows the line which begins with `heading`."""
    names: list[str] | None = None
    for line in lines:
        if names is None:
            names = [] if line.startswith(heading) else None
        elif line.startswith("  "):
            names.append(line.strip())
        else:
            break
    return names or []


class Client(Stream):
    def __init__(self, port: int) -> None:
        self._attach(socket.create_connection(("127.0.0.1", port), timeout=PATIENCE))
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

    def _attach(self, connection: socket.socket) -> None:
        self.socket = connection
        self.saving_notices: list[str] = []
        super().__init__(connection.fileno())

    def close(self) -> None:
        self.socket.close()

    def _write(self, data: memoryview) -> int:
        return self.socket.send(data)

    def answer(self, question: str, text: str) -> None:
        self.expect(question)
        self.send(f"{text}\r\n")

    def log_in(self, name: str, password: str = PASSWORD) -> list[str]:
        """Makes the character if need be, and waits until it stands in the world. Returns the lines
        that came meanwhile."""
        self.answer("Name: ", name)
        if name != "guest":
            is_new = b"is a new character" in self.expect("Password: ")
            self.send(f"{password}\r\n")
            if is_new:
                self.answer("Repeat password: ", password)
        self.expect("Welcome, ")
        return self.ask("view off")

    def ask(self, *commands: str | bytes) -> list[str]:
        """Types the commands all at once. Returns every line received until they have run."""
        self.send(b"".join(to_bytes(line) + b"\r\n" for line in (*commands, _MARKER)))
        answer: list[str] = []
        for line in to_lines(self.expect(_MARKER_ANSWER)):
            (self.saving_notices if _SAVING_LINE.fullmatch(line) else answer).append(line)
        return answer

    def last_words(self) -> list[str]:
        """Waits for the server to close the connection, and returns the lines not yet read."""
        return to_lines(self.read_to_end())

    def quit(self) -> list[str]:
        self.send("quit\r\n")
        return self.last_words()

    def go(self, *commands: str) -> str:
        """Runs the commands, and returns where that leaves the player, as in "/town 3,4"."""
        answer = self.ask(*commands, "where")
        place = re.fullmatch(r"You are at (.*)\.", answer[-1])
        assert place, answer
        return place[1]

    def where(self) -> str:
        return self.go()

    def inventory(self) -> list[str]:
        return listed_under("You carry", self.ask("inventory"))

    def underfoot(self) -> list[str]:
        """From the top of the pile down to the floor."""
        return listed_under("Underfoot:", self.ask("look"))

    def picture(self) -> list[str]:
        """The view at one character a square, cropped to what is seen."""
        rows = self.ask("look")[1:1 + VIEW_ROWS]
        drawn = "\n".join(row[:VIEW_COLUMNS:2].rstrip() for row in rows)
        return textwrap.dedent(drawn).strip("\n").split("\n")

    # The rest is for operators.

    def status(self) -> dict[str, Any]:
        answer = next(line for line in self.ask("status json") if line.startswith("{"))
        return dict(json.loads(answer))

    def await_status(self, **wanted: object) -> None:
        eventually(lambda: wanted.items() <= self.status().items(), f"the status {wanted}")

    def await_count(self, counter: str, more: int) -> None:
        """Waits until one of the status counters has gone up by `more`."""
        goal = self.status()[counter] + more
        eventually(lambda: bool(self.status()[counter] >= goal), f"{more} more {counter}")

    def resident_maps(self) -> list[str]:
        return [line.split()[0] for line in self.ask("maps") if line.startswith("/")]

    def await_maps(self, *paths: str) -> None:
        eventually(lambda: self.resident_maps() == sorted(paths), f"only {paths} to be in memory")


class Console(Client):
    """The standard input and output of `firebreak play`, which is given `far_end`."""

    def __init__(self) -> None:
        near_end, self.far_end = socket.socketpair()
        self._attach(near_end)

    def expect(self, text: str | bytes) -> bytes:
        received = super().expect(text)
        assert b"\r" not in received and b"\x1b" not in received, received
        return received.replace(b"\n", b"\r\n")
