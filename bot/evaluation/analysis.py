"""Scoring entities and topics."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from convline.analysis.entity import Entity
from convline.errors import InputError
from convline.records import Record, text_field, texts_field
from convline.words import plain_punctuation


@dataclass(frozen=True)
class EntityRow:
    """`entities` is None where nobody labelled the utterance."""

    utterance: str
    entities: tuple[Entity, ...] | None = None


def entity_rows(record: Record) -> list[EntityRow]:
    """A labelled or unlabelled utterance, or every turn of a dialogue."""
    if "turns" in record:
        turns = record["turns"] if isinstance(record["turns"], list) else [None]
        texts = [text_field(turn if isinstance(turn, dict) else {"text": turn}, "text") for turn in turns]
        return [EntityRow(text) for text in texts if text.strip()]
    text = text_field(record, "utterance")
    if "entities" not in record:
        return [EntityRow(text)]
    try:
        spans = [(item["start"], item["end"], text_field(item, "label")) for item in record["entities"]]
        entities = tuple(Entity(text[start:end], start, end, label) for start, end, label in spans)
    except (KeyError, TypeError) as error:
        raise InputError("'entities' must be a list of objects with start, end and label") from error
    if not all(0 <= entity.start < entity.end <= len(text) for entity in entities):
        raise InputError("an entity's offsets lie outside the utterance")
    return [EntityRow(text, entities)]


def entity_scores(
    expected: Sequence[Sequence[Entity]], found: Sequence[Sequence[Entity]]
) -> dict[str, float]:
    """Percentages. `span_f1` ignores the label; the others need it right too."""
    gold, out = (
        {(i, e.start, e.end, e.label) for i, row in enumerate(s) for e in row} for s in (expected, found)
    )
    spans = len({item[:3] for item in gold} & {item[:3] for item in out})
    return {
        "span_f1": 200 * spans / max(1, len(gold) + len(out)),
        "f1": 200 * len(gold & out) / max(1, len(gold) + len(out)),
        "precision": 100 * len(gold & out) / max(1, len(out)),
        "recall": 100 * len(gold & out) / max(1, len(gold)),
    }


@dataclass(frozen=True)
class TopicTurn:
    utterance: str
    topics: tuple[str, ...]

    def __post_init__(self) -> None:
        if not all(map(topic_key, self.topics)):
            raise InputError("a topic is blank")


def topic_turns(record: Record) -> list[TopicTurn]:
    """One labelled utterance, or a dialogue with a list of topics, perhaps empty, for each turn."""
    if "turns" not in record:
        return [TopicTurn(text_field(record, "utterance"), (text_field(record, "topic"),))]
    turns, topics = texts_field(record, "turns"), record.get("topics")
    if not isinstance(topics, list) or len(topics) != len(turns):
        raise InputError("'topics' must hold one list for each of 'turns'")
    return [
        TopicTurn(text, texts_field({"topics": own}, "topics"))
        for text, own in zip(turns, topics, strict=True)
    ]


def topic_key(topic: str) -> str:
    """What "Books", "books" and "Books. " have in common."""
    return " ".join(unicodedata.normalize("NFKC", plain_punctuation(topic)).casefold().split()).rstrip(".。")


def topic_scores(expected: Sequence[str], found: Sequence[str]) -> dict[str, float]:
    expected, found = [*map(topic_key, expected)], [*map(topic_key, found)]
    pairs = list(zip(expected, found, strict=True))
    f1 = [2 * pairs.count((t, t)) / (expected.count(t) + found.count(t)) for t in set(expected)]
    return {"accuracy": 100 * fmean(gold == out for gold, out in pairs), "macro_f1": 100 * fmean(f1)}
