"""What the Telegram and Slack channels have in common as Rasa channels."""

import asyncio
import logging
import uuid
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, ClassVar

from rasa.core.channels.channel import InputChannel, UserMessage
from rasa.core.lock_store import LockStore, RedisLockStore
from sanic import Blueprint, Sanic
from sanic.request import Request
from sanic.response import HTTPResponse

from convline.components.bridge import reported_by
from convline.components.channels.courier import Courier
from convline.components.channels.inbox import Inbox
from convline.components.channels.inbox.redis import RedisInbox
from convline.components.channels.inbox.sqlite import SqliteInbox
from convline.components.channels.lines import line
from convline.components.channels.output import BotMessage, QueuedOutput
from convline.components.channels.platform import Platform
from convline.components.channels.posts import posts_of
from convline.components.channels.records import Address, Incoming, Job, Post
from convline.components.channels.settings import Setting, read_settings

logger = logging.getLogger(__name__)


class QueuedChannel(InputChannel, ABC):
    """A subclass gets events from its platform, and acknowledges each once `receive` has returned."""

    settings: ClassVar[Mapping[str, Setting]]  # the arguments of the subclass's constructor
    platform: Platform

    @classmethod
    def from_credentials(cls, credentials: dict[str, Any] | None) -> "QueuedChannel":
        """Signs in at once, so that a wrong token is reported before any model is loaded."""
        with reported_by(cls.__name__), ThreadPoolExecutor(1) as thread:  # leaves this thread's loop alone
            channel = cls(**read_settings(cls.settings, credentials))
            thread.submit(asyncio.run, channel._sign_in()).result()
            return channel

    @abstractmethod
    def read(self, event: Mapping[str, Any]) -> Incoming | None:
        """None for an event that needs no answer."""

    @abstractmethod
    async def listen(self) -> None:
        """Get the platform to deliver events. It is cancelled when the server stops."""

    @abstractmethod
    async def webhook(self, request: Request) -> HTTPResponse: ...

    async def receive(self, event: Mapping[str, Any]) -> None:
        """Raises only if the inbox does, which is when the platform should deliver the event again."""
        try:
            message = self.read(event)
        except (AttributeError, LookupError, TypeError) as error:
            logger.warning("Ignoring a %s event of an unknown shape (%r).", self.name(), error)
            return
        if message:
            await self._courier.accept(message)

    def get_output_channel(self) -> QueuedOutput:
        return QueuedOutput(self.name(), self._announce)

    def blueprint(self, on_new_message: Callable[[UserMessage], Awaitable[Any]]) -> Blueprint:
        self._on_new_message = on_new_message
        blueprint = Blueprint(f"convline_{self.name()}")
        running = AsyncExitStack()

        @blueprint.post("/webhook")
        async def webhook(request: Request) -> HTTPResponse:
            return await self.webhook(request)

        @blueprint.listener("after_server_start")
        async def start(app: Sanic, _: asyncio.AbstractEventLoop) -> None:
            self._app = app
            await running.enter_async_context(self.platform.connected())
            self._courier = Courier(self._open_inbox(app.ctx.agent.lock_store), self.platform, self._answer)
            running.push_async_callback(self._courier.stop)
            running.callback(asyncio.create_task(self.listen()).cancel)

        @blueprint.listener("before_server_stop")
        async def stop(app: Sanic, _: asyncio.AbstractEventLoop) -> None:
            await running.aclose()

        return blueprint

    async def _sign_in(self) -> None:
        async with self.platform.connected():
            await self.platform.sign_in()

    def _open_inbox(self, locks: LockStore) -> Inbox:
        """Replicas of a bot already share a Redis for their locks, so the inbox needs no setting."""
        name = f"{self.name()}-{self.platform.bot_id}"
        return (
            RedisInbox(locks.red, name)
            if isinstance(locks, RedisLockStore)
            else SqliteInbox(Path(f"{name}.db"))
        )

    async def _answer(self, job: Job) -> tuple[Post, ...]:
        """One turn of Rasa. A bot may choose silence, but a failure or a blank reply gets an apology."""
        while not self._app.ctx.agent.is_ready():  # without a model, Rasa would discard the message
            await asyncio.sleep(1)
        apology = (Post(line("failed", job.language)),)
        output = self.get_output_channel()
        message = UserMessage(
            job.text, output, job.address.conversation, input_channel=self.name(), message_id=job.id
        )
        typing = asyncio.create_task(self.platform.keep_typing(job.address))
        try:
            with output.gathering() as replies:
                await self._on_new_message(message)
            posts = tuple(post for reply in replies for post in posts_of(reply, self.platform.split))
        except Exception:
            logger.exception("Rasa could not answer %s.", job.address.conversation)
            return apology
        finally:
            typing.cancel()
        return apology if replies and not posts else posts

    async def _announce(self, conversation: str, message: BotMessage) -> None:
        if posts := tuple(posts_of(message, self.platform.split)):
            await self._courier.add(Job(uuid.uuid4().hex, Address.of(conversation), posts=posts))
