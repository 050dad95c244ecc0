"""Waiting for something to happen. The limit only ends a test that has failed, so it is generous."""

import time


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"still waiting for {condition.__qualname__}"
        time.sleep(0.05)
    return result
