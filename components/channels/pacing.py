"""Taking turns."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from weakref import WeakValueDictionary


class Pacer:
    """Lets the users of each key through one at a time, in the order they came. Idle keys cost nothing."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def turn(self, key: str, pause: float = 0) -> AsyncIterator[None]:
        """The next turn starts `pause` seconds after this one ends."""
        lock = self._locks.setdefault(key, asyncio.Lock())
        await lock.acquire()
        try:
            yield
        finally:
            asyncio.get_running_loop().call_later(pause, lock.release)
