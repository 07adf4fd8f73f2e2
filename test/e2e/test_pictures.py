"""A world's pictures stay in their file until a graphical client comes."""

import re
from pathlib import Path

from support.case import Case
from support.graphical import FLOOR, GraphicalClient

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
