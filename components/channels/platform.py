"""What the common code needs from a platform's API."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import ClientSession, ClientTimeout

from convline.components.channels.records import Address, Post
from convline.errors import ConvlineError

TIMEOUT_SECONDS = 40


class PlatformError(ConvlineError):
    """A call failed. Unless a subclass says otherwise, it was refused and would be again."""


class Unreachable(PlatformError):
    """No answer came."""


class ServerError(PlatformError):
    """The platform answered that the fault is its own."""


class RateLimited(PlatformError):
    def __init__(self, message: str, seconds: float) -> None:
        super().__init__(message)
        self.seconds = seconds


class Platform(ABC):
    """Calls are made once, and fail with a `PlatformError` whose message holds no token."""

    bot_id: str
    session: ClientSession

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        async with ClientSession(timeout=ClientTimeout(TIMEOUT_SECONDS), trust_env=True) as self.session:
            yield

    @abstractmethod
    async def sign_in(self) -> None:
        """Check the tokens, and learn `bot_id`."""

    @abstractmethod
    def split(self, text: str) -> list[str]:
        """Pieces that fit in one message each."""

    @abstractmethod
    def interval(self, address: Address) -> float:
        """The seconds to leave between two messages in this chat."""

    @abstractmethod
    async def send(self, address: Address, post: Post) -> None: ...

    @abstractmethod
    async def keep_typing(self, address: Address) -> None:
        """Show that a reply is being written, until cancelled."""
