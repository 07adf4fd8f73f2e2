"""Saving while somebody has a great many things, while memory is short, and while it is late."""

import contextlib
import resource
import sqlite3

from support.case import Case
from support.program import sanitizer
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web
from support.world import field


class Hoards(Case):
    def setUp(self):
        super().setUp()
        self.world.map("/town", field(4, 1))

    def await_saved(self, name, x):
        def is_saved():
            with contextlib.closing(sqlite3.connect(self.folder / "state/firebreak.db")) as store:
                return store.execute("SELECT x FROM players WHERE name = ?", [name]).fetchone()
        eventually(lambda: is_saved() == (x,), f"{name} to be saved")

    def test_saving_goes_on_when_memory_has_run_out(self):
        if sanitizer():
            self.skipTest("a sanitizer cannot run under a limit on address space")
        server = self.serve("allocator.reserve=off")
        ada, bo = server.operator("Ada"), server.player("Bo")
        with open(f"/proc/{server.process.pid}/statm") as statm:
            size = int(statm.read().split()[0]) * resource.getpagesize()
        resource.prlimit(server.process.pid, resource.RLIMIT_AS, (size + (16 << 20),) * 2)
        made, answer = 0, ""
        while "Memory ran out" not in answer:
            (answer,) = (line for line in ada.ask("create sack 100000") if "Created" in line)
            made += int(answer.split()[1])
        ada.ask("create sack 100000", "create sack 100000")
        bo.go("east 2")
        x = int(bo.where().split()[1].split(",")[0])
        self.await_saved("Bo", x)
        server.kill()

        server = self.serve()
        self.assertEqual(server.player("Bo").where(), f"/town {x},0")
        self.assertGreater(made, 100000)
        self.assertGreaterEqual(server.operator("Ada").status()["objects"], made)

    def test_a_pack_comes_back_whole_after_steps_and_visits(self):
        server = self.serve()
        ada = server.operator("Ada")
        ada.ask("create sack 2000", "east")
        self.await_saved("Ada", 1)
        ada.ask("create apple", "east")
        ada.quit()
        self.await_saved("Ada", 2)
        server.player("Ada").go("east")
        self.await_saved("Ada", 3)
        server.kill()

        server = self.serve()
        server.player("Ada").ask("drop all")
        server.stop()
        town = self.stored("/town")
        self.assertEqual((town.count("arch sack"), town.count("arch apple")), (2000, 1))

    def test_a_commit_that_is_held_up_is_reported_everywhere(self):
        server = self.serve(ANY_HTTP_PORT)
        ada, web = server.operator("Ada"), Web(server)
        with contextlib.closing(sqlite3.connect(self.folder / "state/firebreak.db")) as store:
            store.execute("BEGIN IMMEDIATE")
            ada.go("east")
            server.await_log("error saving is overdue.*: the disk is slow, or the store is locked")
            self.assertIn(ada.status()["store"], ("overdue", "failing"))
            self.assertGreaterEqual(ada.status()["saving_overdue_s"], 1)
            eventually(lambda: web.request("/healthz").status == 503, "/healthz to fail")
        server.await_log("saving has caught up")
        ada.await_status(store="ok", saving_overdue_s=0)
        self.assertIn("[saving is overdue, so a crash would lose more than promised:"
                      " the disk is slow, or the store is locked]", ada.saving_notices)
        self.assertEqual(ada.saving_notices[-1], "[saving has caught up]")
        eventually(lambda: web.request("/healthz").status == 200, "/healthz to recover")
