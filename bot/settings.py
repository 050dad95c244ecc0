"""The engine's settings, validated once, whether they come from Rasa's YAML, the CLI or Python."""

import difflib
import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import yaml

from convline.errors import InputError
from convline.generation.authored import AUTHORED

LANGUAGES = ("en", "zh")
_MAX_PERSONA = 2000
_MAX_BEAMS = 8
_VARIABLE = re.compile(r"\$\{(\w+)\}")


@dataclass(frozen=True)
class Settings:
    """`docs/configuration.md` describes each setting.

    The four model settings map a language to a checkpoint folder; one folder alone is the first language's.
    """

    device: str = "auto"
    precision: str = "auto"
    languages: Sequence[str] = LANGUAGES
    profile: str = "chat"
    beams: int | None = None
    rewriter: Mapping[str, str | Path] | str | Path | None = None
    entities: Mapping[str, str | Path] | str | Path | None = None
    topics: Mapping[str, str | Path] | str | Path | None = None
    generator: Mapping[str, str | Path] | str | Path | None = None
    threshold: float | None = None
    persona: str | None = None
    notes: str | Path | None = None
    steer_toward: Sequence[str] = ()
    never_say: Sequence[str] = ()
    messages: Mapping[str, str | Mapping[str, str]] = field(default_factory=dict)
    guards: bool = True
    deadline: float = 20.0

    def __post_init__(self) -> None:
        for name in ("languages", "steer_toward", "never_say"):
            value = getattr(self, name)
            texts = isinstance(value, list | tuple) and all(isinstance(x, str) and x.strip() for x in value)
            _require(texts, name, "a list of strings")
        _require(
            self.languages and {*self.languages} <= {*LANGUAGES}, "languages", "a list of en, zh or both"
        )
        for name in ("rewriter", "entities", "topics", "generator"):
            value = getattr(self, name)
            _require(value is None or _per_language(value, str | Path), name, "a folder, or one per language")
            for folder in filter(None, (self.folder(name, language) for language in self.languages)):
                _require(folder.is_dir(), name, f"a checkpoint folder, and there is none at {folder}")
        _require(isinstance(self.device, str), "device", "a name such as auto, cpu or cuda")
        _require(self.precision in ("auto", "float32"), "precision", "auto or float32")
        _require(
            self.threshold is None or _between(self.threshold, 0, 1), "threshold", "a number from 0 to 1"
        )
        _require(_between(self.deadline, 1e-3, 3600), "deadline", "a number of seconds, up to 3600")
        _require(self.profile in ("chat", "paper"), "profile", "chat or paper")
        whole = isinstance(self.beams, int) and _between(self.beams, 1, _MAX_BEAMS)
        _require(self.beams is None or whole, "beams", f"a whole number from 1 to {_MAX_BEAMS}")
        _require(isinstance(self.guards, bool), "guards", "true or false")
        _require(isinstance(self.notes, str | Path | None), "notes", "a folder")
        short = isinstance(self.persona, str) and len(self.persona) <= _MAX_PERSONA
        _require(self.persona is None or short, "persona", f"text of at most {_MAX_PERSONA} characters")
        _require(
            isinstance(self.messages, Mapping), "messages", "a mapping from a message's name to its text"
        )
        reject_unknown(self.messages, AUTHORED, "message")
        for name, value in self.messages.items():
            _require(_per_language(value, str), f"messages.{name}", "text, or one text per language")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        reject_unknown(values, [item.name for item in fields(cls)])
        return cls(**values)

    def folder(self, model: str, language: str) -> Path | None:
        """The owner's checkpoint for `model`, if there is one in `language`."""
        value = getattr(self, model)
        folders = value if isinstance(value, Mapping) else {self.languages[0]: value}
        return Path(folders[language]) if folders.get(language) else None

    def checkpoint(self, model: str, language: str) -> Path | str:
        """The owner's folder, or else the name of the shipped one."""
        variant = "paper" if (model, self.profile) == ("generator", "paper") else language
        return self.folder(model, language) or f"{model}-{variant}"

    def message(self, name: str, language: str) -> str:
        """Authored text: the owner's if they gave any, else ours."""
        own = self.messages.get(name, {})
        texts = {**AUTHORED[name], **(dict.fromkeys(LANGUAGES, own) if isinstance(own, str) else own)}
        return texts.get(language, texts[self.languages[0]])


def read_settings(path: Path, section: str | None = None) -> dict[str, Any]:
    """The mapping in a YAML file, or in one section of it. `${NAME}` is expanded, as Rasa does."""
    try:
        values = yaml.safe_load(path.read_bytes()) or {}
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {error}") from error
    if section and isinstance(values, dict):
        values = values.get(section) or {}
    if not isinstance(values, dict):
        raise InputError(
            f"{path} must hold a mapping of settings" + (f" under '{section}'" if section else "")
        )
    return {str(name): _VARIABLE.sub(_expand, v) if isinstance(v, str) else v for name, v in values.items()}


def _expand(match: re.Match[str]) -> str:
    if match[1] not in os.environ:
        raise InputError(f"the settings use the environment variable {match[1]}, which is not set")
    return os.environ[match[1]]


def reject_unknown(given: Collection[str], known: Collection[str], noun: str = "setting") -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(str(name), known, 1)
            hint = (
                f"did you mean '{close[0]}'?" if close else f"the known ones are {', '.join(sorted(known))}"
            )
            raise InputError(f"unknown {noun} '{name}'; {hint}")


def _require(holds: object, name: str, expected: str) -> None:
    if not holds:
        raise InputError(f"the setting '{name}' must be {expected}")


def _between(value: object, low: float, high: float) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and low <= value <= high


def _per_language(value: object, kind: Any) -> bool:
    texts = value if isinstance(value, Mapping) else {"en": value}
    return all(
        key in LANGUAGES and isinstance(text, kind) and str(text).strip() for key, text in texts.items()
    )
