"""Waiting for a condition instead of sleeping."""

import time

PATIENCE_SECONDS = 20


def wait_until(condition, what="a condition", timeout=PATIENCE_SECONDS):
    """Returns the first true result of `condition`. `what` is text, or a function that gives it."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what() if callable(what) else what}")
        time.sleep(0.02)
    return result
