"""The code blocks of the manual's guides, and running them as they are written."""

import doctest
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from . import program
from .waiting import PATIENCE


def blocks_of(page: str) -> list[tuple[str, str]]:
    """The language and the text of each block."""
    text = (program.SOURCE / "docs" / page).read_text()
    return re.findall(r"^```(\w*)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def commands_of(language: str, text: str) -> Iterator[tuple[str, str | None]]:
    """Each command of a block, with the output that the guide shows for it, if it shows any."""
    if language == "console":
        yield from re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.MULTILINE)
    elif language == "cron":
        yield text.split(maxsplit=6)[6].replace(r"\%", "%"), None
    else:
        assert language == "sh", language
        yield from ((line, None) for line in text.splitlines())


def run_in_shell(command: str, shown: str | None, folder: Path, stdin: str = "") -> str:
    """It must succeed, and print what is shown. In that, `...` stands for any text."""
    result = subprocess.run(["bash", "-e", "-o", "pipefail", "-c", command], cwd=folder, text=True,
                            input=stdin, capture_output=True, timeout=10 * PATIENCE)
    program.check_no_sanitizer_report(result.stderr)
    assert result.returncode == 0, f"{command}\n{result.stdout}{result.stderr}"
    assert shown is None or doctest.OutputChecker().check_output(
        shown, result.stdout, doctest.ELLIPSIS), f"{command}\n{result.stdout}is not\n{shown}"
    return result.stdout
