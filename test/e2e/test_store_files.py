"""What an operator may do to the store's files, before a server starts and while it runs."""

import fcntl
import os
import shutil

from support.case import BRISK, Case
from support.server import set_options
from support.waiting import eventually
from support.web import ANY_HTTP_PORT, Web

FILES = ("firebreak.db", "firebreak.db-wal", "firebreak.db-shm")

# Root obeys a file's mode only without this capability.
OBEYING_MODES = (["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
                 if os.geteuid() == 0 else [])


class StoreFiles(Case):
    def setUp(self):
        super().setUp()
        self.state = self.folder / "state"

    def assert_locked(self, state):
        for name in ("firebreak.db", "firebreak.db-shm"):
            with open(state / name, "r+b") as file, self.assertRaises(BlockingIOError, msg=name):
                fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def test_a_store_among_the_maps_keeps_its_locks(self):
        state = self.folder / "maps" / "state"
        server = self.serve(ANY_HTTP_PORT, "state=maps/state")
        self.state.symlink_to(state)
        os.link(state / "firebreak.db", self.folder / "maps" / "hard")
        (self.folder / "maps" / "soft").symlink_to("state/firebreak.db-shm")
        (self.folder / "firebreak.yaml").symlink_to(state / "firebreak.db")
        operator = server.operator()
        Web(server).await_states({"/town": "in use"})
        operator.ask("goto /hard", "goto /soft", "goto /state/firebreak.db")
        self.assertIn("one of the store's files", operator.ask("reload")[0])
        self.assert_locked(state)

    def test_a_token_or_pictures_that_lead_to_the_store_are_refused(self):
        self.serve().stop()
        for link in (self.folder / "maps" / "crossfire.0", self.state / "operator.token"):
            link.unlink(missing_ok=True)
            link.symlink_to(self.state / "firebreak.db")
            settings = set_options(*BRISK, "listen.crossfire=127.0.0.1:0")
            result = self.firebreak("serve", *settings, status=2)
            self.assertIn(f"{link.name}: it is one of the store's files", result.stderr)

    def test_a_store_that_cannot_be_written_is_refused(self):
        self.serve().kill()
        for path in (self.state, *(self.state / name for name in FILES)):
            mode = path.stat().st_mode
            path.chmod(mode & ~0o222)
            result = self.firebreak("serve", *set_options(*BRISK), launcher=OBEYING_MODES, status=1)
            self.assertIn(f"{path.name}: the server cannot write to it: Permission denied",
                          result.stderr)
            path.chmod(mode)
        self.serve(launcher=OBEYING_MODES)

    def test_a_character_outlives_a_deleted_file_and_a_crash(self):
        server = self.serve()
        server.operator("Ada").ask("create key")
        eventually(lambda: "1 player:" in self.firebreak("store", "verify").stdout, "Ada's row")
        for path in (*(self.state / name for name in FILES), self.state):
            if path.is_dir():
                shutil.rmtree(path.rename(self.folder / "doomed"), ignore_errors=True)
            else:
                path.unlink()
            server.await_log("has written the store out again")
            self.assert_locked(self.state)
            server.kill()
            server = self.serve()
            self.assertEqual(server.player("Ada").inventory(), ["key"], path)

    def test_a_server_without_standard_input_stops_cleanly(self):
        server = self.serve(launcher=["sh", "-c", 'exec "$@" <&- >&-', "sh"])
        server.stop()
        self.assertRegex(server.log[-1], "stopped; everything is saved$")
