"""A channel's settings, from `credentials.yml` or else from the environment."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from convline.errors import InputError
from convline.settings import reject_unknown

URL = r"https?://\S+"


@dataclass(frozen=True)
class Setting:
    variable: str
    pattern: str
    meaning: str  # ends the sentence "Set VARIABLE to ..."
    required: bool = False


def read_settings(known: Mapping[str, Setting], credentials: Mapping[str, Any] | None) -> dict[str, str]:
    """The settings that have a value. An error never repeats one, as it may be a secret."""
    given = credentials or {}
    reject_unknown(given, known)
    values = {}
    for name, setting in known.items():
        value = str(given.get(name) or os.environ.get(setting.variable, "")).strip()
        if re.fullmatch(setting.pattern, value, re.ASCII):
            values[name] = value
        elif value or setting.required:
            problem = "malformed" if value else "missing"
            raise InputError(
                f"the setting '{name}' is {problem}; set {setting.variable} to {setting.meaning}"
            )
    return values
