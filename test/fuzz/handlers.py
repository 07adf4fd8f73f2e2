#!/usr/bin/env python3
"""What the fuzzers must know of the product's tables, read from its source each time.

handlers.py words TARGET           prints a dictionary for libFuzzer
handlers.py reach PROGRAM          runs the fuzzer's seeds, and names each handler that they miss

Run it from the top of the source tree. A pattern that no longer finds anything is an error.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

# A search is where to look and a pattern. In these, each group is a word for the dictionary.
NAMES = [("test/fuzz/world", r"^Object (\w+)"), ("test/fuzz/world", r"^slaying (\S+)")]
COMMANDS = NAMES + [("server/commands", r'\{"(\w+)",\s+(?:"(\S+)"|NULL),')]
REQUESTS = COMMANDS + [("server/net", r'\{"(\w+)",\s+(?:on_|")'),
                       ("server/net/crossfire", r'\w\(\w+, "([\w-]+)"\)')]
WORDS = {"command": COMMANDS, "telnet": COMMANDS, "packet": REQUESTS, "websocket": REQUESTS,
         "import": NAMES + [("common/import", r'"([a-z_.-]+)"[,)]'),
                            ("include/firebreak/keys.def", r'"(\w+)"')]}

# In these, the group is a function that must have run.
REQUEST = ("server/net", r'\{"\w+",\s+(\w+),\s+(?:true|false)\b')
PUT = ("server/commands", r"\b(do_put)\(")
LOGIN = ("server/commands", r"\b(check_password)\(")
NEARBY = ("server/net", r"\b(send_nearby)\(")
FUNCTIONS = {
    "command": [("server/commands", r"(\w+),\s+(?:ANYONE|OPERATOR),"), LOGIN,
                ("server/commands", r"->activity = (?!NULL)(\w+);"),
                ("server/commands", r"\b(refuse_unknown)\(")],
    "packet": [REQUEST, LOGIN, PUT, NEARBY],
    "websocket": [REQUEST, LOGIN, PUT, NEARBY, ("server/net", r"\.\w+_callback = (\w+),")],
    "telnet": [LOGIN],
    "import": [("common/import", r"^(?:static )?bool (\w+)\(")],
}

# Each condition or `case` that a pattern fits must have been true. Each kind of handler has its own
# pattern, so that none can stop fitting unnoticed.
COMPARED = r"(==|case) "
REQUEST_WORDS = [("server/net/crossfire", r'^strcmp\(\w+, "[\w-]+"\) == 0$'),
                 ("server/net/crossfire", r'^\w+\(\w+, "[\w-]+"\)$')]
CONDITIONS = {
    "command": [("server/commands", COMPARED + "ASK_"), ("server/commands", "old_password_is_in")],
    "packet": REQUEST_WORDS,
    "websocket": REQUEST_WORDS + [("server/net", pattern) for pattern in (
        COMPARED + r"WSLAY_\w+_FRAME", r"->fin\b", "get_close_received")],
    "telnet": [("server/net", COMPARED + "TELNET_"), ("server/net", COMPARED + "KEY_")],
    "import": [("common/import", COMPARED + "SAVED_"), ("common/import", COMPARED + "IMPORTED_")],
}


def insist(found, place, pattern):
    if not found:
        sys.exit(f"nothing in {place} fits {pattern}; bring {__file__} up to date")
    return found


def search(place, pattern):
    """Returns the groups of each match in a file, or in the files under a folder."""
    files = [path for path in [Path(place), *sorted(Path(place).rglob("*"))] if path.is_file()
             and path.suffix in ("", ".c", ".def") and not path.name.startswith(".")]
    return insist([match.groups() for path in files
                   for match in re.finditer(pattern, path.read_text(), re.MULTILINE)],
                  place, pattern)


def print_words(target):
    words = {word for source in WORDS[target] for row in search(*source) for word in row if word}
    for word in sorted(words):
        print(f'"{word}"')

        # One insertion can then add a whole command, or an argument.
        print(f'"\\x0a{word} "\n" {word}\\x0a"')


def measure(program):
    """Runs the seeds, and returns llvm-cov's record of each function, with its file."""
    with tempfile.TemporaryDirectory() as folder:
        raw, profile = f"{folder}/raw", f"{folder}/profile"
        seeds = sorted(Path("test/fuzz/seeds", program.name).iterdir())
        run = subprocess.run([program, *seeds], env={**os.environ, "LLVM_PROFILE_FILE": raw},
                             stderr=subprocess.PIPE)
        if run.returncode != 0:
            sys.exit(run.stderr.decode(errors="replace"))
        subprocess.run(["llvm-profdata", "merge", raw, "-o", profile], check=True)
        export = subprocess.check_output(
            ["llvm-cov", "export", "-skip-expansions", "-instr-profile", profile, program])
    return [(os.path.relpath(os.path.realpath(function["filenames"][0])), function)
            for function in json.loads(export)["data"][0]["functions"]]


def conditions(functions, place):
    """Yields where each condition is, its text, and how often it was true."""
    for file, function in functions:
        if not file.startswith(place):
            continue
        lines = Path(file).read_text().splitlines()
        for line, column, end_line, end_column, true, _, macro, *_ in function["branches"]:
            if not macro:
                end = end_column - 1 if end_line == line else None
                yield f"{file}:{line}:{column}", lines[line - 1][column - 1:end], true


def check_reach(program):
    functions = measure(program)
    counts = {}
    for place, pattern in FUNCTIONS[program.name]:
        for (name,) in search(place, pattern):
            counts[name] = min((function["count"] for file, function in functions
                                if file.startswith(place)
                                and function["name"].split(":")[-1] == name), default=0)
    for place, pattern in CONDITIONS[program.name]:
        counts.update(insist({f"{where}: {text}": count
                              for where, text, count in conditions(functions, place)
                              if re.search(pattern, text)}, place, pattern))
    missed = [handler for handler, count in counts.items() if count == 0]
    for handler in missed:
        print(f"no seed in test/fuzz/seeds/{program.name} reaches {handler}")
    print(f"the seeds reach {len(counts) - len(missed)} of {len(counts)} handlers")
    sys.exit(bool(missed))


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in ("words", "reach"):
        sys.exit(__doc__)
    if sys.argv[1] == "words":
        print_words(sys.argv[2])
    else:
        check_reach(Path(sys.argv[2]))
