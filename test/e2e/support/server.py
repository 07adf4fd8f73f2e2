"""A running `firebreak serve`, and its log."""

import re
import signal
import subprocess
import threading

from . import program
from .client import Client
from .waiting import PATIENCE


def set_options(*settings):
    return [word for setting in settings for word in ("--set", setting)]


class Server:
    """It runs in `folder`, so by default its world is `maps` there and its state is `state`.
    Given a socket as its `console`, it runs `firebreak play` on that."""

    def __init__(self, folder, *arguments, launcher=(), console=None):
        self.folder = folder
        self.log = []
        self._clients = []
        self._log_ended = False
        self._log_grew = threading.Condition()
        # The log is a pipe, so that a limit on the size of files stops only the store.
        self.process = subprocess.Popen(
            [*launcher, *program.command("play" if console else "serve", *arguments)], cwd=folder,
            stdin=console or subprocess.DEVNULL, stdout=console, stderr=subprocess.PIPE)
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()

    def _read_log(self):
        with self.process.stderr as pipe:
            for line in pipe:
                with self._log_grew:
                    self.log.append(line.decode(errors="surrogateescape").removesuffix("\n"))
                    self._log_grew.notify_all()
        with self._log_grew:
            self._log_ended = True
            self._log_grew.notify_all()

    def logged(self, pattern):
        """The matches so far. The log lags a little: it is whole only once the server has ended."""
        return [match for line in self.log if (match := re.search(pattern, line))]

    def await_log(self, pattern, count=1):
        """Waits until `count` lines have matched, and returns the last of those matches."""
        with self._log_grew:
            self._log_grew.wait_for(
                lambda: self._log_ended or len(self.logged(pattern)) >= count, PATIENCE)
        matches = self.logged(pattern)
        if len(matches) < count:
            raise AssertionError(f"the log has no {pattern!r}; it ends {self.log[-5:]}")
        return matches[count - 1]

    def await_port(self):
        return int(self.await_log(r"listening telnet 127\.0\.0\.1:(\d+)$")[1])

    def token(self):
        return (self.folder / "state" / "operator.token").read_text().strip()

    def connect(self):
        client = Client(self.await_port())
        self._clients.append(client)
        return client

    def player(self, name="guest"):
        client = self.connect()
        client.log_in(name)
        return client

    def operator(self, name="guest"):
        client = self.player(name)
        answer = client.ask(f"dm {self.token()}")
        assert answer[0].startswith("You are now an operator."), answer
        return client

    def is_ended(self):
        """Whether wait() has seen it end. One that died unasked is not, and fails its stop()."""
        return self.process.returncode is not None

    def wait(self, status=0):
        """Waits for it to end, and checks how it did."""
        try:
            self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()
        program.check_no_sanitizer_report("\n".join(self.log))
        if self.process.returncode != status:
            raise AssertionError(f"the server ended with {self.process.returncode}, not {status};"
                                 f" its log ends {self.log[-5:]}")

    def stop(self, number=signal.SIGTERM, status=0):
        self.process.send_signal(number)
        self.wait(status)

    def kill(self):
        self.stop(signal.SIGKILL, -signal.SIGKILL)

    def close(self):
        """Stops it if that is still to do, with its players connected, and then hangs them up."""
        try:
            if not self.is_ended():
                self.stop()
        finally:
            for client in self._clients:
                client.close()
