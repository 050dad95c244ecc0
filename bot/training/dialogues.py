"""The dialogue format that the generator trains on."""

from dataclasses import dataclass
from typing import Any

from convline.errors import InputError
from convline.generation.prompt import DEFAULT_PERSONA, MAX_TURNS
from convline.records import Record, text_field, texts_field
from convline.words import plain_punctuation


@dataclass(frozen=True)
class BotTurn:
    """`convlines` is None where the data gives none. A scripted or blank turn is only context.

    `rejected` holds worse replies to the same turn. A `steered` turn's plan was given, not chosen.
    """

    text: str
    convlines: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()
    alternatives: tuple["BotTurn", ...] = ()
    scripted: bool = False
    rejected: tuple["BotTurn", ...] = ()
    steered: bool = False


@dataclass(frozen=True)
class Dialogue:
    persona: str
    exchanges: tuple[tuple[str, BotTurn], ...]

    @property
    def texts(self) -> list[str]:
        return [text for message, turn in self.exchanges for text in (message, turn.text)]


def parse_dialogue(record: Record) -> list[Dialogue]:
    """A record's exchanges, in parts that fit the model's window. The user speaks first."""
    parsed = parse_turns(record)
    persona = text_field(record, "persona") if record.get("persona") else DEFAULT_PERSONA
    exchanges = [(message.text, turn) for message, turn in zip(parsed[::2], parsed[1::2], strict=False)]
    size = MAX_TURNS // 2
    parts = [tuple(exchanges[start : start + size]) for start in range(0, len(exchanges), size)]
    return [Dialogue(persona, part) for part in parts if not all(turn.scripted for _, turn in part)]


def parse_turns(record: Record) -> list[BotTurn]:
    turns = record.get("turns")
    if not isinstance(turns, list) or len(turns) < 2:
        raise InputError("'turns' must be a list of at least two turns, the user's first")
    return [_turn(turn) for turn in turns]


def turn_texts(record: Record) -> tuple[str, ...]:
    return tuple(turn.text for turn in parse_turns(record))


def _turn(value: Any) -> BotTurn:
    if isinstance(value, str):
        return _turn({"text": value})
    if not isinstance(value, dict):
        raise InputError("a turn must be a string, or an object with 'text'")
    text = plain_punctuation(text_field(value, "text"))
    return BotTurn(
        text,
        None if value.get("convlines") is None else texts_field(value, "convlines"),
        texts_field(value, "notes"),
        _other_replies(value, "alternatives"),
        bool(value.get("scripted")) or not text.strip(),
        _other_replies(value, "rejected"),
        bool(value.get("steered")),
    )


def _other_replies(turn: Record, key: str) -> tuple[BotTurn, ...]:
    if not isinstance(turn.get(key, []), list):
        raise InputError(f"'{key}' must be a list of replies")
    return tuple(map(_turn, turn.get(key, [])))
