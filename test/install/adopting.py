#!/usr/bin/env python3
"""adopting.py WORLD

Follows docs/adopting.md in the current folder, with the installed library and world."""

import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))

from support.guide import blocks_of, commands_of, run_in_shell  # noqa: E402

world = sys.argv[1]
(_, source), session = blocks_of("adopting.md")
Path("game.c").write_text(source)
output = "".join(
    run_in_shell(command.replace("/usr/local/share/firebreak/maps", world), shown, Path.cwd())
    for command, shown in commands_of(*session))

# The first `arch` line opens the header.
objects = len(re.findall("^arch ", Path(world, "town").read_text(), re.MULTILINE)) - 1
assert re.findall(r"loaded (\d+)", output) == [str(objects)] * 2, output
