"""`store verify`, `store backup` and `store restore`."""

import os
import shutil
import sqlite3
import unittest
from contextlib import closing

from support import program
from support.case import Case
from support.program import SOURCE
from support.waiting import eventually

SERVICE_USER = (61234, 61235)


class Store(Case):
    def setUp(self):
        super().setUp()
        self.server = self.serve()
        self.server.operator().ask("create apple", "drop apple")
        eventually(lambda: "apple" in self.stored("/town"), "the apple to be stored")

    def test_a_state_folder_knows_its_world(self):
        elsewhere = self.folder / "elsewhere"
        elsewhere.mkdir()
        for words, end in (("verify", " 0 whose map is gone\n"), ("aside", "set aside: 0\n")):
            result = program.run("store", words, "--state", "../state", cwd=elsewhere)
            self.assertTrue(result.stdout.endswith(end), result)

    def test_a_backup_taken_while_serving_restores_the_world(self):
        self.firebreak("store", "backup", "world.bak")
        self.server.stop()
        shutil.rmtree(self.folder / "state")
        self.assertIn("restored 1 square of 1 map, and 0 players",
                      self.firebreak("store", "restore", "world.bak").stdout)
        self.assertIn("apple", self.serve().player().underfoot())

    def test_a_restore_waits_for_the_server_and_keeps_what_it_replaces(self):
        self.firebreak("store", "backup", "world.bak")
        self.server.operator().ask("create key", "drop key")
        eventually(lambda: "key" in self.stored("/town"), "the key to be stored")
        self.assertIn("in use by another server; stop it first",
                      self.firebreak("store", "restore", "world.bak", status=1).stderr)
        self.server.kill()
        self.assertIn("kept as state/firebreak.db.replaced-1",
                      self.firebreak("store", "restore", "world.bak").stdout)
        self.assertNotIn("key", self.stored("/town"))
        self.firebreak("store", "restore", "state/firebreak.db.replaced-1")
        self.assertIn("key", self.stored("/town"))

    def test_a_store_of_the_first_release_can_be_restored(self):
        self.server.stop()
        shutil.copytree(SOURCE / "test/released/0.1/state", self.folder / "old",
                        copy_function=shutil.copyfile)
        (self.folder / "old").chmod(0o700)
        census = self.firebreak("store", "verify", "--state", "old").stdout.splitlines()[-1]
        self.firebreak("store", "backup", "old.bak", "--state", "old")
        self.firebreak("store", "restore", "old.bak")
        self.assertIn(census, self.firebreak("store", "verify").stdout)
        self.serve()

    def test_a_copy_that_fills_the_disk_leaves_nothing(self):
        self.firebreak("store", "backup", "world.bak")
        self.server.stop()
        with closing(sqlite3.connect(self.folder / "state" / "firebreak.db")) as store, store:
            store.execute("INSERT INTO damaged (objects) VALUES (zeroblob(200000))")
        self.firebreak("store", "backup", "large.bak")

        def files():
            return {file: file.read_bytes() for file in self.folder.rglob("*")
                    if file.is_file() and not file.name.endswith(("-wal", "-shm"))}

        before = files()
        for command in (["backup", "world.bak"], ["backup", "new.bak"], ["restore", "large.bak"]):
            result = self.firebreak("store", *command, launcher=["prlimit", "--fsize=100000"],
                                    status=1)
            self.assertIn("File too large", result.stderr)
            self.assertEqual(files(), before)

    @unittest.skipUnless(os.geteuid() == 0, "only root can give a file away")
    def test_root_leaves_only_files_that_the_servers_user_owns(self):
        self.server.stop()
        state = self.folder / "state"
        for file in (state, *state.rglob("*")):
            os.chown(file, *SERVICE_USER)
        for command in (["verify"], ["backup", "world.bak"], ["restore", "world.bak"],
                        ["restore", "world.bak", "--state", "state/new/folder"]):
            self.firebreak("store", *command)
            owners = {(file.stat().st_uid, file.stat().st_gid) for file in state.rglob("*")}
            self.assertEqual(owners, {SERVICE_USER}, command)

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
