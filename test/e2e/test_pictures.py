"""A world's pictures, which stay in their file until a graphical client comes, and the pictures
that the server draws for a world that has none."""

import re
from collections import defaultdict
from pathlib import Path

from support.case import Case
from support.graphical import FLOOR, GraphicalClient, Moving
from support.program import BUNDLED_WORLD
from support.world import thing

LISTEN = "listen.crossfire=127.0.0.1:0"


def collected(*pictures):
    return "".join(f"IMAGE {len(picture)} ./a/{face}\n{picture}" for face, picture in pictures)


class Pictures(Case):
    def floor_picture(self, server):
        client = GraphicalClient(server)
        self.addCleanup(client.close)
        client.log_in()
        client.command("look")
        return client.pictures[client.squares[0, 0][FLOOR]]

    def kibibytes_at_start(self):
        server = self.serve(LISTEN)
        server.player()
        status = Path(f"/proc/{server.process.pid}/status").read_text()
        server.stop()
        return int(re.findall(r"RssAnon:\s*(\d+)", status)[0])

    def test_they_take_no_memory_without_a_graphical_client(self):
        without = self.kibibytes_at_start()
        self.world.write("/crossfire.0", collected(*((face, "x" * 51200) for face in range(800))))
        self.assertLess(self.kibibytes_at_start() - without, 800 * 50 / 4)

    def test_the_last_picture_of_a_face_counts(self):
        self.world.write("/crossfire.0", collected(("floor", "old"), ("a", "b"), ("floor", "new")))
        self.assertEqual(self.floor_picture(self.serve(LISTEN)), b"new")

    def test_a_file_that_was_replaced_is_still_the_one_served(self):
        self.world.write("/crossfire.0", collected(("floor", "old")))
        server = self.serve(LISTEN)
        server.player()
        self.world.write("/next", collected(("floor", "new")))
        self.world.file("/next").rename(self.world.file("/crossfire.0"))
        self.assertEqual(self.floor_picture(server), b"old")

    def test_a_picture_that_was_overwritten_is_drawn_instead(self):
        for contents in (collected(("floor", "new")), ""):
            with self.subTest(contents=contents):
                self.world.write("/crossfire.0", collected(("floor", "old")))
                server = self.serve(LISTEN)
                server.player()
                self.world.file("/crossfire.0").write_text(contents)
                self.assertTrue(self.floor_picture(server).startswith(b"\x89PNG"))
                server.stop()
                self.assertEqual(len(server.logged("the file of pictures has changed")), 1)


def valley_archetypes():
    """The keys of each archetype that covers one square, by its name."""
    text = (BUNDLED_WORLD / "archetypes").read_text()
    return {name: dict(re.findall(r"(?m)^([a-z_]+) (.*)$", lines))
            for more, name, lines, has_more in re.findall(
                r"(?ms)^(More\n)?Object (\w+)\n(.*?)^end\n(?=(More)?)", text)
            if not more and not has_more}


class Drawings(Case):
    SIDE, MIDDLE = 21, 10  # Of a map that is all in sight, with room for the valley's archetypes.
    KINDS = {
        "creature": "alive 1\nmonster 1",
        "generator": "alive 1\ngenerator 1",
        "floor": "is_floor 1\nglyph .",
        "wall": "glyph ##\nmove_block all",
        "water": "is_floor 1\nis_water 1",
        "item": "weight 1",
        "weapon": "weight 1\ntype 15",
        "chest": "type 122",
        "sign": "type 98",
        "lever": "type 93",
        "pit": "type 94",
        "shut pit": "type 94\nwc 5",
        "gate": "type 91\nmove_block all",
        "open gate": "type 91",
        "way up": "type 66\nglyph <",
        "way down": "type 66\nglyph >",
    }

    def log_in(self):
        server = self.serve(LISTEN, "game.monsters=off", "world.treasure=off")
        self.client = GraphicalClient(server)
        self.addCleanup(self.client.close)
        self.client.log_in()
        self.client.command(f"dm {server.token()}")

    def picture_at(self, dx, dy):
        self.client.until(lambda: self.client.faces(dx, dy))
        face = self.client.faces(dx, dy)[0]
        return self.client.pictures[face.frames[0] if isinstance(face, Moving) else face]

    def test_no_name_makes_one_kind_of_thing_look_like_another(self):
        names = list(valley_archetypes())
        squares = [(x, y) for x in range(self.SIDE) for y in range(self.SIDE) if x != self.MIDDLE]
        archetypes = ""
        for number, keys in enumerate(self.KINDS.values()):
            archetypes += "".join(
                f"Object {name}{number}\nface {name}.{number}\ncolour brown\n{keys}\nend\n"
                for name in names)
            self.world.map(f"/kind{number}", [" " * self.SIDE] * self.SIDE, *(
                thing(f"{name}{number}", *square) for name, square in zip(names, squares)))
        self.world.write("/archetypes", self.world.file("/archetypes").read_text() + archetypes)

        self.log_in()
        examples = defaultdict(dict)
        for number, kind in enumerate(self.KINDS):
            self.client.command(f"goto /kind{number} {self.MIDDLE} {self.MIDDLE}")
            for name, (x, y) in zip(names, squares):
                examples[self.picture_at(x - self.MIDDLE, y - self.MIDDLE)][kind] = name
        self.assertEqual([each for each in examples.values() if len(each) > 1], [])

    def test_in_the_valley_only_scenery_that_behaves_alike_looks_alike(self):
        archetypes = valley_archetypes()
        self.assertLessEqual({"pit_rat", "timber_wall", "stairs_up"}, archetypes.keys())
        self.world.write("/archetypes", (BUNDLED_WORLD / "archetypes").read_bytes())
        self.world.map("/town", ["  "] * len(archetypes),
                       *(thing(name, 1, y) for y, name in enumerate(archetypes)))

        self.log_in()
        examples = defaultdict(dict)
        for y, (name, keys) in enumerate(archetypes.items()):
            self.client.command(f"goto /town 0 {y}")
            is_scenery = not keys.keys() & {"type", "alive", "weight"}
            behaviour = (keys.get("move_block"), keys.get("unique")) if is_scenery else name
            examples[self.picture_at(1, 0)][behaviour] = name
        self.assertEqual([list(each.values()) for each in examples.values() if len(each) > 1], [])
