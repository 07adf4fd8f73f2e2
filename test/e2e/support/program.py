"""The program under test, and running it to completion."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from .waiting import PATIENCE

SOURCE = Path(__file__).resolve().parents[3]
BUNDLED_WORLD = SOURCE / "maps"
DEBIAN_WORLD = Path("/usr/share/games/crossfire")
BACKENDS = ("pool", "calloc", "jemalloc")
LIBRARIES = ("mimalloc", "tcmalloc")  # The backends that are opened at run time.
SANITIZER_SLOWDOWN = 20

_command: list[str] = []
_sanitizer: str | None = None


def use(path: str | Path) -> None:
    """Names the program. Call it before anything else here."""
    global _command, _sanitizer
    file = Path(path).resolve()
    found = re.search(rb"__([at]san)_init", file.read_bytes())
    _sanitizer = found[1].decode() if found else None
    _command = [*(_tsan_launcher(file.parent) if _sanitizer == "tsan" else []), str(file)]


def build_library(source: str, library: Path, *options: str) -> None:
    """Compiles one of the C files in this folder as a shared library."""
    subprocess.run(["cc", "-shared", "-fPIC", "-D_GNU_SOURCE", *options, "-o", library,
                    Path(__file__).parent / source], check=True)


def _tsan_launcher(build: Path) -> list[str]:
    """visible_close.c and tsan.supp say what they are for."""
    here = Path(__file__).parent
    library, draft = build / "visible_close.so", build / f"visible_close.{os.getpid()}"
    build_library("visible_close.c", draft)
    draft.replace(library)
    options = os.environ.get("TSAN_OPTIONS", "")
    os.environ["TSAN_OPTIONS"] = f'{options}:suppressions="{here / "tsan.supp"}"'

    # A path in LD_PRELOAD cannot have a space in it, but one in LD_LIBRARY_PATH can.
    folders = filter(None, [os.environ.get("LD_LIBRARY_PATH"), str(build)])
    return ["env", f"LD_LIBRARY_PATH={':'.join(folders)}", f"LD_PRELOAD={library.name}"]


def sanitizer() -> str | None:
    """Which one the program was built with: "asan", "tsan" or None."""
    return _sanitizer


def command(*arguments: object) -> list[str]:
    return [*_command, *map(str, arguments)]


def capped(cpu_seconds: int, mebibytes: int | None = None) -> list[str]:
    """A launcher under which the program dies if it takes more time or memory than this."""
    launcher = ["prlimit", f"--cpu={cpu_seconds * (SANITIZER_SLOWDOWN if _sanitizer else 1)}"]
    if not mebibytes:
        return launcher
    if not _sanitizer:
        return launcher + [f"--as={mebibytes << 20}"]
    # A sanitizer reserves terabytes of address space, so it has to keep the limit itself.
    limits = f"max_allocation_size_mb={mebibytes}:hard_rss_limit_mb={mebibytes}"
    return launcher + ["env"] + [f"{name}={os.environ.get(name, '')}:{limits}"
                                 for name in ("ASAN_OPTIONS", "TSAN_OPTIONS")]


def check_no_sanitizer_report(output: str) -> None:
    """A sanitizer exits with 1, which is also what some tests expect, so its words are checked."""
    if re.search(r"\w+Sanitizer|runtime error:", output):
        raise AssertionError(f"a sanitizer reported:\n{output}")


def run(*arguments: object, cwd: Path, launcher: Sequence[str] = (), stdin: str = "",
        stdout: int | IO[Any] = subprocess.PIPE) -> subprocess.CompletedProcess[str]:
    """Bytes that are not UTF-8 come through as surrogates."""
    result = subprocess.run(
        [*launcher, *command(*arguments)], cwd=cwd, input=stdin, stdout=stdout,
        stderr=subprocess.PIPE, encoding="utf-8", errors="surrogateescape", timeout=3 * PATIENCE)
    check_no_sanitizer_report(result.stderr)
    return result
