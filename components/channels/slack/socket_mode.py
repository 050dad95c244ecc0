"""Receiving Slack's events over a WebSocket, which needs no public address."""

import asyncio
import logging
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from slack_sdk.socket_mode.aiohttp import SocketModeClient
from slack_sdk.socket_mode.async_client import AsyncBaseSocketModeClient
from slack_sdk.socket_mode.request import SocketModeRequest
from slack_sdk.socket_mode.response import SocketModeResponse

from convline.components.channels.slack.api import Slack


async def listen_on_socket(slack: Slack, receive: Callable[[Mapping[str, Any]], Awaitable[None]]) -> None:
    """Until cancelled. An envelope is acknowledged once `receive` has returned."""

    async def open_envelope(socket: AsyncBaseSocketModeClient, envelope: SocketModeRequest) -> None:
        await receive(envelope.payload)
        await socket.send_socket_mode_response(SocketModeResponse(envelope.envelope_id))

    socket = SocketModeClient(slack.app_token, web_client=slack.client(slack.app_token))
    socket.logger.addFilter(_hide_ticket)
    socket.socket_mode_request_listeners.append(open_envelope)
    try:
        await asyncio.gather(socket.connect(), _drop_spent_urls(socket))
    finally:
        await socket.close()


async def _drop_spent_urls(socket: SocketModeClient) -> None:
    """The client reconnects by itself, but after a failed handshake it would retry one URL for ever."""
    while True:
        await asyncio.sleep(1)
        if not await socket.is_connected():
            socket.wss_uri = None


def _hide_ticket(record: logging.LogRecord) -> bool:
    """A failed handshake is logged with its URL, in the message and again in the traceback."""
    record.msg, record.args = re.sub(r"ticket=[\w-]+", "ticket=…", record.getMessage()), None
    record.exc_info = None
    return True
