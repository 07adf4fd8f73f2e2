#!/usr/bin/env python3
"""Runs the end-to-end tests, several at a time, as they spend most of theirs waiting."""

import argparse
import collections
import fnmatch
import os
import sys
import time
import unittest
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from support import program

LOG_LINES_SHOWN = 15


def flatten(suite):
    for test in suite:
        yield from flatten(test) if isinstance(test, unittest.TestSuite) else [test]


def find_tests(patterns):
    tests = flatten(unittest.defaultTestLoader.discover(str(Path(__file__).parent)))
    return [test for test in tests
            if any(fnmatch.fnmatchcase(test.id(), f"*{pattern}*") for pattern in patterns or [""])]


def run_test(test):
    """Returns the verdict, and the text that reports it."""
    result = unittest.TestResult()
    started = time.monotonic()
    test.run(result)
    seconds = time.monotonic() - started

    verdict = "FAIL" if not result.wasSuccessful() else "skip" if result.skipped else "ok"
    lines = [f"{verdict:4} {seconds:5.1f}s {test.id()}"]
    lines += [f"  {reason}" for _, reason in result.skipped]
    lines += [f"{part}\n{trace}" for part, trace in result.errors + result.failures]
    if verdict == "FAIL":
        for server in getattr(test, "servers", []):
            lines += ["The server's log ends:", *server.log[-LOG_LINES_SHOWN:], ""]
    return verdict, "\n".join(lines)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("firebreak", help="the program to test")
    parser.add_argument("patterns", nargs="*", metavar="pattern",
                        help="run only the tests whose names contain one of these; * is a wildcard")
    parser.add_argument("-j", "--jobs", type=int, default=3 * len(os.sched_getaffinity(0)),
                        help="how many tests run at once (default: %(default)s)")
    parser.add_argument("-v", "--verbose", action="store_true", help="list those that pass too")
    arguments = parser.parse_intermixed_args()
    if not os.access(arguments.firebreak, os.X_OK):
        parser.error(f"{arguments.firebreak} is not a program")
    program.use(arguments.firebreak)
    tests = find_tests(arguments.patterns)
    if not tests:
        parser.error("no test has such a name")

    sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    verdicts = collections.Counter()
    pool = ThreadPoolExecutor(arguments.jobs)
    try:
        for future in as_completed([pool.submit(run_test, test) for test in tests]):
            verdict, report = future.result()
            verdicts[verdict] += 1
            if verdict != "ok" or arguments.verbose:
                print(report)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"{verdicts['ok']} passed, {verdicts['FAIL']} failed")
    return 1 if verdicts["FAIL"] else 0


if __name__ == "__main__":
    sys.exit(main())
