"""Reading Telegram's updates."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from convline.components.channels.lines import GREETING
from convline.components.channels.records import Address, Incoming

KINDS = ["message", "callback_query"]  # so edits, channel posts and changes of membership get no answer

_START = re.compile(r"/start(\s.*)?", re.DOTALL)
_MEDIA = {*"animation audio contact dice document location photo poll sticker video video_note voice".split()}


def read_update(update: Mapping[str, Any], bot_id: str, username: str) -> Incoming | None:
    update_id = str(update["update_id"])
    if press := update.get("callback_query"):
        person = press["from"]
        address = _address(press["message"], person)
        return Incoming(update_id, address, pressed=press["data"], language=_language(person))
    if not (message := update.get("message")):
        return None

    person = message.get("sender_chat") or message["from"]  # an anonymous admin writes as the group
    address = _address(message, person)
    text, mentions = _mention(username).subn(
        r"\g<command>", message.get("text") or message.get("caption", "")
    )
    text = text.strip()
    if address.user:
        answered = message.get("reply_to_message", {}).get("from", {}).get("id")
        if not mentions and str(answered) != bot_id:
            return None
        address = replace(address, quoted=str(message["message_id"]))
    if person.get("is_bot") or not (text or mentions or _MEDIA & message.keys()):
        return None

    if _START.fullmatch(text) or (not text and "text" in message):
        text = GREETING
    elif not text and "media_group_id" in message:  # an album is many messages, and needs one answer
        update_id = f"album:{message['media_group_id']}"
    return Incoming(update_id, address, text, language=_language(person))


def _mention(username: str) -> re.Pattern[str]:
    """`@name`, or `/command@name`, but not the middle of an email address."""
    return re.compile(
        rf"(?:(?P<command>^/\w+)@{username}\b|\B@{username}\b[,:]? ?)", re.ASCII | re.IGNORECASE
    )


def _address(message: Mapping[str, Any], person: Mapping[str, Any]) -> Address:
    chat = message["chat"]
    user = "" if chat["type"] == "private" else str(person["id"])
    topic = str(message["message_thread_id"]) if message.get("is_topic_message") else ""
    return Address(str(chat["id"]), user, topic)


def _language(person: Mapping[str, Any]) -> str:
    return person.get("language_code", "en")
