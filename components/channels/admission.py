"""Deciding what is to be done about a message that has just arrived."""

import logging
import time

from convline.components.channels.inbox import Inbox
from convline.components.channels.lines import line
from convline.components.channels.records import Incoming, Job, Post
from convline.components.channels.typed import harmless

logger = logging.getLogger(__name__)

MAX_BACKLOG = 30


def admit(inbox: Inbox, message: Incoming) -> None:
    address = message.address

    def notice(name: str, job_id: str = message.id) -> Job:
        return Job(job_id, address, posts=(Post(line(name, message.language)),))

    # Only a payload that the bot itself offered in this chat reaches Rasa with its slash.
    text = inbox.offered(address.chat, message.pressed) if message.pressed else harmless(message.text)
    if inbox.backlog(address.sender) >= MAX_BACKLOG:
        logger.debug("Skipping a message from %s, who has too many waiting.", address.conversation)
        inbox.add(notice("flood", f"flood:{address.sender}:{time.time() // 60:.0f}"))  # one id a minute
    elif text:
        inbox.add(Job(message.id, address, text, language=message.language))
    else:
        inbox.add(notice("expired" if message.pressed else "no_text"))
