"""What passes between a platform, the inbox and Rasa."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from convline.components.channels.buttons import Button


@dataclass(frozen=True)
class Address:
    """Where a conversation takes place. People in a group have one each, and so do not share slots."""

    chat: str
    user: str = ""  # empty in a direct chat
    thread: str = ""
    quoted: str = ""  # the message to show a reply under, where threads do not make that plain

    @classmethod
    def of(cls, conversation: str) -> "Address":
        return cls(*conversation.split(":", 2))

    @property
    def conversation(self) -> str:
        """Rasa's sender id."""
        return f"{self.chat}:{self.user}:{self.thread}".rstrip(":")

    @property
    def sender(self) -> str:
        """The queue to wait in. A person's threads share one, so opening more gains no larger share."""
        return f"{self.chat}:{self.user}"


@dataclass(frozen=True)
class Incoming:
    """A message or a button press. With neither `text` nor `pressed`, it is a sticker or the like."""

    id: str  # the same each time the platform delivers it
    address: Address
    text: str = ""
    pressed: str = ""  # a button's key
    language: str = "en"


@dataclass(frozen=True)
class Post:
    """One message to send, within the platform's limits."""

    text: str = ""
    buttons: tuple[Button, ...] = ()
    image: str = ""
    custom: dict[str, Any] = field(default_factory=dict)  # arguments for the platform's own send method


@dataclass(frozen=True)
class Job:
    """What remains to be done for a message: `text` has yet to go through Rasa, and `posts` to be sent."""

    id: str
    address: Address
    text: str = ""
    posts: tuple[Post, ...] = ()
    language: str = "en"

    @property
    def done(self) -> bool:
        return not (self.text or self.posts)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, stored: str | bytes) -> "Job":
        job = json.loads(stored)
        posts = tuple(
            Post(**post | {"buttons": tuple(Button(**button) for button in post["buttons"])})
            for post in job["posts"]
        )
        return cls(**job | {"address": Address(**job["address"]), "posts": posts})
