"""`firebreak compile`, on more maps than it has threads."""

import re

from support.case import Case
from support.world import field


class Compile(Case):
    def test_many_maps_are_counted_once_and_reported_in_order(self):
        paths = [f"/many/{number:03}" for number in range(200)]
        broken = paths[::5]
        for path in paths:
            self.world.map(path, field(9, 9), "end\n" * (path in broken))
        result = self.firebreak("compile", "/many", status=1)
        self.assertEqual(re.findall(r"maps(/many/\d+):", result.stderr), broken)
        self.assertIn("160 compiled, 0 up to date, 40 failed", result.stdout)

    def test_a_full_cache_is_still_pruned_and_measured(self):
        for path in ("/a", "/b"):
            self.world.map(path, field(1, 1))
        self.firebreak("compile")
        self.world.file("/a").unlink()
        self.assertRegex(self.firebreak("compile").stdout, "0 failed, 1 removed\n.* holds 2 maps")
