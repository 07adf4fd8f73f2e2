"""The cache of compiled maps, as an operator meets it."""

import json
import shutil
import subprocess

from support import program
from support.case import Case
from support.waiting import eventually
from support.world import field, thing, way


class Cache(Case):
    def copies(self, folder="state/cache"):
        return {file.name: file.read_bytes() for file in (self.folder / folder).glob("*")}

    def compile(self, *arguments, status=0):
        return self.firebreak("compile", *arguments, status=status)


class Compile(Cache):
    def test_it_does_only_what_is_needed(self):
        self.world.map("/inn/cellar", field(2, 2))
        self.world.map("/inn/attic", field(2, 2))
        self.assertIn("2 compiled, 0 up to date", self.compile("/inn").stdout)
        self.assertEqual((self.folder / "state").stat().st_mode & 0o777, 0o700)
        self.world.file("/inn/attic").unlink()
        self.assertRegex(self.compile().stdout, r"0 failed, 1 removed\nstate/cache holds 2 maps ")

    def test_a_broken_map_is_named_and_the_rest_are_compiled(self):
        self.world.write("/bad", "arch map\nwidth 1\nheight 1\nend\nend\n")
        self.assertIn("maps/bad:5: ", self.compile(status=1).stderr)
        self.assertEqual(len(self.copies()), 1)
        self.assertIn("did you mean `/town`?", self.compile("/twon", status=1).stderr)

    def test_it_needs_a_cache_that_it_can_write(self):
        self.assertIn("world.cache: it is off",
                      self.compile("--set", "world.cache=off", status=2).stderr)
        self.assertIn("maps/town: Not a directory",
                      self.compile("--set", "world.cache=maps/town", status=1).stderr)

    def test_an_edit_in_an_arch_tree_is_noticed(self):
        (self.folder / "arch").mkdir()
        self.world.file("/archetypes").rename(self.folder / "arch/all.arc")
        self.configure("world: {archetypes: arch, cache: compiled}")
        self.compile()
        before = self.copies("compiled")
        (self.folder / "arch/a.arc").write_text("Object early\nend\n")
        self.assertIn("1 compiled", self.compile().stdout)
        self.assertEqual(self.copies("compiled").keys(), before.keys())
        self.assertNotEqual(self.copies("compiled"), before)

    def test_commands_that_only_read_write_no_cache(self):
        self.configure("world: {cache: compiled}")
        for line in ("check", "cat /town", "bench load /town --compiled --runs 1 --backend pool"):
            self.firebreak(*line.split())
        self.assertEqual({each.name for each in self.folder.iterdir()}, {"maps", "firebreak.yaml"})


class Serving(Cache):
    def test_the_cache_is_filled_and_the_text_stays_the_truth(self):
        self.world.map("/town", field(1, 1), thing("apple", name="pear"))
        server = self.serve()
        server.player()
        eventually(self.copies, "a copy is written")
        server.stop()
        self.world.map("/town", field(1, 1), thing("apple", name="plum"))
        self.assertIn("plum", str(self.serve().player().underfoot()))

    def test_two_servers_share_one_and_it_can_be_deleted_under_them(self):
        """The inn is two exits away, so that no prefetch loads it before the deletion."""
        self.world.map("/town", field(2, 1), way("portal", 1, 0, "/lane"))
        self.world.map("/lane", field(2, 1), way("portal", 1, 0, "/inn"))
        self.world.map("/inn", field(1, 1), thing("apple"))
        players = [self.serve("world.cache=shared", f"state={name}").player()
                   for name in ("one", "two")]
        eventually(lambda: self.copies("shared"), "a copy is written")
        shutil.rmtree(self.folder / "shared", ignore_errors=True)
        for player in players:
            player.go("east")
            player.go("east")
            self.assertIn("apple", str(player.underfoot()))
        for server in self.servers:
            server.stop()
        self.assertIn(b"maps/inn", b"".join(self.copies("shared").values()))
        self.assertEqual([server.logged("cache") for server in self.servers], [[], []])

    def test_off_writes_nothing(self):
        server = self.serve("world.cache=off")
        server.player()
        server.stop()
        self.assertEqual(list(self.folder.glob("**/*.fbc")), [])


class Bench(Cache):
    def test_text_and_compiled_loads_are_kept_apart(self):
        load = ["bench", "load", "/town", "--runs=2", "--backend=pool"]
        report = self.firebreak(*load, "--compiled", "--json").stdout
        self.assertEqual([json.loads(report)[key] for key in ("compiled", "cold")], [True, False])
        self.assertEqual(json.loads(report)["results"][0]["objects"], 25)
        (self.folder / "saved").write_text(report)
        self.assertIn("measured with --compiled",
                      self.firebreak(*load, "--baseline=saved", status=2).stderr)

    def test_cold_is_cold_or_refused(self):
        result = program.run("bench", "load", "/town", "--runs=1", "--backend=pool", "--compiled",
                             "--cold", cwd=self.folder)
        kind = subprocess.check_output(["stat", "-f", "-c", "%T", self.folder], text=True).strip()
        if kind == "tmpfs":
            self.assertIn("no load of it is cold", result.stderr)
        else:
            self.assertIn("/town, compiled, cold: 25 objects", result.stdout, result.stderr)
