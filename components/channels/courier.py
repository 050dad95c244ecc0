"""Working through the inbox: each sender's jobs in order, and different senders side by side."""

import asyncio
import logging
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from convline.components.channels.admission import admit
from convline.components.channels.inbox import Inbox
from convline.components.channels.pacing import Pacer
from convline.components.channels.platform import Platform, PlatformError
from convline.components.channels.records import Address, Incoming, Job, Post
from convline.components.channels.retries import retried

logger = logging.getLogger(__name__)

T = TypeVar("T")

_SWEEP_SECONDS = 2
_GRACE_SECONDS = 10


class Courier:
    """Progress is saved after every step, so that any process can take up a job where another left it."""

    def __init__(
        self, inbox: Inbox, platform: Platform, answer: Callable[[Job], Awaitable[tuple[Post, ...]]]
    ) -> None:
        self._inbox, self._platform, self._answer = inbox, platform, answer
        self._thread = ThreadPoolExecutor(1, "convline-inbox")  # just one, which keeps the order of arrival
        self._pacer = Pacer()
        self._workers: dict[str, asyncio.Task[None]] = {}
        self._stopping = threading.Event()
        loop = asyncio.get_running_loop()
        threading.Thread(target=self._sweep, args=(loop,), name="convline-sweep", daemon=True).start()

    async def accept(self, message: Incoming) -> None:
        """Once this returns, the message is safe and may be acknowledged."""
        await self._stored(admit, self._inbox, message)
        self._wake(message.address.sender)

    async def add(self, job: Job) -> None:
        await self._stored(self._inbox.add, job)
        self._wake(job.address.sender)

    async def stop(self) -> None:
        """Jobs under way get a moment to finish. The rest stay in the inbox."""
        self._stopping.set()
        workers = dict(self._workers)
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.gather(*workers.values(), return_exceptions=True), _GRACE_SECONDS)
        for sender in workers:
            await self._stored(self._inbox.release, sender)

    def _sweep(self, loop: asyncio.AbstractEventLoop) -> None:
        """Renews our leases, and takes over the senders whose process has died.

        It has its own thread: Rasa runs NLU on the loop, so a burst of turns can hold that past a lease.
        """
        while not (self._stopping.is_set() or loop.is_closed()):
            try:
                for sender in self._thread.submit(self._inbox.senders).result():
                    if self._thread.submit(self._claim, sender).result():
                        loop.call_soon_threadsafe(self._wake, sender)
            except Exception as error:
                logger.warning("Cannot read the inbox: %s", error)
            self._stopping.wait(_SWEEP_SECONDS)

    def _claim(self, sender: str) -> Job | None:
        """On the inbox's thread, so that it cannot take back a lease that `stop` has given up."""
        return None if self._stopping.is_set() else self._inbox.claim(sender)

    def _wake(self, sender: str) -> None:
        if sender not in self._workers and not self._stopping.is_set():
            self._workers[sender] = asyncio.create_task(self._serve(sender))

    async def _serve(self, sender: str) -> None:
        try:
            while job := await self._stored(self._claim, sender):
                await self._finish(job)
        except Exception:
            logger.exception("Work for %s was interrupted, and will be taken up again.", sender)
        finally:
            del self._workers[sender]

    async def _finish(self, job: Job) -> None:
        while not job.done:
            if job.text:
                job = replace(job, text="", posts=await self._answer(job))
            else:
                await self._deliver(job.address, job.posts[0])
                job = replace(job, posts=job.posts[1:])
            if not await self._save(job):
                return

    async def _deliver(self, address: Address, post: Post) -> None:
        for button in post.buttons:
            await self._stored(self._inbox.offer, address.chat, button.key, button.payload)
        try:
            async with self._pacer.turn(address.chat, self._platform.interval(address)):
                await retried(partial(self._platform.send, address, post))
        except Exception as error:  # keeping the post would block this sender for ever
            unforeseen = not isinstance(error, PlatformError)
            logger.error("Dropped a reply to %s: %s", address.conversation, error, exc_info=unforeseen)

    async def _save(self, job: Job) -> bool:
        """Waits for a store that is down, as giving up would repeat the step that has just been done."""
        while True:
            try:
                return await self._stored(self._inbox.save, job)
            except Exception as error:
                logger.warning("Cannot write to the inbox: %s", error)
                await asyncio.sleep(_SWEEP_SECONDS)

    async def _stored(self, operation: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, operation, *arguments)
