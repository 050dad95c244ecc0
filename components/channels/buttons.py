"""The buttons under a reply: the bot's own, and those that show and change the plan."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from convline.dialogue.transcript import KEY


@dataclass(frozen=True)
class Button:
    title: str
    payload: str  # the message that Rasa is given when the button is pressed

    @property
    def key(self) -> str:
        """Sent in the payload's place, which a platform may find too long and a client could alter."""
        return hashlib.sha256(self.payload.encode()).hexdigest()[:32]


def buttons_of(message: Mapping[str, Any]) -> tuple[Button, ...]:
    """`message` is a bot message, as Rasa hands it to an output channel."""
    scripted = [*(message.get("buttons") or ()), *(message.get("quick_replies") or ())]
    buttons = [Button(str(item["title"]), str(item.get("payload") or item["title"])) for item in scripted]
    details = message.get(KEY) or {}
    if details.get("convlines") and not details.get("fallback"):
        buttons.append(Button("Plan", "plan?"))
    plans = ["; ".join(plan) for plan in details.get("alternatives", ()) if plan]
    return (*buttons, *(Button(plan, f"plan: {plan}") for plan in plans))
