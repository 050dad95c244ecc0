"""The two commands that a person can type in any channel: `plan?` and `plan: a; b`."""

import re
from dataclasses import dataclass

_COMMAND = re.compile(r"\s*plan\s*(?:[?？]\s*|[:：](?P<plan>.*))", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Steering:
    """`plan` is what followed the colon, or None for `plan?`."""

    plan: str | None


def parse_steering(text: str | None) -> Steering | None:
    match = _COMMAND.fullmatch(text or "")
    return Steering(match["plan"]) if match else None
