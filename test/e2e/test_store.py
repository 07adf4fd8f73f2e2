"""`store verify` and `store backup`, beside a running server."""

import shutil
import sqlite3
from contextlib import closing

from support.case import Case
from support.waiting import eventually


class Store(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.operator().ask("create apple", "drop apple")
        eventually(lambda: "apple" in self.stored("/town"), "the apple to be stored")

    def test_a_backup_taken_while_serving_restores_the_world(self):
        self.firebreak("store", "backup", "world.bak")
        self.server.stop()
        shutil.rmtree(self.folder / "state")
        (self.folder / "state").mkdir()
        shutil.copy(self.folder / "world.bak", self.folder / "state" / "firebreak.db")
        self.assertIn("apple", self.serve().player().underfoot())

    def test_verify_lists_rows_whose_map_is_gone(self):
        self.assertIn("0 whose map is gone", self.firebreak("store", "verify").stdout)
        self.world.file("/town").unlink()
        self.assertIn("square 0,0 of /town is kept, but that map is gone",
                      self.firebreak("store", "verify").stdout)

    def test_verify_fails_on_damage(self):
        self.server.stop()
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store, store:
            store.execute("UPDATE squares SET objects = 'rubbish'")
        self.assertIn("square 0,0 of /town is damaged",
                      self.firebreak("store", "verify", status=1).stdout)

    def test_there_may_be_no_store(self):
        for command in (["verify"], ["backup", "world.bak"]):
            result = self.firebreak("store", *command, "--state", "nowhere", status=1)
            self.assertIn("nowhere/firebreak.db", result.stderr)
