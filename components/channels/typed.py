"""Text that a person typed, which Rasa must never take for a command."""

import re

_COMMAND_PREFIX = re.compile(r"\A[\s/]+")


def harmless(text: str) -> str:
    """Without the leading slash that makes Rasa read `/intent{"slot": 1}` as an intent and its entities."""
    return _COMMAND_PREFIX.sub("", text).rstrip()
