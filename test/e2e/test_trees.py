"""A bare checkout of maps, with its archetypes in an arch tree or in files kept apart."""

import io
import json
import tarfile

from support.case import Case
from support.graphical import FLOOR, GraphicalClient
from support.world import thing

LISTEN = "listen.crossfire=127.0.0.1:0"
TREE = ("--archetypes", "arch")


def png(text):
    """As much of a PNG as the server looks at."""
    return b"\x89PNG\r\n\x1a\n" + text.encode() + b"IEND\xae\x42\x60\x82"


class Trees(Case):
    def setUp(self):
        super().setUp()
        self.world.file("/archetypes").unlink()
        self.world.map("/town", ["@."], thing("apple", 1))
        self.write({"maps/.git/FETCH_HEAD": "", "maps/.git/old": "arch map\n",
                    "maps/python/__init__.py": "", "maps/README": "Maps\n",
                    "arch/ground/floor.arc": "Object floor\nface floor.111\nis_floor 1\nend\n",
                    "arch/ground/floor.base.111.png": png("floor"),
                    "arch/food/apple.arc": "Object apple\nface apple.111\nweight 1\nend\n",
                    "arch/food/apple.base.111.png": png("apple")})

    def write(self, files):
        for name, contents in files.items():
            self.world.write(f"/../{name}", contents)

    def problems(self, *arguments, status=0):
        report = json.loads(self.firebreak("check", "--json", *arguments, status=status).stdout)
        return [(problem["code"], problem["file"], problem["line"])
                for problem in report["problems"]]

    def floor_picture(self, server):
        client = GraphicalClient(server)
        self.addCleanup(client.close)
        client.log_in()
        return client.pictures[client.squares[0, 0][FLOOR]]

    def test_without_the_key_the_message_names_it(self):
        for command in (["check"], ["cat", "/town"], ["serve"], ["play"]):
            self.assertIn("set world.archetypes to an arch tree",
                          self.firebreak(*command, "--world", "maps", status=2).stderr)

    def test_a_wrong_path_is_blamed_on_its_key(self):
        for arguments, message in (
            (["--archetypes", "ark"], "--archetypes: world.archetypes: ark: No such file"),
            (["--archetypes", "maps"], "world.archetypes: maps: it holds neither"),
            ([*TREE, "--world", "mops"], "--world: world.path: there is no folder `mops`"),
        ):
            self.assertIn(message, self.firebreak("check", *arguments, status=2).stderr)

    def test_the_subcommands_take_a_tree_and_see_only_maps(self):
        self.configure("world:\n  archetypes: arch/\n")
        self.assertEqual(self.firebreak("check").stdout, "1 map checked: 0 errors, 0 warnings\n")
        self.assertIn("arch apple", self.firebreak("cat", "/town").stdout)
        self.assertIn("apple", self.firebreak("play", "--set", "tick=5ms",
                                              stdin="guest\neast\nget apple\nquit\n").stdout)
        self.assertIn(" 0 damaged", self.firebreak("store", "verify").stdout)
        self.assertIn("/town", self.firebreak("bench", "load", "/town", "--runs", "1",
                                              "--backend", "pool").stdout)

    def test_files_come_before_folders_and_the_last_definition_wins(self):
        places = ["z.arc", "B/a.arc", "a/z.arc", "a/a/a.arc"]
        ignored = ["dev/a.arc", "a/trashbin/a.arc", "b/.a.arc", ".git/a.arc", "b/a.arc~"]
        self.write({f"arch/{name}": f"Object pip\nname {name}\nend\n" for name in places + ignored})
        self.write({"arch/empty.arc": "# Nothing yet\n"})
        (self.folder / "arch/a/circle").symlink_to("..")
        self.assertEqual(self.problems(*TREE),
                         [("duplicate-archetype", f"arch/{name}", 1) for name in places[1:]])
        self.assertEqual(self.problems(*TREE, "arch/B", "/town"),
                         [("duplicate-archetype", "arch/B/a.arc", 1)])

        self.world.map("/town", ["@"], thing("pip", weight=1))
        server = self.serve("world.archetypes=arch")
        self.assertIn("a/a/a.arc", "".join(server.player().ask("get all")))
        self.assertEqual(len(server.logged("is defined again")), 1)
        self.assertEqual(len(server.logged("2 more like that")), 1)

    def test_links_are_followed_and_a_linked_folder_sorts_with_the_folders(self):
        self.write({name: "Object pip\nend\n"
                    for name in ("arch/z.arc", "other/a.arc", "arch/m/a.arc", "lone")})
        (self.folder / "arch/b.arc").symlink_to("../other")
        (self.folder / "arch/m/b.arc").symlink_to("../../lone")
        (self.folder / "arch/m/notes").symlink_to("nowhere")
        self.assertEqual([file for _, file, _ in self.problems(*TREE)],
                         ["arch/b.arc/a.arc", "arch/m/a.arc", "arch/m/b.arc"])

        (self.folder / "lone").unlink()
        self.assertIn("arch/m/b.arc: No such file",
                      self.firebreak("cat", "/town", *TREE, status=2).stderr)

    def test_artifacts_and_faces_are_read_after_all_archetypes(self):
        self.write({"arch/a.artifacts": "Object pip\nlevel many\nend\n",
                    "arch/a.face": "animation still\nmina\n",
                    "arch/z.arc": "Object pip\nface apple.111\nlevel many\nanim\nmina\nend\n"})
        self.assertEqual(self.problems(*TREE)[:4],
                         [("bad-number", "arch/z.arc", 3), ("bad-number", "arch/a.artifacts", 2),
                          ("bad-animation", "arch/z.arc", 4), ("bad-animation", "arch/a.face", 1)])

    def test_an_error_names_the_trees_own_file_and_line(self):
        for name, text, line in (("x.arc", "\nObject x\n", 2),
                                 ("x.arc", "More\nObject x\nend\n", 1),
                                 ("x.face", "\n\nanimation x\nx.111\n", 3),
                                 ("x.trs", "\ntreasure x\narch apple\n", 2)):
            with self.subTest(text):
                self.write({f"arch/misc/{name}": text})
                self.assertEqual(self.problems(*TREE, status=1),
                                 [("cannot-load", f"arch/misc/{name}", line)])
                (self.folder / "arch/misc" / name).unlink()

    def test_names_may_be_defined_in_any_file(self):
        self.write({"arch/a.arc": "Object tree\nanimation sway\nrandomitems fruit\n"
                                  "other_arch apple\nface tree.111\nend\n",
                    "arch/z/z.face": "animation sway\napple.111\nmina\n",
                    "arch/z/z.trs": "treasure fruit\narch apple\nend\n",
                    "arch/tree.clsc.111.png": png("not of the base set")})
        self.assertEqual(self.problems(*TREE), [("unknown-face", "arch/a.arc", 5)])

    def test_the_last_picture_of_the_base_set_is_sent(self):
        self.write({"arch/more/floor.base.111.png": png("last"),
                    "arch/more/floor.clsc.111.png": png("classic")})
        server = self.serve(LISTEN, "world.archetypes=arch")
        self.assertEqual(self.floor_picture(server), png("last"))
        self.assertEqual(server.logged("pictures"), [])

    def test_a_bad_picture_is_named_and_left_out(self):
        for contents in (b"", b"GIF89a", png("cut")[:-4], png("x" * 60000)):
            self.write({"arch/more/floor.base.111.png": contents})
            self.assertEqual(self.problems(*TREE),
                             [("bad-picture", "arch/more/floor.base.111.png", 0)])

    def test_missing_pictures_are_logged_once(self):
        self.world.map("/town", ["@."], thing("apple", face="a.111"),
                       thing("apple", 1, face="b.111"))
        for removed, message in (
            (None, r"pictures are missing, such as `[ab].111`"),
            ("food/apple", "pictures are missing for 1 archetype, such as the face `apple.111`"),
            ("ground/floor", "warning no pictures come with arch"),
        ):
            with self.subTest(removed):
                if removed:
                    (self.folder / f"arch/{removed}.base.111.png").unlink()
                server = self.serve(LISTEN, "world.archetypes=arch")
                self.assertTrue(self.floor_picture(server).startswith(b"\x89PNG"))
                server.stop()
                self.assertEqual(len(server.logged("pictures")), 1)
                self.assertTrue(server.logged(message))

    def test_collected_and_packed_files_bring_what_lies_beside_them(self):
        archive = io.BytesIO()
        with tarfile.open(fileobj=archive, mode="w") as tar:
            tar.add(self.folder / "arch", "arch")
        archetypes = ("Object floor\nface floor.111\nis_floor 1\nend\n"
                      "Object apple\nanimation a\nrandomitems t\nend\n")
        treasures = "treasure t\narch floor\nend\n"
        self.write({"old/archetypes": archetypes, "old/treasures": treasures,
                    "old/animations": "anim a\nfloor.111\nmina\n",
                    "old/crossfire.0": b"IMAGE 21 ./floor.111\n" + png("floor"),
                    "new/crossfire.arc": archetypes, "new/crossfire.trs": treasures,
                    "new/crossfire.face": "animation a\nfloor.111\nmina\n",
                    "new/crossfire.tar": archive.getvalue()})
        for path in ("old", "old/archetypes", "new", "new/crossfire.arc"):
            with self.subTest(path):
                self.assertEqual(self.problems("--archetypes", path), [])
                server = self.serve(LISTEN, f"world.archetypes={path}")
                self.assertEqual(self.floor_picture(server), png("floor"))
                server.stop()

        self.write({"new/crossfire.tar": archive.getvalue()[:2000]})
        self.assertEqual(self.problems("--archetypes", "new", status=1),
                         [("cannot-load", "new/crossfire.tar", 0)])
