"""The Telegram channel."""

import asyncio
import hmac
import logging
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from sanic import response
from sanic.request import Request

from convline.components.channels.channel import QueuedChannel
from convline.components.channels.platform import TIMEOUT_SECONDS, PlatformError
from convline.components.channels.records import Incoming
from convline.components.channels.retries import retried
from convline.components.channels.settings import URL, Setting
from convline.components.channels.telegram.api import Telegram
from convline.components.channels.telegram.updates import KINDS, read_update
from convline.errors import InputError

logger = logging.getLogger(__name__)

_POLL_SECONDS = TIMEOUT_SECONDS - 15
_PAUSE_SECONDS = 5
_SETTINGS = {
    "token": Setting("TELEGRAM_TOKEN", r"\d+:[\w-]+", "the token that @BotFather gave you", required=True),
    "webhook_url": Setting("TELEGRAM_WEBHOOK_URL", URL, "the public address of /webhooks/telegram/webhook"),
    "webhook_secret": Setting(
        "TELEGRAM_WEBHOOK_SECRET", r"[\w-]{1,256}", "up to 256 letters, digits, _ or -"
    ),
    "api_url": Setting("TELEGRAM_API_URL", URL, "an address such as https://api.telegram.org"),
}


class TelegramChannel(QueuedChannel):
    """Long-polls, unless it is given a webhook's address and secret."""

    settings = _SETTINGS
    platform: Telegram

    def __init__(
        self,
        token: str,
        webhook_url: str = "",
        webhook_secret: str = "",
        api_url: str = "https://api.telegram.org",
    ) -> None:
        if bool(webhook_url) != bool(webhook_secret):
            raise InputError("a webhook needs both TELEGRAM_WEBHOOK_URL and TELEGRAM_WEBHOOK_SECRET")
        self.platform = Telegram(token, api_url)
        self._webhook_url, self._secret = webhook_url, webhook_secret
        self._confirmations: set[asyncio.Task[None]] = set()

    @classmethod
    def name(cls) -> str:
        return "telegram"

    def read(self, event: Mapping[str, Any]) -> Incoming | None:
        if press := event.get("callback_query"):
            task = asyncio.create_task(self._confirm(press["id"]))
            self._confirmations.add(task)
            task.add_done_callback(self._confirmations.discard)
        return read_update(event, self.platform.bot_id, self.platform.username)

    async def listen(self) -> None:
        await _until_done(self._set_webhook)
        logger.info("Answering as @%s on Telegram.", self.platform.username)
        if not self._webhook_url:
            await _until_done(self._poll)

    async def webhook(self, request: Request) -> response.HTTPResponse:
        given = request.headers.get("X-Telegram-Bot-Api-Secret-Token", "")
        if not (self._secret and given.isascii() and hmac.compare_digest(given, self._secret)):
            return response.empty(401)
        await self.receive(request.json)
        return response.empty(200)

    async def _set_webhook(self) -> None:
        if self._webhook_url:
            await self._call(
                "setWebhook", url=self._webhook_url, secret_token=self._secret, allowed_updates=KINDS
            )
        else:
            await self._call("deleteWebhook")  # Telegram refuses polling while one is set

    async def _poll(self) -> None:
        offset = None
        while True:
            updates = await self._call(
                "getUpdates", offset=offset, timeout=_POLL_SECONDS, allowed_updates=KINDS
            )
            for update in updates:
                await self.receive(update)
                offset = update["update_id"] + 1  # acknowledges it, with the next call

    async def _call(self, method: str, **arguments: Any) -> Any:
        return await retried(partial(self.platform.call, method, **arguments))

    async def _confirm(self, press_id: str) -> None:
        """Stops the spinner on a pressed button. Telegram refuses if the press is old, which does no harm."""
        with suppress(PlatformError):
            await self.platform.call("answerCallbackQuery", callback_query_id=press_id)


async def _until_done(step: Callable[[], Awaitable[None]]) -> None:
    while True:
        try:
            return await step()
        except Exception as error:  # such as a second poller with this token, or an inbox that is down
            logger.error("Not receiving from Telegram: %s", error)
            await asyncio.sleep(_PAUSE_SECONDS)
