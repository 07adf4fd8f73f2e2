"""A player who speaks Crossfire's protocol, and keeps what a graphical client would show."""

import functools
import io
import socket
import struct
import time
from collections import namedtuple

from .stream import Closed, Stream, to_bytes
from .waiting import PATIENCE

FLOOR, CREATURE = 0, 5  # Layers.
OPEN, LOCKED = 0x2000, 0x8000

Item = namedtuple("Item", "tag flags grams face name count")
Moving = namedtuple("Moving", "frames ticks")


def packet(contents):
    contents = to_bytes(contents)
    return struct.pack(">H", len(contents)) + contents


def ncom(sequence, line, count=0):
    return b"ncom " + struct.pack(">Hi", sequence, count) + to_bytes(line)


def _read(data, layout):
    return struct.unpack(">" + layout, data.read(struct.calcsize(">" + layout)))


@functools.cache
def _offsets_in_view(size):
    width, height = size
    return {(x - width // 2, y - height // 2) for x in range(width) for y in range(height)}


class GraphicalClient(Stream):
    """It fails the test on a packet that it does not know, or on a face that has no picture yet."""

    listener = "crossfire"

    def __init__(self, server, size=(25, 25)):
        port = int(server.await_log(rf"listening {self.listener} 127\.0\.0\.1:(\d+)$")[1])
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE)
        super().__init__(self.socket.fileno())
        self.size = size
        self.squares = {}  # By offset from the player: {layer: face, "light": level}.
        self.lists = {}  # By location.
        self.pictures, self.stats = {}, {}
        self.face_names = {}  # With `facecache`: the name and checksum of each.
        self.animations = {}  # The frames of each.
        self.messages, self.scrolls = [], []
        self.tag = self.name = None
        self.new_maps = self.ticks = self._sequence = 0

    def close(self):
        self.socket.close()

    def tell(self, *packets):
        self.send(b"".join(map(packet, packets)))

    def await_packet(self, wanted):
        """Takes in packets as far as one with that word, and returns its data."""
        deadline = time.monotonic() + PATIENCE
        while time.monotonic() < deadline:
            word, _, data = self._take_packet(deadline).partition(b" ")
            word = word.decode().split("\n")[0]
            if word not in ("version", "setup", "replyinfo", "query", "addme_success", "comc",
                            "upditem", "goodbye", "ticket"):
                getattr(self, f"_on_{word}")(io.BytesIO(data))
            if word == wanted:
                return data
        raise AssertionError(f"gave up waiting for {wanted}")

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, f"gave up; the messages were {self.messages[-5:]}"
            self.await_packet("tick")

    def log_in(self, *answers):
        """Returns the questions that were asked."""
        self.tell("version 1023 1029 test", "setup mapsize %dx%d" % self.size, "addme")
        questions = []
        for answer in answers or ["guest"]:
            questions.append(self.await_packet("query").decode())
            self.tell(f"reply {answer}")
        self.await_packet("tick")
        return questions

    def command(self, line, count=0):
        """Returns the messages that came before it had run. The panes then show its outcome."""
        self._sequence += 1
        self.tell(ncom(self._sequence, line, count))
        assert self.await_packet("comc")[:2] == struct.pack(">H", self._sequence)
        self.await_packet("tick")
        messages, self.messages = self.messages, []
        return messages

    def click(self, request):
        self.tell(request)
        return self.command("")

    def names(self, location):
        return [(item.name, item.count) for item in self.lists.get(location, [])]

    def item(self, location, name):
        return next(item for item in self.lists[location] if item.name == name)

    def faces(self, dx, dy):
        """From the bottom up."""
        square = self.squares.get((dx, dy), {})
        return [square[layer] for layer in range(10) if square.get(layer)]

    def _take_packet(self, deadline):
        length, = struct.unpack(">H", self._take_bytes(2, deadline))
        return self._take_bytes(length, deadline)

    def _take_bytes(self, count, deadline):
        while len(self.transcript) < self._taken + count:
            if not self._receive(deadline, "a packet"):
                raise Closed(f"closed; the messages were {self.messages[-5:]}")
        return self._take(self._taken + count, 0)

    def _known(self, face):
        assert face == 0 or face in self.pictures or face in self.face_names, f"face {face} is new"
        return face

    def _on_tick(self, _):
        self.ticks += 1

    def _on_face2(self, data):
        face, _, checksum = _read(data, "HBI")
        self.face_names[face] = data.read().decode(), checksum

    def _on_image2(self, data):
        face, _, size = _read(data, "IBI")
        assert face not in self.pictures, f"picture {face} came twice"
        self.pictures[face] = data.read()
        assert len(self.pictures[face]) == size

    def _on_anim(self, data):
        number, _ = _read(data, "HH")
        self.animations[number] = [self._known(face)
                                   for face, in struct.iter_unpack(">H", data.read())]

    def _on_drawextinfo(self, data):
        self.messages.append(data.read().decode().split(" ", 3)[3])

    def _on_player(self, data):
        self.tag, _, face, length = _read(data, "IIIB")
        self._known(face)
        self.name = data.read(length).decode()

    def _on_stats(self, data):
        self.stats.update(struct.iter_unpack(">Bh", data.read()))

    def _on_delinv(self, data):
        self.lists[int(data.read())] = []

    def _on_item2(self, data):
        location, = _read(data, "I")
        while data.tell() < len(data.getvalue()):
            tag, flags, grams, face, length = _read(data, "IIiIB")
            singular, plural = data.read(length).decode().split("\0")
            _, _, count, _ = _read(data, "HBIH")
            name = plural if count > 1 else singular
            self.lists[location].append(Item(tag, flags, grams, self._known(face), name, count))

    def _on_newmap(self, _):
        self.new_maps += 1
        self.squares = {}

    def _on_map2(self, data):
        """This is where the sweep spends its time, so it takes bytes and not struct's fields."""
        stream = iter(data.read())
        for high in stream:
            entry = high << 8 | next(stream)
            x, y = (entry >> 10) - 15, (entry >> 4 & 63) - 15
            if entry & 15:
                self.scrolls.append((x, y))
                in_view = _offsets_in_view(self.size)
                self.squares = {offset: square for (dx, dy), square in self.squares.items()
                                if (offset := (dx - x, dy - y)) in in_view}
            else:
                self._read_square(stream, (x - self.size[0] // 2, y - self.size[1] // 2))

    def _read_square(self, stream, offset):
        assert offset in _offsets_in_view(self.size)
        square = self.squares.setdefault(offset, {})
        while (field := next(stream)) != 0xFF:
            if field == 0:
                del self.squares[offset]
            elif field == 0x21:
                square["light"] = next(stream)
            elif field >= 0x70:
                number = next(stream) << 8 | next(stream)
                square[field - 0x70] = Moving(self.animations[number & 0x1FFF], next(stream))
            elif face := self._known(next(stream) << 8 | next(stream)):
                square[field - 0x50] = face
            else:
                del square[field - 0x50]
