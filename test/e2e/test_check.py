"""`firebreak check`, on faults planted in small worlds and on the real ones."""

import json

from support.case import Case
from support.program import BUNDLED_WORLD, DEBIAN_WORLD
from support.spellings import UTF_16
from support.world import field, map_text, thing, way

HEADER = "arch map\nwidth 1\nheight 1\nend\n"


class Findings(Case):
    def problems(self, status):
        report = json.loads(self.firebreak("check", "--json", status=status).stdout)
        return [(problem["severity"], problem["code"], problem["file"], problem["line"])
                for problem in report["problems"]]

    def test_a_map_that_cannot_load_is_an_error_with_its_line(self):
        for text, line, cause in (
            ("", 1, "not a map"),
            ("arch m", 1, "not a map"),
            ("arch map\nwidth 1\nheight 1\n", 3, "the file ends inside the header"),
            (HEADER + "arch apple\nname pip\n", 5, "the file ends before `apple` is closed"),
            (HEADER + "arch sign\nmsg\nHello\nend\n", 6, "`msg` is never closed"),
            (HEADER + "end\n", 5, "`end` closes no object"),
            ("arch map\nwidth 0\nheight 1\nend\n", 2, "`width 0` is not from 1 to"),
            ("arch map\nwidth 1\nheight -1\nend\n", 3, "`height -1` is not from 1 to"),
        ):
            with self.subTest(cause):
                self.world.write("/bad", text)
                output = self.firebreak("check", status=1).stdout
                self.assertIn(f"maps/bad:{line}: error: {cause}", output)
                self.assertTrue(output.endswith("2 maps checked: 1 error, 0 warnings\n"), output)

    def test_utf_16_is_refused_by_name(self):
        for encoding in UTF_16:
            with self.subTest(encoding):
                self.world.write("/bad", HEADER.encode(encoding))
                self.assertIn("maps/bad:1: error: the file is UTF-16",
                              self.firebreak("check", status=1).stdout)

    def test_broken_archetypes_are_an_error_with_their_line(self):
        self.world.write("/archetypes", "Object floor\nend\nObject wall\n")
        self.assertEqual(self.problems(1), [("error", "cannot-load", "maps/archetypes", 3)])

    def test_what_would_surface_only_in_play_is_a_warning_with_its_line(self):
        self.world.map("/tall", field(1, 2), tile_path_4="/odd")
        self.world.map("/aloof", field(1, 1))
        self.world.map("/odd", field(1, 1), thing("gizmo"), thing("apple", weight="heavy"),
                       way("stairs", 0, 0, "/nowhere"), way("portal", 0, 0, "/town", (9, 9)),
                       tile_path_1="/absent", tile_path_2="/tall", tile_path_3="/aloof",
                       enter_x=7, flavour="mint")
        expected = [("warning", code, f"maps{path}", self.world.line_of(path, line))
                    for code, path, line in (
                        ("unknown-archetype", "/odd", "arch gizmo"),
                        ("bad-number", "/odd", "weight heavy"),
                        ("bad-header", "/odd", "flavour mint"),
                        ("exit-to-nowhere", "/odd", "arch stairs"),
                        ("exit-off-map", "/odd", "arch portal"),
                        ("enter-off-map", "/odd", "enter_x 7"),
                        ("tile-missing", "/odd", "tile_path_1 /absent"),
                        ("tile-unequal-edges", "/odd", "tile_path_2 /tall"),
                        ("tile-unequal-edges", "/tall", "tile_path_4 /odd"),
                        ("tile-one-way", "/odd", "tile_path_3 /aloof"))]
        self.assertCountEqual(self.problems(0), expected)

        output = self.firebreak("check").stdout
        for _, _, file, line in expected:
            self.assertIn(f"{file}:{line}: warning: ", output)
        self.assertTrue(output.endswith("4 maps checked: 0 errors, 10 warnings\n"), output)

    def test_random_per_player_and_template_exits(self):
        self.world.map("/styles/wallstyles/stone", ["#"])
        self.world.map("/caves/end", field(2, 2))
        self.world.map(
            "/caves/top", field(1, 1),
            way("stairs", 0, 0, "/!", msg="wallstyle stone\ndecorstyle none\nfinal_map /caves/end"),
            way("stairs", 0, 0, "/!"),
            way("stairs", 0, 0, "/!", msg="xsize 20\n\nwallstyle glass\nfinal_map /caves/and"),
            way("stairs", 0, 0, "end", (-1, 1), unique=1),
            way("stairs", 0, 0, "end", (1, -1)))
        self.world.map("/caves/a", ["."], way("stairs", 0, 0, "home", unique=1))
        self.world.map("/caves/b", ["."], way("stairs", 0, 0, "end", (-1, 2), unique=1))
        self.world.map("/caves/c", ["."], way("stairs", 0, 0, "/@copy!/caves/end"))
        self.assertCountEqual(self.problems(0), [
            ("warning", code, f"maps{path}", self.world.line_of(path, line))
            for code, path, line in (("missing-style", "/caves/top", "wallstyle glass"),
                                     ("missing-final-map", "/caves/top", "final_map /caves/and"),
                                     ("exit-to-nowhere", "/caves/a", "arch stairs"),
                                     ("exit-off-map", "/caves/b", "arch stairs"),
                                     ("exit-to-template", "/caves/c", "arch stairs"))])

    def warnings(self, *options):
        report = json.loads(self.firebreak("check", "--json", *options).stdout)
        return [(each["code"], each["line"], each["message"]) for each in report["problems"]]

    def test_each_faulty_parameter_of_a_dungeon_is_found_however_the_file_is_saved(self):
        faults = (
            ("unknown-parameter", "dungeon_dept 3",
             "unknown dungeon parameter `dungeon_dept` is ignored; did you mean `dungeon_depth`?"),
            ("unknown-parameter", "Beware!", "unknown dungeon parameter `Beware!` is ignored"),
            ("no-value", "wallstyle",
             "the dungeon parameter `wallstyle` has no value, and is ignored"),
            ("bad-dungeon", "xsize wide", "`xsize wide` is not a whole number from -1 to 256"),
            ("bad-dungeon", "doorstyle ../x", "`doorstyle ../x` leads out of its folder of styles"),
            ("bad-dungeon", "darkness 7",
             "`darkness 7` is not a whole number from 0 to 5; 5 is used"),
            ("missing-final-map", "final_map /gone", "`final_map /gone`: there is no such map"))
        harmless = ["", "# A comment", "layoutoptions1 4", "layoutoptions2 1", "decoroptions 1",
                    "multiple_floors 1", "outdoor 1", "link_source_map 1", "darkness 5"]
        message = "\n".join(harmless + [line for _, line, _ in faults])
        text = (HEADER + "arch stairs\nslaying /!\n" + thing("book", msg="Once\nupon a time") +
                f"msg\n{message}\nendmsg\nend\n")
        expected = [(code, text.split("\n").index(line) + 1, cause) for code, line, cause in faults]
        for ending in "\n", "\r\n", " \t\n", "\n  ":
            with self.subTest(ending):
                self.world.write("/town", text.replace("\n", ending))
                self.assertEqual(self.warnings(), expected)

    def test_parameters_on_another_exit_are_found_but_words_for_the_player_are_not(self):
        self.world.write("/archetypes", self.world.file("/archetypes").read_text() +
                         "Object pad\ntype 41\nend\n"
                         "Object cave\ntype 66\nslaying /!\nmsg\nysize 40\nendmsg\nend\n")
        self.world.map("/town", field(1, 1),
                       way("stairs", 0, 0, "/town", msg="You descend.\nxsize 20\nysize 20"),
                       thing("pad", msg="wallstyle cave"),
                       way("cave", 0, 0, "/town"),
                       way("stairs", 0, 0, "/town", msg="darkness falls\noutdoor air\nsymmetry"),
                       thing("sign", msg="difficulty 5"))
        cause = "the {} has dungeon parameters in its `msg`, but its path is {} and not /!"
        self.assertEqual(self.warnings(), [
            ("unused-parameters", self.world.line_of("/town", line), cause.format(what, path))
            for line, what, path in (("xsize 20", "exit", "/town"),
                                     ("wallstyle cave", "teleporter", "missing"),
                                     ("arch cave", "exit", "/town"))])

    def test_a_folder_is_excluded_however_it_is_named(self):
        self.world.write("/test/deep/broken", "arch map\n")
        self.world.map("/test/odd", ["."], thing("gizmo"))
        self.world.map("/tested/fine", ["."])
        for name in ("/test", "test", "test/", "/test/", "maps/test", "./maps/test/", "//test/.",
                     self.world.file("/test")):
            with self.subTest(name):
                self.assertEqual(self.firebreak("check", "--strict", "--exclude", name).stdout,
                                 "2 maps excluded\n2 maps checked: 0 errors, 0 warnings\n")
        for arguments, counts in (
                (["--exclude=/test/deep", "--exclude", "/tested"], (2, 2, 1)),
                (["--exclude", "test", "--exclude", "test/deep"], (2, 2, 0)),
                (["/test", "--exclude", "maps/test/deep/broken"], (1, 1, 1)),
                (["/town", "maps/test/odd", "--exclude", "test", "--exclude=tested"], (1, 1, 0))):
            with self.subTest(arguments):
                report = json.loads(self.firebreak("check", "--json", *arguments).stdout)
                self.assertEqual((report["maps"], report["excluded"], report["warnings"]), counts)
        self.assertNotIn("/test/", self.firebreak("check", "--census", "--exclude", "test").stdout)

    def test_excluding_everything_is_refused(self):
        self.assertIn("leaves no map", self.firebreak("check", "--exclude", "/", status=2).stderr)

    def test_an_exclusion_that_names_nothing_is_refused(self):
        self.world.map("/test/a", ["."])
        for name, advice in (("/tes", "did you mean `/test`?"), ("", ""), ("x" * 600, "")):
            result = self.firebreak("check", "--exclude", "/test", "--exclude", name, status=2)
            self.assertRegex(result.stderr, "--exclude `.*`: the world has no maps there")
            self.assertIn(advice, result.stderr)
            self.assertEqual(result.stdout, "")

    def test_what_leads_into_an_excluded_folder_is_judged_as_before(self):
        self.world.map("/test/room", ["."])
        self.world.write("/test/broken", "arch map\n")
        self.world.map("/styles/wallstyles/stone", ["#"])
        self.world.map("/town", field(1, 1), way("stairs", 0, 0, "/test/room"),
                       way("stairs", 0, 0, "/!", msg="wallstyle stone\nfinal_map /test/room"),
                       way("stairs", 0, 0, "/test/room", (5, 5)), way("stairs", 0, 0, "/test/gone"),
                       way("stairs", 0, 0, "/test/broken"), tile_path_1="/test/room")
        found = self.warnings("--exclude", "test", "--exclude", "styles")
        self.assertEqual(found, self.warnings("/town"))
        self.assertEqual([code for code, *_ in found],
                         ["tile-one-way", "exit-off-map", "exit-to-nowhere", "exit-to-nowhere"])

    def test_strict_fails_on_a_warning_and_prints_the_same(self):
        self.firebreak("check", "--strict")
        self.world.map("/odd", ["."], thing("gizmo"))
        for options in [], ["--json"]:
            self.assertEqual(self.firebreak("check", "--strict", *options, status=1).stdout,
                             self.firebreak("check", *options).stdout)
        self.assertIn("cannot go with --strict",
                      self.firebreak("check", "--strict", "--census", status=2).stderr)

    def add_assets(self):
        self.world.write("/crossfire.0", "IMAGE 2 ./a/bar.111\nab")
        self.world.write("/animations", "anim bars\nbar.111\nmina\n")
        self.world.write("/treasures", "treasure fruit\narch apple\nend\n")

    def test_names_that_do_not_exist_are_found_on_their_own_lines(self):
        self.add_assets()
        self.world.map("/town", field(1, 1),
                       thing("apple", face="bar.111", animation="bars", randomitems="fruit",
                             other_arch="coin"),
                       thing("apple", animation="NONE", randomitems="none", msg="face a.111"),
                       thing("sack", face="bar.112", holding=[thing("apple", animation="Bars")],
                             randomitems="fruits", other_arch="coins"))
        self.assertCountEqual(self.problems(0), [
            ("warning", code, "maps/town", self.world.line_of("/town", line))
            for code, line in (("unknown-face", "face bar.112"),
                               ("unknown-animation", "animation Bars"),
                               ("unknown-treasure", "randomitems fruits"),
                               ("unknown-other-arch", "other_arch coins"))])

    def test_a_lone_fault_in_any_of_many_maps_is_reported_in_order(self):
        self.add_assets()
        faults = [("unknown-face", thing("sack", holding=[thing("apple", face="no.111")]), {}),
                  ("exit-to-nowhere", thing("sack", holding=[way("stairs", 0, 0, "/no")]), {}),
                  ("exit-to-nowhere", way("stairs", 0, 0, "/" + "long" * 999), {}),
                  ("exit-off-map", way("stairs", 0, 0, "/town", (5, 0)), {}),
                  ("exit-to-template", way("stairs", 0, 0, "/@/town"), {}),
                  ("unused-parameters", way("stairs", 0, 0, "/town", msg="xsize 20"), {}),
                  ("bad-number", thing("apple", weight="heavy"), {}),
                  ("cannot-load", "end\n", {}),
                  ("enter-off-map", "", {"enter_x": 5}),
                  ("tile-one-way", "", {"tile_path_1": "/town"}),
                  (None, way("stairs", 0, 0, "/town", (4, 4)), {})]
        expected = []
        for number, (code, text, header) in enumerate(faults * 20):
            self.world.map(f"/many/{number:03}", field(5, 5), text, **header)
            expected += [(code, f"maps/many/{number:03}")] if code else []
        self.assertEqual([problem[1:3] for problem in self.problems(1)], expected)

    def test_a_map_that_is_named_twice_is_reported_twice(self):
        self.world.map("/odd", field(1, 1), way("stairs", 0, 0, "/nowhere"))
        self.assertIn("2 maps checked: 0 errors, 2 warnings",
                      self.firebreak("check", "/odd", "/odd").stdout)

    def test_a_name_in_an_archetype_is_reported_there_and_not_on_each_object(self):
        self.add_assets()
        self.world.write("/animations", "anim bars\nbar.111\nbar.112\nbar.112\nmina\n")
        self.world.write("/archetypes", "Object floor\nface floor.111\nother_arch later\nend\n"
                         "Object later\narch ghost\nmsg\nface no.111\nendmsg\n"
                         "randomitems gold\nend\nend\n")
        self.world.write("/treasures", "treasure fruit\narch floor\nend\n")
        self.world.map("/town", field(2, 2), thing("floor", name="mat"))
        self.assertCountEqual([problem[1:] for problem in self.problems(0)], [
            ("unknown-face", "maps/archetypes", 2), ("unknown-archetype", "maps/archetypes", 6),
            ("unknown-treasure", "maps/archetypes", 10), ("unknown-face", "maps/animations", 3)])

    def test_a_world_without_one_kind_of_file_is_told_so_once(self):
        self.world.write("/archetypes", "".join(
            f"Object {name}\nface {name}.111\nanimation {name}\nrandomitems {name}\nend\n"
            for name in ("floor", "wall")))
        output = self.firebreak("check").stdout
        for line, plural in enumerate(("pictures", "animations", "treasure lists"), 2):
            self.assertRegex(output, rf"maps/archetypes:{line}: .*; no {plural} come with")
        self.assertIn("0 errors, 3 warnings", output)

    def test_in_a_drawn_world_a_face_must_be_an_archetypes_or_an_animations(self):
        self.world.write("/archetypes", "Object floor\nface floor.111\nglyph .\nend\n")
        self.world.write("/animations", "anim floor\nfloor.112\nmina\n")
        self.world.map("/town", ["."], *(thing("floor", face=f"floor.11{n}") for n in (1, 2, 3)))
        self.assertEqual(self.problems(0), [("warning", "unknown-face", "maps/town",
                                             self.world.line_of("/town", "face floor.113"))])

    def test_only_the_named_maps_are_checked(self):
        self.world.write("/bad", "arch map\n")
        self.assertEqual(self.firebreak("check", "/town").stdout,
                         "1 map checked: 0 errors, 0 warnings\n")

    def test_maps_may_be_named_by_folder_or_by_file(self):
        for path in ("/shops/a", "/shops/deep/b", "/shops2/c", "/caf\udce9"):
            self.world.map(path, field(1, 1))
        for operands, count in ((["/shops"], 2), (["maps/shops/", "/shops/a"], 2), (["/"], 5),
                                (["maps/shops/a"], 1), (["./maps/town:12:"], 1), (["maps/café"], 1),
                                ([self.world.file("/shops2")], 1)):
            with self.subTest(operands):
                self.assertRegex(self.firebreak("check", *operands).stdout,
                                 rf"\A{count} maps? checked: 0 errors")
        self.assertIn("did you mean `/shops`?", self.firebreak("check", "/shop", status=1).stdout)
        self.assertEqual(self.firebreak("cat", "maps/town").stdout,
                         self.firebreak("cat", "/town").stdout)

        self.world.write("/shops/broken", "arch map\n")
        report = json.loads(self.firebreak("bench", "load", "/shops", "maps/town", "--runs", "1",
                                           "--backend", "pool", "--json").stdout)
        self.assertEqual([result["map"] for result in report["results"]],
                         ["/shops/a", "/shops/deep/b", "/town"])

    def test_the_archetypes_warnings_are_not_repeated_for_one_map(self):
        self.world.write("/archetypes", "Object floor\nend\nObject floor\nend\n")
        for operands, count in (([], 1), (["/town"], 0), (["maps/archetypes"], 1)):
            self.assertIn(f"0 errors, {count} warning", self.firebreak("check", *operands).stdout)

    def test_a_line_that_cannot_be_a_key_is_a_warning_each_time(self):
        bad = ["name: pip", "name=pip", "<<<<<<< HEAD", "12", "name\xa0pip", "Beware of the dog."]
        good = ["quest.step 1", "my-key", "_x9 Not a key."]
        self.world.write("/town", HEADER + "".join(
            f"arch apple\n{line}\nend\n" for line in bad + bad + good))
        self.assertEqual(self.problems(0), [("warning", "bad-key", "maps/town", 6 + 3 * number)
                                            for number in range(2 * len(bad))])

    def test_census_counts_the_objects_of_maps_and_of_no_other_files(self):
        self.world.write("/notes", "arch mappers, take note\n")
        self.world.write("/deep/.keep", "")
        self.world.write("/deep/cellar", map_text(
            ["..#"], thing("sack", holding=[thing("sack", holding=[thing("coin", nrof=9)])])))
        self.assertEqual(self.firebreak("check", "--census").stdout,
                         "map\twidth\theight\ttop_level_objects\tall_objects\n"
                         "/deep/cellar\t3\t1\t5\t7\n"
                         "/town\t5\t5\t25\t25\n")

    def test_progress_is_shown_only_on_a_terminal(self):
        self.assertEqual(self.firebreak("check").stderr, "")
        terminal = self.terminal("check")
        terminal.expect("checking map 1 of 1")
        terminal.expect("\r\x1b[K1 map checked: 0 errors, 0 warnings")
        self.assertEqual(terminal.wait(), 0)


class BundledWorld(Case):
    def test_has_no_findings(self):
        self.assertRegex(self.firebreak("check", "--world", BUNDLED_WORLD).stdout,
                         r"\A\d\d+ maps checked: 0 errors, 0 warnings\n\Z")


class DebiansMaps(Case):
    """The figures come from a separate scan of crossfire-maps 1.75, not from this program."""

    def test_census(self):
        lines = self.firebreak("check", "--census", "--world", DEBIAN_WORLD).stdout.splitlines()
        census = {path: [int(number) for number in numbers]
                  for path, *numbers in (line.split("\t") for line in lines[1:])}
        self.assertEqual(len(census), 4338)
        self.assertEqual(sum(top_level for _, _, top_level, _ in census.values()), 6_537_410)
        self.assertEqual(sum(objects for *_, objects in census.values()), 6_563_540)
        self.assertEqual(sum(objects for path, (*_, objects) in census.items()
                             if path.startswith("/world/world_")), 2_389_264)
        width, height, _, objects = census["/mlab/citydeclouds/cloudworlddecity"]
        self.assertEqual((width, height, objects), (140, 140, 30_409))

    def test_findings(self):
        report = json.loads(self.firebreak("check", "--json", "--world", DEBIAN_WORLD).stdout)
        self.assertEqual((report["maps"], report["errors"]), (4338, 0))
        expected = {"unknown-archetype": (5, 4), "bad-number": (1, 1), "enter-off-map": (17, 17),
                    "tile-missing": (96, 83), "tile-one-way": (1, 1), "tile-wrong-return": (2, 2),
                    "tile-unequal-edges": (5, 4), "bad-key": (1, 1), "unknown-face": (5, 1),
                    "unknown-treasure": (15, 9), "unknown-other-arch": (3, 2),
                    "exit-to-template": (5, 1), "missing-style": (1, 1),
                    "unknown-parameter": (1, 1)}
        self.assertFalse({"unused-parameters", "no-value", "bad-dungeon"} & report["counts"].keys())
        self.assertEqual({code: (tally["count"], tally["maps"])
                          for code, tally in report["counts"].items() if code in expected},
                         expected)
