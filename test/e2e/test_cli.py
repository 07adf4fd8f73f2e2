"""The command line: help, usage errors and `cat`."""

import re

from support.case import Case
from support.program import BACKENDS, BUNDLED_WORLD
from support.spellings import SPELLINGS
from support.waiting import eventually
from support.world import field, map_text, thing


class Usage(Case):
    def test_every_subcommand_is_listed_and_has_help(self):
        names = re.findall(r"^  (\w+(?: \w+)?)  ", self.firebreak("--help").stdout, re.MULTILINE)
        self.assertLessEqual({"serve", "play", "check", "cat", "bench load"}, set(names))
        for name in names:
            with self.subTest(name):
                result = self.firebreak(*name.split(), "--help")
                self.assertTrue(result.stdout.startswith(f"Usage: firebreak {name} "))
                self.assertEqual(result.stderr, "")
                for option in ("-c, --config FILE", "--set KEY=VALUE", "--world DIR",
                               "--state DIR"):
                    self.assertIn(option, result.stdout)

    def test_help_needs_no_valid_config(self):
        self.configure("nonsense")
        self.assertIn("Usage: firebreak serve", self.firebreak("serve", "-h").stdout)

    def test_version(self):
        self.assertRegex(self.firebreak("--version").stdout, r"\Afirebreak \d+\.\d+\.\d+\n\Z")

    def test_bad_usage_exits_with_2_and_says_what_was_meant(self):
        for line, complaint in {
            "": "Usage: firebreak COMMAND",
            "bench": "bench load",
            "chekc": "unknown command `chekc`; did you mean `check`?",
            "bench lod": "did you mean `bench load`?",
            "--world maps check": "the command comes before `--world`",
            "check --censsu": "unknown option `--censsu`; did you mean `--census`?",
            "check -help": "unknown option `-help`; did you mean `--help`?",
            "check --world": "`--world` takes DIR",
            "check --json=yes": "`--json` takes no value",
            "check --json --census": "cannot go with --json",
            "check --set tick": "expected KEY=VALUE",
            "cat": "`cat` needs MAP",
            "cat /town /inn": "unexpected argument `/inn`",
            "bench load /town --runs none": "--runs none: expected a whole number",
        }.items():
            with self.subTest(line):
                result = self.firebreak(*line.split(), status=2)
                self.assertIn(complaint, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_output_that_cannot_be_written_is_a_failure(self):
        with open("/dev/full", "w") as full:
            result = self.firebreak("cat", "/town", stdout=full, status=1)
        self.assertIn("standard output", result.stderr)


class Cat(Case):
    SACK = thing("sack", name="old sack", motto="a custom key", holding=[thing("coin", nrof=3)])

    def test_writes_a_map_back_as_it_was(self):
        text = map_text(["."], self.SACK, thing("sign", msg="end\n\n# not a comment"))
        self.world.write("/cellar", text)
        self.assertEqual(self.firebreak("cat", "/cellar").stdout, text)

    def test_keeps_an_unknown_archetype_and_warns_of_it(self):
        text = map_text(["."], thing("gizmo", hp=3, holding=[thing("apple")]))
        self.world.write("/cellar", text)
        result = self.firebreak("cat", "/cellar")
        self.assertEqual(result.stdout, text)
        self.assertIn("maps/cellar:7: warning: unknown archetype `gizmo`", result.stderr)

    def test_reads_a_map_however_it_was_saved(self):
        text = map_text(["."], thing("sack", name="bag", holding=[thing("coin", nrof=3)]))
        for name, spell in SPELLINGS.items():
            with self.subTest(name):
                self.world.write("/cellar", spell(text))
                result = self.firebreak("cat", "/cellar")
                self.assertEqual((result.stdout, result.stderr), (text, ""))

    def test_every_backend_gives_the_same_map(self):
        published = (BUNDLED_WORLD / "town").read_text()
        for backend in BACKENDS:
            with self.subTest(backend):
                result = self.firebreak("cat", "/town", f"--world={BUNDLED_WORLD}",
                                        "--set", f"allocator.backend={backend}")
                self.assertCountEqual(result.stdout.splitlines(), published.splitlines())

    def test_a_missing_map_fails_and_names_the_nearest(self):
        result = self.firebreak("cat", "/twon", status=1)
        self.assertIn("did you mean `/town`?", result.stderr)
        self.assertEqual(result.stdout, "")

    def test_with_state_shows_the_map_as_it_stands_while_a_server_runs(self):
        self.world.map("/town", field(2, 1), thing("apple"))
        published = self.firebreak("cat", "/town").stdout
        self.serve().player().ask("get apple", "east", "drop apple")

        eventually(lambda: thing("apple", 1) in self.stored("/town"), "the apple to be stored")
        self.assertEqual(self.stored("/town"), map_text(field(2, 1), thing("apple", 1)))
        self.assertEqual(self.firebreak("cat", "/town").stdout, published)
