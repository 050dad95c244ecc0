"""Slack's Web API."""

import asyncio
import logging
from typing import Any

from aiohttp import ClientError
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from convline.components.channels.platform import (
    Platform,
    PlatformError,
    RateLimited,
    ServerError,
    Unreachable,
)
from convline.components.channels.records import Address, Post
from convline.components.channels.slack.blocks import message_of, split_text

_SERVER_ERRORS = ("fatal_error", "internal_error", "request_timeout", "service_unavailable")


class Slack(Platform):
    def __init__(self, bot_token: str, app_token: str, api_url: str) -> None:
        self._bot_token, self.app_token, self._url = bot_token, app_token, f"{api_url.rstrip('/')}/"
        logging.getLogger("slack_sdk").setLevel(logging.INFO)  # its debug lines hold tickets and tokens

    def client(self, token: str) -> AsyncWebClient:
        return AsyncWebClient(token, self._url, session=self.session, retry_handlers=[])

    async def call(self, method: str, token: str, **arguments: Any) -> AsyncSlackResponse:
        failed = f"Slack's {method} failed"
        try:
            return await self.client(token).api_call(method, json=arguments or None)
        except SlackApiError as error:
            raise _translated(error.response, failed) from None
        except (ClientError, asyncio.TimeoutError) as error:
            raise Unreachable(f"{failed}: {str(error) or 'no answer'}") from None

    async def sign_in(self) -> None:
        variable = "SLACK_BOT_TOKEN"
        try:
            self.bot_id = (await self.call("auth.test", self._bot_token))["user_id"]
            if self.app_token:
                variable = "SLACK_APP_TOKEN"
                await self.call("apps.connections.open", self.app_token)
        except PlatformError as error:
            raise PlatformError(f"{error}; check {variable} and the connection") from None

    def split(self, text: str) -> list[str]:
        return split_text(text)

    def interval(self, address: Address) -> float:
        return 1

    async def send(self, address: Address, post: Post) -> None:
        thread = {"thread_ts": address.thread} if address.thread else {}
        arguments = {**message_of(post), "channel": address.chat, **thread}
        await self.call("chat.postMessage", self._bot_token, **arguments)

    async def keep_typing(self, address: Address) -> None:
        """The Web API has no typing sign for an ordinary bot."""


def _translated(response: Any, failed: str) -> PlatformError:
    if not isinstance(response, AsyncSlackResponse):
        return ServerError(f"{failed}: the answer is not JSON")
    code = response.data.get("error") if isinstance(response.data, dict) else None
    message = f"{failed}: {code or f'status {response.status_code}'}"
    if response.status_code == 429:
        return RateLimited(message, float(response.headers.get("Retry-After", 1)))
    return (
        ServerError(message)
        if response.status_code >= 500 or code in _SERVER_ERRORS
        else PlatformError(message)
    )
