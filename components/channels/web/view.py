"""A conversation as the page shows it."""

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from convline.components.channels.buttons import Button, buttons_of
from convline.dialogue.transcript import Event, Exchange, Transcript, details
from convline.rewriting.edits import Edit, restored_spans

_SHOWN = 100


def shown_exchanges(events: Iterable[Event]) -> list[Exchange]:
    return Transcript.of(event for event in events if event["event"] in ("user", "bot")).exchanges[-_SHOWN:]


def own_buttons(exchange: Exchange) -> list[Button]:
    return [button for event in exchange.replies for button in buttons_of(event.get("data") or {})]


def view(exchange: Exchange) -> dict[str, Any]:
    generated = next(filter(None, map(details, exchange.replies)), {})
    found = {**generated, **exchange.parsed}
    return {
        "utterance": exchange.utterance,
        "rewrite": _marked(exchange),
        "entities": [{"text": item["text"], "label": item["label"]} for item in found.get("entities", ())],
        "topic": found.get("topic"),
        "replies": [event["text"] for event in exchange.replies if event.get("text")],
        "buttons": [{"title": button.title, "key": button.key} for button in own_buttons(exchange)],
        "convlines": None if generated.get("fallback") else generated.get("convlines"),
        "notes": generated.get("notes", []),
    }


def _marked(exchange: Exchange) -> list[str]:
    """The rewrite in pieces, typed and restored by turns: JavaScript would miscount offsets past an emoji."""
    spans = restored_spans([Edit(**edit) for edit in exchange.parsed.get("edits", ())])
    cuts = [0, *(edge for span in spans for edge in span), None]
    return [exchange.meaning[start:end] for start, end in pairwise(cuts)] if spans else []
