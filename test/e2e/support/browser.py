"""Pages as headless Chromium shows them, once their scripts have run."""

import os
import shutil
import subprocess
import tempfile

# Without the flags against background work, Chromium calls home at every start.
FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--hide-scrollbars",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage")

# The page's own clock runs this long, and stands still while a request is under way.
PAGE_TIME_MS = 3000
PATIENCE_S = 120


def find_chromium():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        raise AssertionError("there is no chromium on PATH; `./quickstart test` installs it")
    return chromium


def flags(profile):
    # Chromium's sandbox refuses to run as root.
    sandbox = ("--no-sandbox",) if os.geteuid() == 0 else ()
    return [*FLAGS, *sandbox, f"--user-data-dir={profile}"]


def _run(url, *arguments):
    with tempfile.TemporaryDirectory(prefix="chromium-", ignore_cleanup_errors=True) as profile:
        result = subprocess.run(
            [find_chromium(), *flags(profile),
             f"--virtual-time-budget={PAGE_TIME_MS}", *arguments, url],
            stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace",
            timeout=PATIENCE_S)
    if result.returncode != 0:
        raise AssertionError(f"chromium ended with {result.returncode}: {result.stderr[-1000:]}")
    return result.stdout


def dump_dom(url):
    """The document as HTML."""
    return _run(url, "--dump-dom")


def screenshot(url, path, width, height):
    """Writes a PNG of a window of that size to `path`."""
    _run(url, f"--screenshot={os.path.abspath(path)}", f"--window-size={width},{height}")
