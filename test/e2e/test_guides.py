"""The manual's guides, followed as they are written. test/install/adopting.py follows the fourth.

Only the ports and the system's folders differ, and the test stands in for systemd and cron."""

import re
import shlex
import shutil

from support import program
from support.case import ANY_PORT, Case
from support.guide import blocks_of, commands_of, run_in_shell
from support.program import BUNDLED_WORLD, SOURCE
from support.waiting import eventually

SYSTEM_FOLDERS = "/var/lib|/var/backups|%S(?=/)|@sysconfdir@"


class Guide(Case):
    def follow(self, page):
        shutil.rmtree(self.folder / "maps")
        shutil.copytree(BUNDLED_WORLD, self.folder / "maps", copy_function=shutil.copyfile)
        self.blocks = blocks_of(page)
        self.addCleanup(lambda: self.assertEqual(self.blocks, [], "these were not tried"))

    @property
    def server(self):
        return self.servers[-1]

    def take(self, language):
        self.assertEqual(self.blocks[0][0], language)
        return self.blocks.pop(0)[1]

    def step(self, stdin=""):
        """Runs the next block, and returns all that it printed."""
        return "".join(self.command(*each, stdin) for each in commands_of(*self.blocks.pop(0)))

    def command(self, line, shown, stdin):
        if re.fullmatch("systemctl (start|enable --now) firebreak", line):
            unit = (SOURCE / "server/firebreak.service.in").read_text()
            line = re.search("^ExecStart=@bindir@/(.*)", unit, re.MULTILINE)[1] + " &"
        line = re.sub(SYSTEM_FOLDERS, shlex.quote(str(self.folder)), line)

        if line == "systemctl stop firebreak":
            self.server.stop()
        elif serve := re.fullmatch("firebreak serve (.*)&", line):
            self.start_server(*shlex.split(serve[1]), "--set", ANY_PORT)
        else:
            alias = f'firebreak() {{ {shlex.join(program.command())} "$@"; }}\n'
            return run_in_shell(alias + line, shown, self.folder, stdin)
        return ""

    def test_choosing(self):
        if program.sanitizer():
            self.skipTest("test_report and test_replay give a sanitizer the same commands")
        self.follow("choosing.md")
        self.configure("{}")
        self.assertIn("swap.timeout", self.step())
        self.assertIn('id="verdict"', (self.folder / "report.html").read_text())

        self.step()
        walker = self.server.player()
        walker.ask("south 3", "west 2", "apply", "recall")
        eventually(lambda: "release /random" in (self.folder / "day.trace").read_text(), "a trace")
        self.assertRegex(self.step(), r"\nswap:\n  timeout: \w+\n  max_memory: 80MiB\n$")

        self.configure(self.take("yaml"))
        self.assertIn("changed: swap.timeout, swap.max_memory", self.step())
        self.assertRegex(walker.where(), "^/town ")

    def test_hosting(self):
        self.follow("hosting.md")
        self.configure(re.sub(r":408\d", ":0", self.take("yaml")).replace("/var/lib", "."))
        self.step()
        self.take("nginx")  # test_proxy.py plays through it.

        ann, bob = self.server.player("Ann"), self.server.player("Bob")
        place = ann.go("east")
        self.assertRegex(self.step(), "(?s)Ann.*Bob.*Ann.*2 players")
        bob.expect("Dinner is at eight.")
        ann.quit()

        self.step(stdin="a new password\n")
        self.step()
        bob.last_words()
        self.server.player("Bob")

        self.step()
        self.server.player("Cy").quit()
        # One of these commands might run on the day after the backup.
        backup, = self.folder.glob("firebreak-*.bak")
        for day in {"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"} - {backup.stem[-3:]}:
            shutil.copyfile(backup, self.folder / f"firebreak-{day}.bak")
        self.step()
        self.assertNotIn("Cy", self.firebreak("ctl", "characters").stdout)
        ann = self.server.connect()
        ann.log_in("Ann", "a new password")
        self.assertEqual(ann.where(), place)

        self.step()
        ann.expect("5 minutes")

    def test_updating(self):
        self.follow("updating.md")
        ann = self.serve().operator("Ann")
        place = ann.go("west 11", "north 2", "create apple", "drop apple")
        self.assertRegex(place, "^/~Ann/houses/home ")
        eventually(lambda: "apple" in self.stored("/~Ann/houses/home"), "the apple to be saved")

        while self.blocks:
            self.step()
        ann = self.server.player("Ann")
        self.assertEqual(ann.where(), place.replace("home", "flat"))
        self.assertIn("apple", ann.underfoot())
