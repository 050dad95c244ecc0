"""Telegram's Bot API."""

import asyncio
import json
import logging
import re
from contextlib import suppress
from typing import Any

from aiogram.bot.api import TelegramAPIServer, make_request
from aiogram.utils import exceptions
from aiohttp import ClientError

from convline.components.channels.pacing import Pacer
from convline.components.channels.platform import (
    Platform,
    PlatformError,
    RateLimited,
    ServerError,
    Unreachable,
)
from convline.components.channels.records import Address, Post
from convline.components.channels.splitting import split

_TEXT_UNITS = 4096
_MESSAGES_A_SECOND = 30
_TYPING_SECONDS = 4  # the sign fades after five
_REFUSALS = (
    exceptions.BadRequest,
    exceptions.ConflictError,
    exceptions.MigrateToChat,
    exceptions.NotFound,
    exceptions.Unauthorized,
)


class Telegram(Platform):
    """On aiogram's transport. Its typed methods stop at Bot API 5.3, before webhook secrets and topics."""

    username: str

    def __init__(self, token: str, api_url: str) -> None:
        self._token, self._server = token, TelegramAPIServer.from_base(api_url)
        self._pacer = Pacer()
        logging.getLogger("aiogram").setLevel(logging.INFO)  # its debug lines hold the webhook's secret

    async def call(self, method: str, **arguments: Any) -> Any:
        """Arguments that are None or empty strings are left out."""
        form = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in arguments.items()
            if value not in (None, "")
        }
        try:
            return await make_request(self.session, self._server, self._token, method, form)
        except (exceptions.TelegramAPIError, asyncio.TimeoutError) as error:
            # The error may quote the address, which holds the token, and aiogram may have lower-cased it.
            secret = re.compile(re.escape(self._token.partition(":")[2]), re.IGNORECASE)
            reason = secret.sub("…", str(error)) or "no answer"
            raise _translated(error, f"Telegram's {method} failed: {reason}") from None

    async def sign_in(self) -> None:
        try:
            me = await self.call("getMe")
        except PlatformError as error:
            raise PlatformError(f"{error}; check TELEGRAM_TOKEN and the connection") from None
        self.bot_id, self.username = str(me["id"]), me["username"]

    def split(self, text: str) -> list[str]:
        return split(text, _TEXT_UNITS, lambda piece: len(piece.encode("utf-16-le", "surrogatepass")) // 2)

    def interval(self, address: Address) -> float:
        return 3 if address.chat.startswith("-") else 1  # a group, whose id is negative, takes 20 a minute

    async def send(self, address: Address, post: Post) -> None:
        keyboard = [[{"text": button.title, "callback_data": button.key}] for button in post.buttons]
        arguments = {
            "text": post.text,  # with no parse_mode, it arrives as written
            "photo": post.image,
            "reply_markup": {"inline_keyboard": keyboard} if keyboard else None,
            **post.custom,
            **_destination(address),
        }
        if address.quoted:
            quote = {"message_id": int(address.quoted), "allow_sending_without_reply": True}
            arguments["reply_parameters"] = quote
        async with self._pacer.turn("all chats", 1 / _MESSAGES_A_SECOND):
            pass  # only the starts are spaced, so a slow call holds up no other
        await self.call("sendPhoto" if arguments["photo"] else "sendMessage", **arguments)

    async def keep_typing(self, address: Address) -> None:
        with suppress(PlatformError):
            while True:
                await self.call("sendChatAction", action="typing", **_destination(address))
                await asyncio.sleep(_TYPING_SECONDS)


def _destination(address: Address) -> dict[str, str]:
    return {"chat_id": address.chat, "message_thread_id": address.thread}


def _translated(error: Exception, message: str) -> PlatformError:
    if isinstance(error, exceptions.RetryAfter):
        return RateLimited(message, error.timeout)
    if isinstance(error, asyncio.TimeoutError) or isinstance(error.__context__, ClientError):
        return Unreachable(message)
    return PlatformError(message) if isinstance(error, _REFUSALS) else ServerError(message)
