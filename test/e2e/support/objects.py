"""Crossfire's text format, read without the program, so that a test can judge what it says."""

import collections
import functools
import re

_BLOCKS = ("msg", "lore", "maplore")


@functools.cache
def _leading_number(text):
    digits = re.match(r"[-+]?\d+", text or "")
    return int(digits[0]) if digits else 0


@functools.lru_cache(maxsize=1 << 16)
def _split_line(line):
    """Most lines of a map are like an earlier one."""
    key, _, value = line.strip().partition(" ")
    return key, key.lower(), value.strip()


class Object:
    __slots__ = ("archetype", "keys", "contents", "_defaults")

    def __init__(self, archetype, defaults):
        self.archetype, self.keys, self.contents = archetype, {}, []
        self._defaults = defaults

    def text(self, key):
        return self.keys.get(key, self._defaults.get(key))

    def number(self, key):
        return _leading_number(self.text(key))

    @property
    def square(self):
        return int(self.keys.get("x", 0)), int(self.keys.get("y", 0))

    @property
    def footprint(self):
        x, y = self.square
        return [(x + dx, y + dy) for dx, dy in [(0, 0), *(self.text("tails") or [])]]

    @property
    def name(self):
        return self.text("name") or self.archetype

    @property
    def pieces(self):
        return max(self.number("nrof"), 1)

    @property
    def is_item(self):
        """Whether a player could carry it off."""
        return self.number("weight") > 0 and not self.text("tails") and not any(
            map(self.number, ("no_pick", "alive", "invisible", "is_floor", "no_drop")))

    def tree(self):
        """Itself and all that it holds."""
        yield self
        for inner in self.contents:
            yield from inner.tree()


def read_objects(text, archetypes):
    """The outermost objects, from the bottom up. `archetypes` gives the keys of each by name."""
    outermost, unfinished = [], []
    lines = iter(text.split("\n"))
    for key, lower_key, value in map(_split_line, lines):
        if key in ("arch", "Object"):
            new = Object(value, archetypes.get(value, {}))
            (unfinished[-1].contents if unfinished else outermost).append(new)
            unfinished.append(new)
        elif key == "More":
            outermost[-1].keys["has_more"] = "1"
        elif not unfinished:
            continue
        elif key == "end":
            unfinished.pop()
        elif key in _BLOCKS:
            unfinished[-1].keys[key] = "\n".join(
                iter(lambda: next(lines).strip(), f"end{key}"))
        else:
            unfinished[-1].keys[lower_key] = value
    return outermost


def read_archetypes(text):
    """The keys of each by its name. A head also has `tails`, with the offset of each."""
    archetypes, head, last = {}, None, None
    for each in read_objects(text, {}):
        if last and last.text("has_more"):
            head.keys.setdefault("tails", []).append(each.square)
        else:
            head = each
        archetypes[each.archetype], last = each.keys, each
    return archetypes


def by_square(objects):
    squares = collections.defaultdict(list)
    for each in objects:
        squares[each.square].append(each)
    return squares


def in_sight(pile):
    """What a player can make out in a pile, from the top down to the first floor."""
    shown = []
    for each in reversed(pile):
        if each._defaults and not each.number("invisible"):
            shown.append(each)
            if each.number("is_floor"):
                break
    return shown
