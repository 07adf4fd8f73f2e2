#!/usr/bin/env python3
"""Compares a shared library, built with -g, and its headers with a release's recorded interface.

There are two records: library.abi has the exported functions, and headers.abi has the types that
headers.c names. abidw's own ways to leave out private types will not do. One goes by a header's
name without its folder, and the other drops each parameter that points to such a type."""

import argparse
import os
import platform
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

ABIDW = ("abidw", "--no-corpus-path", "--no-comp-dir-path", "--no-architecture", "--no-elf-needed",
         "--no-parameter-names", "--drop-undefined-syms", "--type-id-style", "hash")
RECORDED_ON = "x86_64"

# It follows the last key, so it grows with each new one. No public struct is sized by it.
MAY_CHANGE = {"FB_KEY_COUNT"}


def remove(root, is_unwanted):
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if not is_unwanted(child)]


def hide_private_structs(root):
    """Leaves them as a host sees them: declared, and no more."""
    for struct in list(root.iter("class-decl")):
        is_public = Path(struct.get("filepath", "")).parent.name == "firebreak"
        if struct.get("name").startswith("fb_") and not is_public:
            struct[:] = []
            struct.attrib.pop("size-in-bits", None)
            struct.set("is-declaration-only", "yes")


def keep_only_what_symbols_reach(root):
    declarations = [each for unit in root.iter("abi-instr") for each in unit]
    defining = {}
    for each in declarations:
        for part in each.iter():
            defining.setdefault(part.get("id"), []).append(each)
    reached = set()
    waiting = [each for each in declarations if each.get("elf-symbol-id")]
    while waiting:
        each = waiting.pop()
        if each not in reached:
            reached.add(each)
            for part in each.iter():
                if type_id := part.get("type-id"):
                    waiting += defining[type_id]
    for unit in root.iter("abi-instr"):
        unit[:] = [each for each in unit if each in reached]
    remove(root, lambda each: each.tag == "abi-instr" and len(each) == 0)


def describe(binary):
    """The public part of what abidw finds, with no word of where it was built."""
    root = ElementTree.fromstring(subprocess.check_output([*ABIDW, binary]))
    described = {each.get("elf-symbol-id") for each in root.iter()}
    for symbol in root.iter("elf-symbol"):
        if symbol.get("name") not in described:
            sys.exit(f"{binary} has no debug information for {symbol.get('name')}; build with -g")
    hide_private_structs(root)
    keep_only_what_symbols_reach(root)
    remove(root, lambda each: each.tag == "enumerator" and each.get("name") in MAY_CHANGE)
    for each in root.iter():
        for name in ("filepath", "line", "column"):
            each.attrib.pop(name, None)
    for number, unit in enumerate(root.iter("abi-instr")):
        unit.set("path", str(number))
    return root


def write(root, file):
    # abidiff knows the format by its first words, and they must have single quotes.
    ElementTree.indent(root)
    file.write_text(ElementTree.tostring(root, encoding="unicode").replace('"', "'") + "\n")


def matches(record, root, scratch, *options):
    known = {each.get("name") for each in ElementTree.parse(record).iter("enumerator")}
    remove(root, lambda each: each.tag == "enumerator" and each.get("name") not in known)
    write(root, scratch / record.name)
    result = subprocess.run(
        ["abidiff", "--no-default-suppression", "--no-added-syms", *options, record,
         scratch / record.name], stdout=subprocess.PIPE, text=True)
    if result.returncode != 0:
        print(f"FAIL: the interface differs from {record}\n{result.stdout}", file=sys.stderr)
    return result.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("release", type=Path, help="the release's folder")
    parser.add_argument("library", help="libfirebreak.so")
    parser.add_argument("includedir", help="the folder that holds firebreak/*.h")
    parser.add_argument("--record", action="store_true", help="write a new release's records")
    arguments = parser.parse_args()
    if platform.machine() != RECORDED_ON:
        print(f"SKIP: the interface is recorded only for {RECORDED_ON}")
        return 0

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if subprocess.call([*shlex.split(os.environ.get("CC", "cc")), "-std=c17", "-g", "-shared",
                            "-fPIC", "-I", arguments.includedir, arguments.release / "headers.c",
                            "-o", scratch / "headers.so"]):
            sys.exit("FAIL: the headers have lost something that was released")
        library, headers = describe(arguments.library), describe(scratch / "headers.so")
        if arguments.record:
            write(library, arguments.release / "library.abi")
            write(headers, arguments.release / "headers.abi")
            return 0

        # abidiff takes a renamed field for harmless, but it stops a host from compiling.
        verdicts = [matches(arguments.release / "library.abi", library, scratch),
                    matches(arguments.release / "headers.abi", headers, scratch, "--harmless")]
        return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
