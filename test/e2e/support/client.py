"""A player at the end of a telnet connection."""

import json
import re
import socket
import textwrap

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

# Operators are told of a slow disk, which on a busy machine may come between any two answers.
_SLOW_MACHINE = re.compile(r"\[saving (is overdue, .*: the disk is slow.*|has caught up)\]")


def to_lines(received):
    """What a person would read: without telnet's negotiations, colours and prompts."""
    text = re.sub(rb"\xff[\xfb-\xfe].|\xff[\xef\xf9]|\x1b\[[0-9;]*m", b"", received,
                  flags=re.DOTALL).decode()
    return [line for line in text.split("\r\n") if line not in ("", "> ")]


def listed_under(heading, lines):
    """The names in the list that follows the line which begins with `heading`."""
    names = None
    for line in lines:
        if names is None:
            names = [] if line.startswith(heading) else None
        elif line.startswith("  "):
            names.append(line.strip())
        else:
            break
    return names or []


class Client(Stream):
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        super().__init__(self.socket.fileno())

    def close(self):
        self.socket.close()

    def _write(self, data):
        return self.socket.send(data)

    def answer(self, question, text):
        self.expect(question)
        self.send(f"{text}\r\n")

    def log_in(self, name, password=PASSWORD):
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

    def ask(self, *commands):
        """Types the commands all at once. Returns every line received until they have run."""
        self.send(b"".join(to_bytes(line) + b"\r\n" for line in (*commands, _MARKER)))
        return [line for line in to_lines(self.expect(_MARKER_ANSWER))
                if not _SLOW_MACHINE.fullmatch(line)]

    def last_words(self):
        """Waits for the server to close the connection, and returns the lines not yet read."""
        return to_lines(self.read_to_end())

    def quit(self):
        self.send("quit\r\n")
        return self.last_words()

    def go(self, *commands):
        """Runs the commands, and returns where that leaves the player, as in "/town 3,4"."""
        return re.fullmatch(r"You are at (.*)\.", self.ask(*commands, "where")[-1])[1]

    def where(self):
        return self.go()

    def inventory(self):
        return listed_under("You carry", self.ask("inventory"))

    def underfoot(self):
        """From the top of the pile down to the floor."""
        return listed_under("Underfoot:", self.ask("look"))

    def picture(self):
        """The view at one character a square, cropped to what is seen."""
        rows = self.ask("look")[1:1 + VIEW_ROWS]
        drawn = "\n".join(row[:VIEW_COLUMNS:2].rstrip() for row in rows)
        return textwrap.dedent(drawn).strip("\n").split("\n")

    # The rest is for operators.

    def status(self):
        return json.loads(next(line for line in self.ask("status json") if line.startswith("{")))

    def await_status(self, **wanted):
        eventually(lambda: wanted.items() <= self.status().items(), f"the status {wanted}")

    def await_count(self, counter, more):
        """Waits until one of the status counters has gone up by `more`."""
        goal = self.status()[counter] + more
        eventually(lambda: self.status()[counter] >= goal, f"{more} more {counter}")

    def resident_maps(self):
        return [line.split()[0] for line in self.ask("maps") if line.startswith("/")]

    def await_maps(self, *paths):
        eventually(lambda: self.resident_maps() == sorted(paths), f"only {paths} to be in memory")
