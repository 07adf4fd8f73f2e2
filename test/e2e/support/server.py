"""A running `firebreak serve`, and its log."""

import re
import signal
import socket
import subprocess
import threading
from collections.abc import Sequence
from pathlib import Path

from . import program
from .client import SAVING_NOTICE, Client
from .waiting import PATIENCE


def set_options(*settings: str) -> list[str]:
    return [word for setting in settings for word in ("--set", setting)]


class Server:
    """It runs in `folder`, so by default its world is `maps` there and its state is `state`.
    Given a socket as its `console`, it runs `firebreak play` on that."""

    def __init__(self, folder: Path, *arguments: object, launcher: Sequence[str] = (),
                 console: socket.socket | None = None) -> None:
        self.folder = folder
        self.log: list[str] = []
        self._clients: list[Client] = []
        self._port = 0
        self._log_ended = False
        self._log_grew = threading.Condition()
        # The log is a pipe, so that a limit on the size of files stops only the store.
        self.process = subprocess.Popen(
            [*launcher, *program.command("play" if console else "serve", *arguments)], cwd=folder,
            stdin=console.fileno() if console else subprocess.DEVNULL,
            stdout=console.fileno() if console else None, stderr=subprocess.PIPE)
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()

    def _read_log(self) -> None:
        assert self.process.stderr
        with self.process.stderr as pipe:
            for line in pipe:
                with self._log_grew:
                    self.log.append(line.decode(errors="surrogateescape").removesuffix("\n"))
                    self._log_grew.notify_all()
        with self._log_grew:
            self._log_ended = True
            self._log_grew.notify_all()

    def logged(self, pattern: str) -> list[re.Match[str]]:
        """The matches so far. The log lags a little: it is whole only once the server has ended."""
        return [match for line in self.log if (match := re.search(pattern, line))]

    def await_log(self, pattern: str, count: int = 1) -> re.Match[str]:
        """Waits until `count` lines have matched, and returns the last of those matches."""
        with self._log_grew:
            self._log_grew.wait_for(
                lambda: self._log_ended or len(self.logged(pattern)) >= count, PATIENCE)
        matches = self.logged(pattern)
        if len(matches) < count:
            raise AssertionError(f"the log has no {pattern!r}; it ends {self.log[-5:]}")
        return matches[count - 1]

    def await_port(self) -> int:
        self._port = self._port or int(self.await_log(r"listening telnet 127\.0\.0\.1:(\d+)$")[1])
        return self._port

    def token(self) -> str:
        return (self.folder / "state" / "operator.token").read_text().strip()

    def connect(self) -> Client:
        client = Client(self.await_port())
        self._clients.append(client)
        return client

    def player(self, name: str = "guest") -> Client:
        client = self.connect()
        client.log_in(name)
        return client

    def operator(self, name: str = "guest") -> Client:
        client = self.player(name)
        answer = client.ask(f"dm {self.token()}")
        assert answer[0].startswith("You are now an operator."), answer
        return client

    def is_ended(self) -> bool:
        """Whether wait() has seen it end. One that died unasked is not, and fails its stop()."""
        return self.process.returncode is not None

    def wait(self, status: int = 0) -> None:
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
        if status >= 0:  # A signal cuts the log short.
            self._check_saving_notices()

    def _check_saving_notices(self) -> None:
        """Each player's notices must be in the log, in the same order."""
        logged = [f"[{match[0]}]" for match in self.logged(f"{SAVING_NOTICE}$")]
        for client in self._clients:
            rest = iter(logged)
            assert all(notice in rest for notice in client.saving_notices), client.saving_notices

    def stop(self, number: int = signal.SIGTERM, status: int = 0) -> None:
        self.process.send_signal(number)
        self.wait(status)

    def kill(self) -> None:
        self.stop(signal.SIGKILL, -signal.SIGKILL)

    def close(self) -> None:
        """Stops it if that is still to do, with its players connected, and then hangs them up."""
        try:
            if not self.is_ended():
                self.stop()
        finally:
            for client in self._clients:
                client.close()
