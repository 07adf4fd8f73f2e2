"""Waiting for things to happen. No test sleeps for a fixed time and hopes."""

import time

# In seconds. A passing test never waits this long, so it can suit the slowest machine.
PATIENCE = 60


def eventually(condition, what, interval=0.01):
    """Polls `condition` until it returns something true, and returns that."""
    deadline = time.monotonic() + PATIENCE
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        time.sleep(interval)
    return result
