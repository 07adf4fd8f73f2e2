"""Debian's own crossfire-client, under a virtual X server."""

import os
import subprocess

from support.case import Case
from support.waiting import PATIENCE, eventually

CLIENT = "/usr/games/crossfire-client-gtk2"


class StockClient(Case):
    def launch(self, *command, **options):
        process = self.enterContext(subprocess.Popen(command, stdin=subprocess.DEVNULL, **options))
        self.addCleanup(process.terminate)
        return process

    def open_display(self):
        xvfb = self.launch("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset",
                           "-screen", "0", "1280x900x24", stdout=subprocess.PIPE,
                           stderr=subprocess.DEVNULL)
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder),
                            "DISPLAY": f":{int(xvfb.stdout.readline())}"}

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *arguments], env=self.environment, check=True, timeout=PATIENCE,
                       stdout=subprocess.DEVNULL)

    def test_it_logs_in_and_walks(self):
        self.world.map("/town", ["@....", "....."])
        server = self.serve("listen.crossfire=127.0.0.1:0", "tick=120ms")
        address = server.await_log(r"listening crossfire (\S+)$")[1]
        watcher = server.player("Ada")
        watcher.go("south")
        self.open_display()

        # Given a server, the client contacts no other.
        log = self.folder / "client.log"
        with log.open("w") as output:
            client = self.launch(CLIENT, "--server", address, "--verbose", "0", "--debug-protocol",
                                 env=self.environment, stdout=output, stderr=output)

        def await_client(text):
            """The client loses a key that comes before it is ready for one."""
            eventually(lambda: text in log.read_bytes(), f"the client to log {text}")

        self.xdotool("search", "--sync", "--onlyvisible", "--name", "Crossfire")
        self.xdotool("mousemove", "200", "13")  # With no window manager, keys follow the pointer.
        await_client(b"Received query")
        self.xdotool("key", *"guest", "Return")
        await_client(b"cmd map2")
        for x in range(1, 5):
            self.xdotool("key", "Right")
            eventually(lambda: "  guest 1" in watcher.ask(f"lookat {x} -1"), "the client to step")
        self.assertIsNone(client.poll())
