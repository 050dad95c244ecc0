"""Between plain text and Slack's, where `&`, `<` and `>` are control characters."""

import html
import re

_REFERENCE = re.compile(r"<(?P<target>[^<>|]*)(?:\|(?P<label>[^<>]*))?>")


def escape(text: str) -> str:
    """So that no text can become a mention, a link or `<!channel>`."""
    return html.escape(text, quote=False)


def plain_text(markup: str, bot_id: str) -> str:
    """What the person typed, less the bot's name. Slack marks up even the addresses in it."""
    unaddressed = re.sub(rf"<@{bot_id}(\|[^<>]*)?>[,:]? ?", "", markup)
    text = _REFERENCE.sub(_as_typed, unaddressed)
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").strip()


def _as_typed(reference: re.Match[str]) -> str:
    target, label = reference["target"], reference["label"]
    sign = {"@": "@", "!": "@", "#": "#"}.get(target[:1], "")
    name = label or (target[1:] if sign else target.removeprefix("mailto:"))
    return sign + name.removeprefix(sign)
