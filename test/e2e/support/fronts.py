"""A player at each front end, behind one interface. Each checks all that it is sent."""

import re
import struct

from .client import VIEW_COLUMNS, VIEW_ROWS, listed_under
from .graphical import GraphicalClient, Moving, ncom
from .websocket import WebSocketClient

_CONTROL = re.compile("[\0-\t\v-\x1f\x7f-\x9f]")
_LABELS_OF_ITEMS = {"something to eat", "money", "a weapon", "something to read",
                    "something to take"}
_MORE_WAYS = "and others further off"


def check_text(text):
    assert not _CONTROL.search(text), f"a control character in {text!r}"
    return text


class Front:
    """ask() types commands, waits until all are answered, and returns the lines that came."""

    def where(self):
        """The path and the square."""
        answer = "\n".join(self.ask("where"))
        path, x, y = re.search(r"^You are at (.*) (\d+),(\d+)\.$", answer, re.MULTILINE).groups()
        return path, (int(x), int(y))


class TerminalFront(Front):
    def __init__(self, client):
        self._client = client
        self.heard = []

    def ask(self, *commands):
        lines = [check_text(line) for line in self._client.ask(*commands)]
        self._client.forget_taken()
        self.heard += lines
        return lines

    def walk(self, direction, steps):
        """Each step must be shown, although more commands are waiting."""
        lines = self.ask("where", *[direction, "where"] * steps)
        places = [at for at, line in enumerate(lines) if line.startswith("You are at /")]
        for start, end in zip(places, places[1:]):
            assert lines[start] == lines[end] or _find_view(lines[start:end]), lines[start:end + 1]

    def look(self):
        lines = self.ask("look")
        first = _find_view(lines)
        assert first, f"no view in {lines}"
        rows = lines[first:first + VIEW_ROWS]
        below = lines[first + VIEW_ROWS:]
        legend = [row[VIEW_COLUMNS:] for row in rows] + below
        self._underfoot = listed_under("Underfoot:", below)
        self._glyphs = [re.findall("..", row[:VIEW_COLUMNS]) for row in rows]
        self._legend = "\n".join(legend)
        assert all(row[:VIEW_COLUMNS].isascii() and len(row) >= VIEW_COLUMNS for row in rows), rows
        for glyph in {glyph for row in self._glyphs for glyph in row} - {"  "}:
            assert f"  {glyph} " in self._legend or _MORE_WAYS in self._legend, (glyph, lines)

    def check_underfoot(self, shown):
        assert len(self._underfoot) == len(shown), (self._underfoot, [s.name for s in shown])
        for line, thing in zip(self._underfoot, shown):
            start = f"{thing.pieces} " if thing.pieces > 1 else thing.name
            assert line.startswith(start) or not start.isascii(), (line, start)

    def check_square(self, dx, dy, shown):
        """Returns whether the square is in sight."""
        if abs(dx) > VIEW_COLUMNS // 4 or abs(dy) > VIEW_ROWS // 2:
            return False
        glyph = self._glyphs[VIEW_ROWS // 2 + dy][VIEW_COLUMNS // 4 + dx]
        if glyph in ("  ", "@ "):
            return False
        is_item = any(f"  {glyph} {label}" in self._legend for label in _LABELS_OF_ITEMS)
        if not any(each.is_item for each in shown):
            assert not is_item or glyph == "? ", (dx, dy, glyph, [s.name for s in shown])
        elif shown[0].number("type") in (6, 15, 36) and all(
                each.is_item or each is shown[-1] and each.number("is_floor") for each in shown):
            assert is_item, (dx, dy, glyph, [s.name for s in shown])
        return True


def _find_view(lines):
    """The index of the first row of a view, or None."""
    middle = VIEW_ROWS // 2
    return next((at - middle for at, line in enumerate(lines)
                 if at > middle and line[VIEW_COLUMNS // 2 - 1:].startswith("@ ")
                 and lines[at - middle].endswith("  @  you")), None)


class GraphicalFront(Front):
    def __init__(self, client):
        self._client = client
        self.heard, self._sequence = [], 0
        client.tell("setup facecache 1")
        client.log_in()

    def ask(self, *commands):
        client = self._client
        for line in commands:
            self._sequence = self._sequence % 0xFFFF + 1
            client.tell(ncom(self._sequence, line))
        for back in reversed(range(len(commands))):
            number, = struct.unpack_from(">H", client.await_packet("comc"))
            assert (self._sequence - number) % 0xFFFF == back, "a command was not answered in turn"
        lines = [line for text in client.messages for line in check_text(text).split("\n")]
        client.messages.clear()
        client.forget_taken()
        self.heard += lines
        return lines

    def walk(self, direction, steps):
        self.ask(*[direction] * steps)

    def look(self):
        """Checks that all the differences so far add up to a view that is sent afresh."""
        client = self._client
        self.ask("look")  # It waits for the maps in view.
        added_up = client.squares
        client.tell("setup mapsize %dx%d" % client.size)
        self.ask("")
        assert client.squares is not added_up
        assert client.squares == added_up, [
            (offset, added_up.get(offset), client.squares.get(offset))
            for offset in added_up.keys() | client.squares.keys()
            if added_up.get(offset) != client.squares.get(offset)]
        carried = [item.name for item in client.lists.get(client.tag, [])]
        listed = listed_under("You carry", self.ask("inventory"))
        assert len(carried) == min(len(listed), 200), (carried, listed)
        for name in carried:
            check_text(name)

    def check_underfoot(self, shown):
        items = self._client.lists.get(0, [])
        assert len(items) == min(len(shown), 200), (items, [s.name for s in shown])
        for item, thing in zip(items, shown):
            check_text(item.name)
            assert item.count == thing.pieces or item.count == 0 and thing.pieces == 1, item
        self.check_square(0, 0, shown)

    def check_square(self, dx, dy, shown):
        """Returns whether the square is in sight."""
        if (dx, dy) not in self._client.squares:
            return False
        faces = {self._client.face_names[frame][0] for face in self._client.faces(dx, dy)
                 for frame in (face.frames if isinstance(face, Moving) else [face]) if frame}
        floors = [each for each in shown if each.number("is_floor")]
        items = [each for each in shown if each.is_item]
        for thing in floors + items[:1]:
            face = thing.text("face")
            if face and re.fullmatch(r"\w+\.1\w\w", face) and face != "blank.111" and not any(
                    map(thing.text, ("animation", "artifact", "tails"))):
                assert face in faces, (dx, dy, face, faces)
        return True


def open_fronts(server, console):
    """An operator at each front end, by its name."""
    console.expect("@  you")
    fronts = {"console": TerminalFront(console), "telnet": TerminalFront(server.player()),
              "crossfire": GraphicalFront(GraphicalClient(server)),
              "websocket": GraphicalFront(WebSocketClient(server))}
    for front in fronts.values():
        front.ask(f"dm {server.token()}", "watch off")
    fronts["telnet"].ask("view on")
    return fronts
