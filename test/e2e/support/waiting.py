"""Waiting for things to happen. No test sleeps for a fixed time and hopes."""

import time
from collections.abc import Callable
from typing import TypeVar

# In seconds. A passing test never waits this long, so it can suit the slowest machine.
PATIENCE = 60

_Result = TypeVar("_Result")


def eventually(condition: Callable[[], _Result], what: str, interval: float = 0.01,
               patience: float = PATIENCE) -> _Result:
    """Polls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + patience
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(interval)
    return result
