"""Continuous batching for threads that each run a plain decoding loop."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Generic, TypeVar

T = TypeVar("T")


class Lockstep(Generic[T]):
    """Runs one step for all members together, as soon as each has asked for it.

    Members join and leave between any two steps. The last to ask does the work, so there is no worker
    thread, and a lone member pays nothing for the batching.
    """

    def __init__(self, run: Callable[[list[T]], None]) -> None:
        self._run = run
        self._lock = threading.Lock()
        self._members = 0
        self._waiting: list[tuple[T, Future[None]]] = []

    @contextmanager
    def member(self) -> Iterator[Callable[[T], None]]:
        """Yields the function that takes a step. Others wait for a member, so do nothing slow inside."""
        with self._lock:
            self._members += 1
        try:
            yield self._step
        finally:
            with self._lock:
                self._members -= 1
                batch = self._full_batch()
            self._serve(batch)

    def _step(self, item: T) -> None:
        result: Future[None] = Future()
        with self._lock:
            self._waiting.append((item, result))
            batch = self._full_batch()
        self._serve(batch)
        result.result()

    def _full_batch(self) -> list[tuple[T, Future[None]]]:
        if len(self._waiting) < self._members:
            return []
        batch, self._waiting = self._waiting, []
        return batch

    def _serve(self, batch: list[tuple[T, Future[None]]]) -> None:
        if not batch:
            return
        try:
            self._run([item for item, _ in batch])
        except BaseException as error:  # every waiting member must wake, whatever went wrong
            for _, result in batch:
                result.set_exception(error)
        else:
            for _, result in batch:
                result.set_result(None)
