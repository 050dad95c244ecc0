"""Topical-Chat: conversations whose turns cite the sections of a reading set, each about one entity."""

import csv
from collections.abc import Sequence
from typing import Any

from convline.corpora.corpus import Corpus, Splits
from convline.corpora.fields import as_object, objects_field
from convline.corpora.originals import Original, named, single
from convline.errors import InputError
from convline.records import Record, text_field, texts_field

_SPLITS = ("train", "valid_freq", "valid_rare", "test_freq", "test_rare")
_ENTITY_MAP = "*entity_topic_assignment.csv"
_TOPICS = {  # as DiSCoL's entity map numbers them
    "1": "Fashion",
    "2": "Politics",
    "3": "Books",
    "4": "Sports",
    "5": "General Entertainment",
    "6": "Music",
    "7": "Science & Technology",
    "8": "Movie",
}


def read(files: Sequence[Original]) -> Splits:
    entity_map = single(named(files, _ENTITY_MAP))
    splits: Splits = {}
    for split in _SPLITS:
        conversations, reading_sets = _tell_apart(named(files, *_patterns(split)))
        if not conversations:
            if reading_sets:
                raise InputError(f"{reading_sets.origin}: reading sets without their conversations")
            continue
        rows = _conversations(conversations)
        if reading_sets:
            _add_entities(rows, reading_sets)
            if entity_map:
                _add_topics(rows, entity_map)
        splits[split] = list(rows)
    return splits


def _patterns(split: str) -> tuple[str, str]:
    return f"*{split}.json", f"*{split}_reading_sets.json"


def _tell_apart(files: Sequence[Original]) -> tuple[Original | None, Original | None]:
    """A split's conversations and its reading sets have the same file name, so the content decides."""
    conversations: list[Original] = []
    reading_sets: list[Original] = []
    for file in files:
        first = next(iter(file.json(dict).values()))
        (reading_sets if isinstance(first, dict) and "agent_1" in first else conversations).append(file)
    return single(conversations), single(reading_sets)


def _conversations(file: Original) -> list[dict[str, Any]]:
    rows = []
    for key, conversation in file.json(dict).items():
        with file.blamed(f"conversation {key}"):
            turns = objects_field(as_object(conversation, "it"), "content")
            rows.append(
                {
                    "id": key,
                    "turns": [text_field(turn, "message") for turn in turns],
                    "agents": [text_field(turn, "agent") for turn in turns],
                    "knowledge_source": [texts_field(turn, "knowledge_source") for turn in turns],
                    "turn_rating": [turn.get("turn_rating") for turn in turns],
                }
            )
    return rows


def _add_entities(rows: list[dict[str, Any]], file: Original) -> None:
    reading_sets = file.json(dict)
    for row in rows:
        with file.blamed(f"conversation {row['id']}"):
            if row["id"] not in reading_sets:
                raise InputError("no reading set; is this file from another split or release?")
            reading_set = as_object(reading_sets[row["id"]], "it")
            row["entities"] = [
                _cited(as_object(reading_set.get(agent), f"'{agent}'"), sources)
                for agent, sources in zip(row["agents"], row["knowledge_source"], strict=True)
            ]


def _cited(sections: Record, sources: Sequence[str]) -> list[str]:
    """Factual sections (FS1 to FS3) have an entity; the article and personal knowledge have none."""
    factual = [source for source in sources if source.startswith("FS")]
    return [text_field(as_object(sections.get(source), f"'{source}'"), "entity") for source in factual]


def _add_topics(rows: list[dict[str, Any]], entity_map: Original) -> None:
    """DiSCoL's first rule: a turn has the topics of the entities that it cites."""
    topics = {}
    for entry in csv.DictReader(entity_map.lines(str)):
        if not entry.get("entity") or entry.get("topic") not in _TOPICS:
            raise InputError(f"{entity_map.origin}: expected an 'entity' and a 'topic' of 1 to 8 in {entry}")
        topics[entry["entity"]] = _TOPICS[entry["topic"]]
    for row in rows:
        row["topics"] = [sorted({topics[one] for one in cited if one in topics}) for cited in row["entities"]]


TOPICAL_CHAT = Corpus(
    name="topical-chat",
    credit="Topical-Chat, by Gopalakrishnan et al. 2019 (github.com/alexa/Topical-Chat), "
    "with topics from DiSCoL's entity map (github.com/PlusLabNLP/Dialogue_System_Hackathon)",
    licence="CDLA-Sharing-1.0",
    urls=(
        *(
            f"https://raw.githubusercontent.com/alexa/Topical-Chat/master/{folder}/{split}.json"
            for split in _SPLITS
            for folder in ("conversations", "reading_sets/pre-build")
        ),
        "https://raw.githubusercontent.com/PlusLabNLP/Dialogue_System_Hackathon"
        "/409d9bb08c575a8b148ae42d3444183c1413921e/topic_cls/heuristics/entity_topic_assignment.csv",
    ),
    patterns=(*(pattern for split in _SPLITS for pattern in _patterns(split)), _ENTITY_MAP),
    read=read,
)
