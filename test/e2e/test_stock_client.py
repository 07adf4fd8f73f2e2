"""Debian's own crossfire-client, under a virtual X server."""

import os
import shutil
import subprocess
import time
import unittest

from support.case import Case
from support.waiting import PATIENCE, eventually

CLIENT = "/usr/games/crossfire-client-gtk2"

# Keys that come before the client has shown its prompt are lost, and nothing says when it has.
SECONDS_TO_ANSWER = 2


@unittest.skipUnless(all(map(shutil.which, (CLIENT, "Xvfb", "xdotool"))),
                     "it needs crossfire-client, xvfb and xdotool")
class StockClient(Case):
    def launch(self, *command, **options):
        process = self.enterContext(subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options))
        self.addCleanup(process.terminate)
        return process

    def open_display(self):
        xvfb = self.launch("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
                           "-screen", "0", "1280x900x24", stdout=subprocess.PIPE)
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder),
                            "DISPLAY": f":{int(xvfb.stdout.readline())}"}

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self.environment, check=True, timeout=PATIENCE,
                       stdout=subprocess.DEVNULL)

    def try_to_log_in(self, server):
        self.xdotool("key", *"guest", "Return")
        deadline = time.monotonic() + SECONDS_TO_ANSWER
        eventually(lambda: server.logged("guest 1 joined") or time.monotonic() > deadline,
                   "the answer")
        return server.logged("guest 1 joined")

    def test_it_logs_in_and_walks(self):
        self.world.map("/town", ["@....", "....."])
        server = self.serve("listen.crossfire=127.0.0.1:0", "tick=120ms")
        address = server.await_log(r"listening crossfire (\S+)$")[1]
        watcher = server.player("Ada")
        watcher.go("south")
        self.open_display()

        # Given a server, the client contacts no other.
        client = self.launch(CLIENT, "--server", address, env=self.environment,
                             stdout=subprocess.DEVNULL)
        self.xdotool("search", "--sync", "--onlyvisible", "--name", "Crossfire")
        self.xdotool("mousemove", "200", "13")  # With no window manager, keys follow the pointer.
        eventually(lambda: self.try_to_log_in(server), "the client to log in")

        def step():
            self.xdotool("key", "Right")
            return "  guest 1" in watcher.ask("lookat 4 -1")
        eventually(step, "the client to reach the east side")
        self.assertIsNone(client.poll())
