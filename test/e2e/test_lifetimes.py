"""The kinds of maps, as an operator sees them. The library's unit tests have the details."""

import json

from support.case import Case
from support.world import thing, way


class Lifetimes(Case):
    def setUp(self):
        super().setUp()
        for folder, archetype in (("floorstyles", "floor"), ("exitstyles/generic", "stairs")):
            self.world.map(f"/styles/{folder}/plain", [" "], thing(archetype))
        self.world.map("/pit", ["@"], way("stairs", 0, 0, "/!", msg="wallstyle none"))
        self.world.map("/bank", ["@"], unique=1, reset_timeout=1)
        self.world.map("/hall", ["@"], reset_group="keep")

    def test_maps_names_each_kind(self):
        operator = self.serve().operator()
        operator.ask("goto /bank", "goto /hall", "goto /~Ada/hall", "goto /pit", "apply")
        rows = {line.split()[0]: line for line in operator.ask("maps") if line[0] == "/"}
        for path, ending in (("/bank", "s unique"), ("/hall", "s in group keep"), ("/town", "s"),
                             ("/~Ada/hall", "s private"),
                             ("/random/pit0000", " level in group /random/pit0000")):
            self.assertTrue(rows[path].endswith(ending), rows[path])

    def test_check_knows_the_header_keys(self):
        self.assertNotIn("bad-header", self.firebreak("check", "/bank", "/hall").stdout)

    def test_cat_shows_each_kind_as_it_is_stored(self):
        server = self.serve()
        operator = server.operator()
        for command in ("goto /bank", "goto /~Ada/hall", "goto /pit\napply"):
            operator.ask(*command.split("\n"), "create pebble", "drop pebble")
        server.stop()
        for path in ("/bank", "/~Ada/hall", "/random/pit0000"):
            self.assertEqual(self.firebreak("cat", path, "--state", "state").stdout
                             .count("arch pebble\n"), 1, path)

    def test_the_benchmark_of_levels_leaves_no_site(self):
        samples = json.loads(self.firebreak("bench", "levels", "--levels=150", "--json").stdout)
        self.assertEqual([(each["levels"], each["sites"]) for each in samples["results"]],
                         [(100, 0), (150, 0)])
        self.assertGreater(samples["results"][0]["objects"], 100 * 100)
        self.assertFalse((self.folder / "state").exists())
