"""The Slack channel."""

import json
import logging
from collections.abc import Mapping
from typing import Any

from sanic import response
from sanic.request import Request
from slack_sdk.signature import SignatureVerifier

from convline.components.channels.channel import QueuedChannel
from convline.components.channels.records import Incoming
from convline.components.channels.settings import URL, Setting
from convline.components.channels.slack.api import Slack
from convline.components.channels.slack.events import read_event
from convline.components.channels.slack.socket_mode import listen_on_socket
from convline.errors import InputError

logger = logging.getLogger(__name__)

_SETTINGS = {
    "bot_token": Setting("SLACK_BOT_TOKEN", r"xoxb-[\w-]+", "the bot token (xoxb-...)", required=True),
    "app_token": Setting("SLACK_APP_TOKEN", r"xapp-[\w-]+", "an app-level token (xapp-...)"),
    "signing_secret": Setting("SLACK_SIGNING_SECRET", r"\S+", "the app's signing secret"),
    "api_url": Setting("SLACK_API_URL", URL, "an address such as https://slack.com/api"),
}


class SlackChannel(QueuedChannel):
    """An app-level token turns on Socket Mode, and a signing secret the Events API."""

    settings = _SETTINGS
    platform: Slack

    def __init__(
        self,
        bot_token: str,
        app_token: str = "",
        signing_secret: str = "",
        api_url: str = "https://slack.com/api",
    ) -> None:
        if not (app_token or signing_secret):
            raise InputError(
                "set SLACK_APP_TOKEN for Socket Mode, or SLACK_SIGNING_SECRET for the Events API"
            )
        self.platform = Slack(bot_token, app_token, api_url)
        self._verifier = SignatureVerifier(signing_secret) if signing_secret else None

    @classmethod
    def name(cls) -> str:
        return "slack"

    def read(self, event: Mapping[str, Any]) -> Incoming | None:
        return read_event(event, self.platform.bot_id)

    async def listen(self) -> None:
        logger.info("Answering as %s on Slack.", self.platform.bot_id)
        if self.platform.app_token:
            await listen_on_socket(self.platform, self.receive)

    async def webhook(self, request: Request) -> response.HTTPResponse:
        """Serves as the request URL for both events, which come as JSON, and button presses, as a form."""
        if not (self._verifier and self._verifier.is_valid_request(request.body, request.headers)):
            return response.empty(401)
        form = request.form.get("payload")
        payload = json.loads(form) if form else request.json
        if payload.get("type") == "url_verification":
            return response.json({"challenge": payload["challenge"]})
        await self.receive(payload)
        return response.empty(200)
