"""The program on a pseudo-terminal, as a person at a keyboard would run it."""

import os
import subprocess
import termios

from . import program
from .stream import Stream
from .waiting import PATIENCE, eventually


class Terminal(Stream):
    def __init__(self, folder, *arguments, environment=None):
        self._master, slave = os.openpty()
        super().__init__(self._master)
        termios.tcsetwinsize(slave, (24, 80))
        self.modes_at_start = self.modes()
        inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        # Ctrl-C reaches only a process for which this is the controlling terminal.
        self.process = subprocess.Popen(
            ["setsid", "--ctty", *program.command(*arguments)], cwd=folder,
            stdin=slave, stdout=slave, stderr=slave,
            env={**inherited, "TERM": "xterm", "LC_ALL": "C.UTF-8", **(environment or {})})
        os.close(slave)

    def modes(self):
        return termios.tcgetattr(self._master)

    def await_editor(self):
        """Until the line editor has the terminal, the kernel would interpret the keys itself."""
        eventually(lambda: not self.modes()[3] & termios.ICANON, "the line editor")

    def wait(self):
        """Returns the exit status."""
        self.read_to_end()
        program.check_no_sanitizer_report(self.transcript.decode(errors="replace"))
        return self.process.wait(PATIENCE)

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self._master)
