"""The base of every test: a folder of its own, with a small world in it."""

import tempfile
import unittest
from pathlib import Path

from . import program
from .server import Server, set_options
from .terminal import Terminal
from .world import World

ANY_PORT = "listen={telnet: '127.0.0.1:0', crossfire: off, http: off}"
BRISK = (ANY_PORT, "tick=5ms", "swap.checkpoint=20ms")


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(prefix="firebreak-")))
        self.world = World(self.folder / "maps")
        self.servers = []

    def firebreak(self, *arguments, status=0, **options):
        """Runs the program in the test's folder, and checks its exit status."""
        result = program.run(*arguments, cwd=self.folder, **options)
        self.assertEqual(result.returncode, status, result.stderr)
        return result

    def start_server(self, *arguments, **options):
        """Unless the test ends it some other way, it must stop cleanly when the test is over."""
        server = Server(self.folder, *arguments, **options)
        self.servers.append(server)
        self.addCleanup(server.close)
        server.await_port()
        return server

    def serve(self, *settings, **options):
        """A server with short ticks, and with these KEY=VALUE settings."""
        return self.start_server(*set_options(*BRISK, *settings), **options)

    def terminal(self, *arguments, **options):
        terminal = Terminal(self.folder, *arguments, **options)
        self.addCleanup(terminal.close)
        return terminal

    def configure(self, contents):
        """Writes the config file that the program reads when it is given no other."""
        (self.folder / "firebreak.yaml").write_bytes(
            contents if isinstance(contents, bytes) else contents.encode())

    def stored(self, path):
        """The map as the store now has it."""
        return self.firebreak("cat", path, "--state", "state").stdout
