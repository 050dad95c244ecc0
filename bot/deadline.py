"""When work on a reply must stop."""

import time


class Deadline:
    def __init__(self, seconds: float = float("inf")) -> None:
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        return self._end - time.monotonic()

    def cancel(self) -> None:
        """Nobody is waiting any more. Safe to call from another thread."""
        self._end = float("-inf")

    def check(self) -> None:
        if self.remaining <= 0:
            raise TimeoutError
