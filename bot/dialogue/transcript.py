"""Reading the conversation out of a tracker's events, the only place where it is kept."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from convline.dialogue.steering import parse_steering
from convline.generation.prompt import MAX_TURNS

KEY = "convline"  # our part of a message's parse data, and of a bot event's metadata

Event = Mapping[str, Any]

_BOUNDARIES = ("restart", "session_started")


@dataclass
class Exchange:
    """A user's message and what the bot said to it."""

    utterance: str = ""
    parsed: Mapping[str, Any] = field(default_factory=dict)
    replies: list[Event] = field(default_factory=list)

    @property
    def meaning(self) -> str:
        return self.parsed.get("rewrite", self.utterance)

    @property
    def reply(self) -> str:
        return " ".join(event["text"] for event in self.replies if event.get("text"))

    @property
    def buttons(self) -> list[Mapping[str, Any]]:
        return [
            button
            for event in self.replies
            for kind in ("buttons", "quick_replies")
            for button in (event.get("data") or {}).get(kind) or ()
        ]


@dataclass(frozen=True)
class Transcript:
    """Steering commands and their answers are left out, and a redone reply stands in the old one's place."""

    exchanges: list[Exchange]
    latest: str  # the user's last message, which may be a command

    @classmethod
    def read(cls, newest_first: Iterable[Event]) -> "Transcript":
        """The end of the current session: as much as a model reads."""
        return cls.of(_recent(newest_first))

    @classmethod
    def of(cls, messages: Iterable[Event]) -> "Transcript":
        """From user and bot events, oldest first."""
        exchanges: list[Exchange] = []
        latest, steering = "", False
        for event in messages:
            if event["event"] == "user":
                latest = event.get("text") or ""
                if not (steering := parse_steering(latest) is not None):
                    exchanges.append(_opened_by(event, exchanges[-1] if exchanges else Exchange()))
            elif not steering:
                exchanges = exchanges or [Exchange()]
                exchanges[-1].replies.append(event)
            elif exchanges and details(event).get("redone"):
                replies = exchanges[-1].replies
                old = next((index for index, reply in enumerate(replies) if details(reply)), len(replies))
                replies[old : old + 1] = [event]  # scripted replies stay: they hold the bot's facts
        return cls(exchanges, latest)

    def history(self, before_last: bool = False) -> list[str]:
        """Alternating turns. Users' turns are as rewritten, so a chain of follow-ups keeps its subject."""
        exchanges = self.exchanges[:-1] if before_last else self.exchanges
        return [text for exchange in exchanges for text in (exchange.meaning, exchange.reply)]

    def last_plan(self) -> list[str] | None:
        generated = [details(event) for exchange in self.exchanges for event in exchange.replies]
        return next((item["convlines"] for item in reversed(generated) if item.get("convlines")), None)

    def offers(self, text: str) -> bool:
        """Whether `text` is one of the buttons under the last reply."""
        choices = self.exchanges[-1].buttons if self.exchanges else []
        return any(text in (button.get("payload"), button.get("title")) for button in choices)


def details(event: Event) -> Mapping[str, Any]:
    """What Convline recorded on a bot event; empty for a scripted reply."""
    return (event.get("metadata") or {}).get(KEY) or {}


def _opened_by(message: Event, previous: Exchange) -> Exchange:
    """In the person's words: a button that sends `/affirm` counts as its title."""
    if (message.get("metadata") or {}).get("is_external"):  # a reminder or an API call
        return Exchange()
    text = message.get("text") or ""
    for button in previous.buttons if text.startswith("/") else ():
        if button.get("payload") == text and button.get("title"):
            return Exchange(str(button["title"]))
    return Exchange(text, (message.get("parse_data") or {}).get(KEY) or {})


def _recent(newest_first: Iterable[Event]) -> list[Event]:
    """The messages that a model could read, oldest first. The rest of a long conversation is not touched."""
    events = []
    turns = 0
    for event in newest_first:
        if event["event"] in _BOUNDARIES or turns > MAX_TURNS:
            break
        if event["event"] in ("user", "bot"):
            events.append(event)
        if event["event"] == "user" and not parse_steering(event.get("text")):
            turns += 2
    return events[::-1]
