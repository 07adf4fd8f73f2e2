"""No path leaves the world folder, and no text takes control of a terminal or of the log."""

import os
import re

from support.case import Case
from support.client import CLOSED
from support.world import map_text, thing, way


class Paths(Case):
    """A good map lies just outside the world folder, so only the guard can be what refuses it."""

    def setUp(self):
        super().setUp()
        outside = self.folder / "outside"
        outside.write_text(map_text(["@"], name="Secret"))
        self.world.file("/relative_link").symlink_to("../outside")
        self.world.file("/absolute_link").symlink_to(outside)
        self.world.file("/folder_link").symlink_to("..")
        self.ways_out = ["../outside", "/../outside", "/town/../../outside", str(outside),
                         "/relative_link", "/absolute_link", "/folder_link/outside"]

    def test_goto_stays_inside(self):
        operator = self.serve().operator()
        for path in self.ways_out:
            self.assertEqual(operator.ask(f"goto {path}")[:1], [CLOSED], path)

    def test_exits_and_tile_links_stay_inside(self):
        for number, path in enumerate(self.ways_out):
            self.world.map(f"/room{number}", ["@"], way("stairs", 0, 0, path), tile_path_2=path)
        operator = self.serve().operator()
        for number, path in enumerate(self.ways_out):
            self.assertEqual(operator.go(f"goto /room{number}", "apply", "east"),
                             f"/room{number} 0,0", path)

    def test_cat_and_check_stay_inside(self):
        for path in self.ways_out:
            self.assertEqual(self.firebreak("cat", path, status=1).stdout, "", path)
        self.assertRegex(self.firebreak("check").stdout, "^1 map checked")

    def test_links_that_stay_inside_are_followed(self):
        self.world.file("/near").symlink_to("town")
        self.world.file("/far").symlink_to(self.world.file("/town"))
        operator = self.serve().operator()
        self.assertEqual([operator.go("goto /near"), operator.go("goto /far")],
                         ["/near 0,0", "/far 0,0"])

    def test_what_is_no_file_holds_nothing_up(self):
        os.mkfifo(self.world.file("/pipe"))
        operator = self.serve().operator()
        for path in ("/pipe", "/", "/archetypes"):
            self.assertEqual(operator.ask(f"goto {path}")[:1], [CLOSED], path)


class Text(Case):
    # Clear the screen, set the title, ring, the 8-bit CSI bare and in UTF-8, reverse the text.
    CONTROLS = b"\x1b[2J\x1b]0;title\x07\x9b2J\xc2\x9b2J\xe2\x80\xae"
    DEFUSED = "?[2J?]0;title??2J?2J?"

    def check_is_harmless(self, received):
        """The server's own colours, line ends and prompt marks are the only controls allowed."""
        received = re.sub(rb"\A\xff\xfb\x19|(?<=[>:] )\xff\xf9", b"", received)
        text = re.sub(r"\x1b\[[0-9;]*m|\r?\n", "", received.decode())
        self.assertIn(self.DEFUSED, text)
        self.assertNotRegex(text, "[\x00-\x1f\x7f-\x9f\u202e]")

    def check_log_is_harmless(self, server):
        server.stop()
        self.check_is_harmless("\n".join(server.log).encode(errors="surrogateescape"))
        for line in server.log:
            self.assertRegex(line, r"^\d{4}-\d\d-\d\dT[\d:.]+Z (info|warning|error) ")

    def write_map(self, path, *things, **header):
        text = map_text(["@."], *things, **header).encode()
        self.world.write(path, text.replace(b"EVIL", self.CONTROLS))

    def test_from_a_player_reaches_others_defused(self):
        server = self.serve()
        speaker, listener = server.player(), server.player()
        speaker.ask(b"say " + self.CONTROLS + b"\x1b[31m")
        self.assertEqual(listener.ask(), [f"guest 1 says: {self.DEFUSED}?[31m"])

    def test_from_a_player_reaches_the_log_defused(self):
        server = self.serve()
        server.operator().ask(b"goto /" + self.CONTROLS)
        self.check_log_is_harmless(server)

    def test_from_a_map_reaches_players_defused(self):
        self.write_map("/town", thing("book", name="EVIL", title="EVIL", msg="EVIL\rforged"),
                       thing("sign", 1, name="EVIL", glyph="\x1bc", msg="EVIL"), name="EVIL")
        player = self.serve().player()
        player.ask("look", "apply", "examine book", "get all", "inventory", "east")
        self.check_is_harmless(player.transcript)

    def test_from_a_map_reaches_the_log_and_check_defused(self):
        self.write_map("/town", thing("EVIL\rforged"), way("stairs", 0, 0, "/EVIL"))
        self.check_is_harmless(self.firebreak("check").stdout.encode(errors="surrogateescape"))
        server = self.serve()
        server.player().ask("apply")
        self.check_log_is_harmless(server)

    def test_a_file_name_cannot_forge_a_line_of_the_census(self):
        self.world.map("/a\tb\n\x1b[2J", ["."])
        self.assertEqual(self.firebreak("check", "--census").stdout.splitlines()[1:],
                         ["/a b ?[2J\t1\t1\t1\t1", "/town\t5\t5\t25\t25"])
