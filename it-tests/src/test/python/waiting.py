"""Polls for a condition that another process or thread makes true."""

import time


def wait_until(condition, expectation, timeout_seconds=60):
    """Fails unless `condition()` returns True within `timeout_seconds`."""
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"timed out waiting until {expectation}"
        time.sleep(0.1)
