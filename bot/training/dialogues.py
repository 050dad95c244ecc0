"""The dialogue format that the generator trains on."""

from dataclasses import dataclass
from typing import Any

from convline.errors import InputError
from convline.generation.prompt import DEFAULT_PERSONA, MAX_TURNS
from convline.records import Record, text_field, texts_field


@dataclass(frozen=True)
class BotTurn:
    """`convlines` is None where the data gives none. A scripted turn is context, and is not learnt."""

    text: str
    convlines: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    alternatives: tuple["BotTurn", ...] = ()
    scripted: bool = False


@dataclass(frozen=True)
class Dialogue:
    persona: str
    exchanges: tuple[tuple[str, BotTurn], ...]

    @property
    def texts(self) -> list[str]:
        return [text for message, turn in self.exchanges for text in (message, turn.text)]


def parse_dialogue(record: Record) -> list[Dialogue]:
    """A record's exchanges, in parts that fit the model's window. The user speaks first."""
    turns = record.get("turns")
    if not isinstance(turns, list) or len(turns) < 2:
        raise InputError("'turns' must be a list of at least two turns, the user's first")
    persona = text_field(record, "persona") if record.get("persona") else DEFAULT_PERSONA
    parsed = [_turn(turn) for turn in turns]
    exchanges = [(message.text, turn) for message, turn in zip(parsed[::2], parsed[1::2], strict=False)]
    size = MAX_TURNS // 2
    parts = [tuple(exchanges[start : start + size]) for start in range(0, len(exchanges), size)]
    return [Dialogue(persona, part) for part in parts if not all(turn.scripted for _, turn in part)]


def _turn(value: Any) -> BotTurn:
    if isinstance(value, str):
        return BotTurn(value)
    if not isinstance(value, dict) or not isinstance(value.get("alternatives", []), list):
        raise InputError(
            "a turn must be a string, or an object with 'text' and perhaps a list of 'alternatives'"
        )
    return BotTurn(
        text_field(value, "text"),
        None if value.get("convlines") is None else texts_field(value, "convlines"),
        texts_field(value, "notes"),
        tuple(_turn(other) for other in value.get("alternatives", [])),
        bool(value.get("scripted")),
    )
