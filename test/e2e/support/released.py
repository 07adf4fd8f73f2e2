"""The base of tests that work on a copy of a release's frozen world and state."""

import re
import shutil

from .case import Case
from .program import SOURCE

RELEASES = SOURCE / "test" / "released"
NO_RESETS = "swap.reset=off"
STILL = "game.monsters=off"


def files_in(folder):
    return [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]


class Released(Case):
    release = None  # Its folder.

    def setUp(self):
        super().setUp()
        shutil.rmtree(self.folder / "maps")
        self.copy("maps")
        self.copy("state")

    def copy(self, name):
        # File by file, since the source may be read-only and the copy must not be.
        for file in files_in(self.release / name):
            (self.folder / name / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(self.release / name / file, self.folder / name / file)

    def edit_every_map(self):
        for file in map(str, files_in(self.world.folder)):
            text = self.world.file(file).read_text()
            if text.startswith("arch map"):
                self.world.write(file, text + "# An edit.\n")

    def printed(self, path):
        return self.firebreak("cat", path, "--state", "state", "--set", NO_RESETS).stdout

    def things_on(self, path):
        """What the store has there, but for the floors, with a bar for each end of line."""
        objects = self.printed(path).partition("\nend\n")[2].replace("\n", "|")
        return re.sub(r"arch (floor|shelf)\|(x \d+\|)?end\|", "", objects)

    def log_in(self, server, name, password):
        client = server.connect()
        client.answer("Name: ", name)
        self.assertNotIn(b"new character", client.expect("Password: "))
        client.send(f"{password}\r\n")
        client.expect(f"Welcome, {name}.")
        client.ask("view off")
        return client

    def pile(self, operator, path, x):
        self.assertEqual(operator.go(f"goto {path} {x} 0"), f"{path} {x},0")
        return operator.underfoot()
