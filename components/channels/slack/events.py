"""Reading Slack's events, which are the same in Socket Mode and over HTTP."""

from collections.abc import Mapping
from typing import Any

from convline.components.channels.lines import GREETING
from convline.components.channels.records import Address, Incoming
from convline.components.channels.slack.markup import plain_text

_WRITTEN_BY_PEOPLE = (None, "file_share", "me_message", "thread_broadcast")  # the subtypes of a message


def read_event(payload: Mapping[str, Any], bot_id: str) -> Incoming | None:
    if payload["type"] == "block_actions":
        return _read_press(payload)
    if payload["type"] != "event_callback":
        return None

    event = payload["event"]
    if event["type"] not in ("message", "app_mention") or event.get("subtype") not in _WRITTEN_BY_PEOPLE:
        return None
    if event.get("bot_id") or event["user"] == bot_id or "edited" in event:
        return None
    address = _address(event["channel"], event["user"], event)
    # One message can raise both kinds of event, so each kind of chat heeds one of them.
    if event["type"] != ("app_mention" if address.user else "message"):
        return None
    text = plain_text(event.get("text", ""), bot_id)
    return Incoming(payload["event_id"], address, text if text or event.get("files") else GREETING)


def _read_press(payload: Mapping[str, Any]) -> Incoming | None:
    action, user = payload["actions"][0], payload["user"]["id"]
    if "value" not in action:  # a link or a menu in a custom payload
        return None
    address = _address(payload["channel"]["id"], user, payload["message"])
    return Incoming(f"{user}:{action['action_ts']}", address, pressed=action["value"])


def _address(channel: str, user: str, message: Mapping[str, Any]) -> Address:
    """Outside direct chats the bot answers in a thread, and starts one if need be."""
    if channel.startswith("D") or message.get("channel_type") == "im":
        return Address(channel, thread=message.get("thread_ts", ""))
    return Address(channel, user, message.get("thread_ts") or message["ts"])
