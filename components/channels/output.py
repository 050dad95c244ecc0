"""The output channel that Rasa speaks to."""

from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rasa.core.channels.channel import OutputChannel

BotMessage = dict[str, Any]


class QueuedOutput(OutputChannel):
    """Gathers the replies of a turn. What comes at other times, such as a reminder, goes to `announce`."""

    def __init__(self, name: str, announce: Callable[[str, BotMessage], Awaitable[None]]) -> None:
        self._name, self._announce = name, announce
        self._gathered: list[BotMessage] | None = None

    def name(self) -> str:
        return self._name

    @contextmanager
    def gathering(self) -> Iterator[list[BotMessage]]:
        self._gathered = []
        try:
            yield self._gathered
        finally:
            self._gathered = None

    async def send_response(self, recipient_id: str, message: BotMessage) -> None:
        if self._gathered is None:
            await self._announce(recipient_id, message)
        else:
            self._gathered.append(message)

    async def send_text_message(self, recipient_id: str, text: str, **kwargs: Any) -> None:
        await self.send_response(recipient_id, {"text": text})
