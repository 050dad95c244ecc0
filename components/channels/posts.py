"""Turning Rasa's bot messages into posts."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from convline.components.channels.buttons import buttons_of
from convline.components.channels.records import Post
from convline.dialogue.transcript import KEY


def posts_of(message: Mapping[str, Any], split: Callable[[str], list[str]]) -> Iterator[Post]:
    """In the order that Rasa's own channels send a message's parts. Buttons go under the end of the text."""
    buttons = buttons_of(message)
    pieces = split(message.get("text") or "")
    if buttons and not pieces and KEY not in message:
        pieces = ["…"]  # buttons cannot stand alone
    yield from (Post(piece) for piece in pieces[:-1])
    yield from (Post(piece, buttons) for piece in pieces[-1:])
    if custom := message.get("custom"):
        yield Post(custom=custom)
    if image := message.get("image"):
        yield Post(image=image)
    if attachment := message.get("attachment"):
        yield from posts_of({"text": str(attachment)}, split)
    for element in message.get("elements") or ():
        text = "\n".join(filter(None, (element.get("title"), element.get("subtitle"))))
        yield from posts_of({"text": text, "buttons": element.get("buttons")}, split)
