"""Laying a post out in Slack's Block Kit."""

from typing import Any

from convline.components.channels.records import Post
from convline.components.channels.slack.markup import escape
from convline.components.channels.splitting import split

_SECTION_CHARACTERS = 3000  # less than a bare message may hold, but buttons need a section
_TITLE_CHARACTERS = 75
_BUTTONS_A_BLOCK = 25


def split_text(text: str, limit: int = _SECTION_CHARACTERS) -> list[str]:
    return split(text, limit, lambda piece: len(escape(piece)))


def message_of(post: Post) -> dict[str, Any]:
    """The arguments of `chat.postMessage` that say what is shown."""
    if post.custom:
        return post.custom
    if post.image:
        image = {"type": "image", "image_url": post.image, "alt_text": "Image"}
        return {"text": escape(post.image), "blocks": [image]}
    message: dict[str, Any] = {"text": escape(post.text), "mrkdwn": False}
    buttons = [
        {"type": "button", "action_id": f"button-{index}", "text": _title(button.title), "value": button.key}
        for index, button in enumerate(post.buttons)
    ]
    if buttons:
        rows = [
            buttons[start : start + _BUTTONS_A_BLOCK] for start in range(0, len(buttons), _BUTTONS_A_BLOCK)
        ]
        section = {"type": "section", "text": _plain(post.text)}
        message["blocks"] = [section, *({"type": "actions", "elements": row} for row in rows)]
    return message


def _title(title: str) -> dict[str, Any]:
    first, *rest = split_text(title, _TITLE_CHARACTERS - 1) or ["…"]
    return _plain(f"{first.rstrip()}…" if rest else first)


def _plain(text: str) -> dict[str, Any]:
    return {"type": "plain_text", "text": escape(text), "emoji": False}
