"""A deploy that puts another release of the world in the place of the one being served."""

import os
import re
import shutil

from support.case import Case
from support.world import World, field, thing

UNCHANGED = ["reloaded; nothing has changed"]


class Deploys(Case):
    def setUp(self):
        super().setUp()
        self.old, self.new = self.release("one", "apple"), self.release("two", "pebble")
        self.current = self.folder / "current"
        self.current.symlink_to("one")

    def release(self, name, item):
        """Its world is in NAME/world, and its maps in NAME/world/maps."""
        maps = World(self.folder / name / "world" / "maps")
        maps.file("/archetypes").rename(maps.folder.parent / "archetypes")
        maps.map("/inn", field(1, 1), thing(item))
        maps.map(f"/only_{name}", field(1, 1))
        return maps

    def start(self, *settings):
        self.server = self.serve("world.path=current/world", *settings)
        self.operator = self.server.operator()
        self.assertEqual(self.operator.ask("reload"), UNCHANGED)

    def switch(self, target="two"):
        (self.folder / "next").symlink_to(target)
        (self.folder / "next").replace(self.current)

    def exchange(self, part):
        """Replaces a part of the old release by renaming, and keeps it as `aside`."""
        (self.folder / "one" / part).rename(self.folder / "aside")
        (self.folder / "two" / part).rename(self.folder / "one" / part)

    def expect_restart(self, keys):
        for _ in range(2):
            report, = self.operator.ask("reload")
            self.assertEqual(report.partition("needs a restart: ")[2], keys, report)
            self.assertNotIn("nothing has changed", report)

    def item_on(self, path):
        self.assertEqual(self.operator.go(f"goto {path} 0 0"), f"{path} 0,0")
        return self.operator.underfoot()[0]

    def failure_of(self, path):
        self.operator.ask(f"goto {path}")
        return self.server.await_log(rf"error .*{re.escape(path)}.*")[0]

    def test_a_switched_link_needs_a_restart_and_the_old_maps_go_on(self):
        self.start()
        self.switch()
        self.expect_restart("world.path")
        self.assertEqual(self.item_on("/inn"), "apple")
        self.server.stop()
        self.start()
        self.assertEqual(self.item_on("/inn"), "pebble")

    def test_one_that_is_switched_back_does_not(self):
        self.start()
        self.switch()
        self.expect_restart("world.path")
        self.switch("one")
        self.assertEqual(self.operator.ask("reload"), UNCHANGED)

    def test_nor_does_an_edit_of_the_maps(self):
        self.start()
        self.old.map("/inn", field(1, 1), thing("key"))
        self.old.map("/wing/hall", field(1, 1))
        self.assertEqual(self.operator.ask("reload"), UNCHANGED)

    def check_exchange(self, part, *settings, key="world.path"):
        self.start(*settings)
        self.exchange(part)
        self.expect_restart(key)
        self.assertEqual(self.item_on("/inn"), "apple")

    def test_a_world_that_is_replaced_by_renaming_needs_one(self):
        self.check_exchange("world")

    def test_so_does_its_folder_of_maps(self):
        self.check_exchange("world/maps")

    def test_so_do_its_archetypes(self):
        self.check_exchange("world/archetypes")

    def test_so_does_a_file_of_archetypes_that_is_kept_apart(self):
        self.check_exchange("world/archetypes", "world.archetypes=current/world/archetypes",
                            key="world.archetypes")

    def test_so_does_a_tree(self):
        for name in ("one", "two"):
            (self.folder / name / "arch").mkdir()
            (self.folder / name / "world/archetypes").rename(self.folder / name / "arch/all.arc")
        self.check_exchange("arch", "world.archetypes=current/arch", key="world.archetypes")

    def test_a_link_among_the_maps_never_leads_to_the_new_release(self):
        for maps in (self.old, self.new):
            maps.file("/own").symlink_to(maps.file("/inn"))
            maps.file("/through").symlink_to(self.current / "world/maps/inn")
        self.start()
        self.switch()
        self.assertEqual(self.item_on("/own"), "apple")
        self.assertIn("a symbolic link leads out", self.failure_of("/through"))

    def test_a_failure_names_the_file_that_was_looked_for(self):
        self.old.write("/inn", "arch map\nwidth 1\nheight 1\nend\nend\n")
        self.start()
        self.switch()
        real = os.path.realpath(self.old.folder)
        self.assertIn(f"{real}/inn:5: ", self.failure_of("/inn"))
        self.assertIn(f"{real}/only_two: No such file or directory (current/world/maps led to this "
                      "folder at the start, and following it needs a restart)",
                      self.failure_of("/only_two"))

    def test_or_says_that_the_old_release_is_gone(self):
        self.start()
        self.switch()
        shutil.rmtree(self.folder / "one")
        self.assertIn("the folder that current/world/maps led to at the start is gone",
                      self.failure_of("/inn"))
        self.expect_restart("world.path")

    def test_a_start_map_of_the_new_release_waits_for_the_restart(self):
        self.start()
        self.switch()
        self.configure("world: {start: {map: /only_two}}")
        self.expect_restart("world.path")
        self.assertRegex(self.server.player().where(), "^/town ")
