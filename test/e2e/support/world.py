"""Small worlds, written for one test each."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

_BLOCKS = {"move_block": "all", "no_pick": 1}

ARCHETYPES: dict[str, Mapping[str, object]] = {
    "floor": {"glyph": ".", "colour": "green", "is_floor": 1, "no_pick": 1},
    "shelf": {"glyph": "_", "is_floor": 1, "no_pick": 1, "unique": 1},
    "wall": {"glyph": "##", "blocksview": 1, **_BLOCKS},
    "window": {"glyph": "=", **_BLOCKS},
    "water": {"glyph": "~", "is_floor": 1, "no_pick": 1, "move_block": "all -boat"},
    "meadow": {"glyph": ",", "is_floor": 1, "no_pick": 1, "move_block": "boat swim"},
    "fog": {"glyph": "f", "blocksview": 1, "no_pick": 1},
    "plank": {"glyph": "-", "move_allow": "walk", "no_pick": 1},
    "rat": {"glyph": "r", "alive": 1, "monster": 1, "weight": 300},
    "door": {"glyph": "D", "type": 23, "alive": 1, "blocksview": 1, **_BLOCKS},
    "locked_door": {"name": "locked door", "glyph": "L", "type": 20, "slaying": "brass", **_BLOCKS},
    "gate": {"glyph": "G", "type": 91, **_BLOCKS},
    "key": {"glyph": "k", "type": 21, "slaying": "brass", "weight": 10},
    "stairs": {"glyph": "<", "type": 66, "no_pick": 1},
    "portal": {"glyph": "O", "type": 66, "no_pick": 1, "move_on": "walk"},
    "sign": {"glyph": "?", "type": 98, "no_pick": 1},
    "book": {"glyph": "b", "type": 8, "weight": 500},
    "sack": {"glyph": "(", "type": 122, "weight": 100},
    "apple": {"glyph": "%", "colour": "red", "type": 6, "weight": 200},
    "pebble": {"glyph": "*", "weight": 50},
    "coin": {"name_pl": "coins", "glyph": "$", "type": 36, "weight": 10, "nrof": 1},
}

# What each character of a plan stands for, from the bottom up. The at sign is the enter square.
PLAN_KEY: dict[str, list[str]] = {
    ".": ["floor"], "@": ["floor"], "_": ["shelf"], "~": ["water"], ",": ["meadow"], " ": [],
    "#": ["floor", "wall"], "=": ["floor", "window"], "f": ["floor", "fog"], "r": ["floor", "rat"],
    "D": ["floor", "door"], "L": ["floor", "locked_door"], "G": ["floor", "gate"],
    "-": ["water", "plank"], "%": ["floor", "apple"], "k": ["floor", "key"],
}


def _fields(keys: Mapping[str, object]) -> str:
    return "".join(f"msg\n{value}\nendmsg\n" if key == "msg" else f"{key} {value}\n"
                   for key, value in keys.items())


def thing(archetype: str, /, x: int = 0, y: int = 0, holding: Iterable[str] = (),
          **keys: object) -> str:
    """One object, as a map file has it."""
    position = {name: value for name, value in (("x", x), ("y", y)) if value}
    return f"arch {archetype}\n{_fields(position | keys)}{''.join(holding)}end\n"


def way(archetype: str, x: int, y: int, to: str, square: tuple[int, int] = (-1, -1),
        **keys: Any) -> str:
    """An exit. By default it leads to the enter square."""
    return thing(archetype, x, y, slaying=to, hp=square[0], sp=square[1], **keys)


def field(width: int, height: int) -> list[str]:
    """The plan of a map that is all floor."""
    return ["." * width] * height


def map_text(plan: Sequence[str], *things: str, **header: object) -> str:
    header = {"width": len(plan[0]), "height": len(plan)} | header
    objects = []
    for y, row in enumerate(plan):
        for x, character in enumerate(row):
            objects += [thing(archetype, x, y) for archetype in PLAN_KEY[character]]
            if character == "@":
                header |= {"enter_x": x, "enter_y": y}
    return f"arch map\n{_fields(header)}end\n{''.join(objects + list(things))}"


class World:
    """It begins with the archetypes above, and a bare /town for players to start on."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.write("/archetypes", "".join(f"Object {name}\n{_fields(keys)}end\n"
                                          for name, keys in ARCHETYPES.items()))
        self.map("/town", field(5, 5))

    def file(self, path: str) -> Path:
        return self.folder / path.lstrip("/")

    def write(self, path: str, contents: str | bytes) -> None:
        """Replaces the file at a stroke, as a server may be reading it."""
        file = self.file(path)
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_name(".draft")
        draft.write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        draft.replace(file)

    def map(self, path: str, plan: Sequence[str], *things: str, **header: object) -> None:
        self.write(path, map_text(plan, *things, **header))

    def line_of(self, path: str, text: str) -> int:
        """The number of the first line of the file that is `text`."""
        return self.file(path).read_text().split("\n").index(text) + 1
