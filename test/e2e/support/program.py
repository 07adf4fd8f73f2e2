"""The program under test, and running it to completion."""

import os
import re
import subprocess
from pathlib import Path

from .waiting import PATIENCE

SOURCE = Path(__file__).resolve().parents[3]
BUNDLED_WORLD = SOURCE / "maps"
DEBIAN_WORLD = Path("/usr/share/games/crossfire")
BACKENDS = ("pool", "calloc", "jemalloc")
SANITIZER_SLOWDOWN = 20

_path = None
_sanitizer = None


def use(path):
    """Names the program. Call it once, before anything else here."""
    global _path, _sanitizer
    _path = Path(path).resolve()
    found = re.search(rb"__([at]san)_init", _path.read_bytes())
    _sanitizer = found and found[1].decode()
    suppressions = Path(__file__).with_name("tsan.supp")
    options = os.environ.get("TSAN_OPTIONS", "")
    os.environ["TSAN_OPTIONS"] = f'{options}:suppressions="{suppressions}"'


def sanitizer():
    """Which one the program was built with: "asan", "tsan" or None."""
    return _sanitizer


def command(*arguments):
    return [str(word) for word in (_path, *arguments)]


def capped(cpu_seconds, mebibytes=None):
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


def check_no_sanitizer_report(output):
    """A sanitizer exits with 1, which is also what some tests expect, so its words are checked."""
    if re.search(r"\w+Sanitizer|runtime error:", output):
        raise AssertionError(f"a sanitizer reported:\n{output}")


def run(*arguments, cwd, launcher=(), stdin="", stdout=subprocess.PIPE):
    """Returns a CompletedProcess. Bytes that are not UTF-8 come through as surrogates."""
    result = subprocess.run(
        [*launcher, *command(*arguments)], cwd=cwd, input=stdin, stdout=stdout,
        stderr=subprocess.PIPE, encoding="utf-8", errors="surrogateescape", timeout=3 * PATIENCE)
    check_no_sanitizer_report(result.stderr)
    return result
