"""DailyDialog: parallel text files with a dialogue to a line, and Gupta et al.'s test references."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from convline.corpora.corpus import Corpus, Splits
from convline.corpora.fields import objects_field
from convline.corpora.originals import Original, named, single
from convline.errors import InputError
from convline.records import Record, parse_record, text_field, texts_field

_SPLITS = ("train", "validation", "test")
_REFERENCES = "*multireftest.json"
_REFERENCES_PER_TURN = 5

_ACTS = dict(enumerate(["inform", "question", "directive", "commissive"], 1))
_EMOTIONS = dict(enumerate(["no emotion", "anger", "disgust", "fear", "happiness", "sadness", "surprise"]))
_TOPIC_NAMES = {  # in the order of their numbers, by their spelling in the references' file
    "ordinary_life": "Ordinary Life",
    "school_life": "School Life",
    "culture_and_educastion": "Culture & Education",
    "attitude_and_emotion": "Attitude & Emotion",
    "relationship": "Relationship",
    "tourism": "Tourism",
    "health": "Health",
    "work": "Work",
    "politics": "Politics",
    "finance": "Finance",
}
_TOPICS = dict(enumerate(_TOPIC_NAMES.values(), 1))

Turns = tuple[str, ...]


def read(files: Sequence[Original]) -> Splits:
    topics = _topics(files)
    rows = {split: _split(files, split, topics) for split in _SPLITS}
    if references := single(named(files, _REFERENCES)):
        rows["test"] = references.lines(_with_references)
    return {
        split: [{"id": f"{split}-{index}", **row} for index, row in enumerate(rows[split])] for split in rows
    }


def _split(files: Sequence[Original], split: str, topics: dict[Turns, str]) -> list[Record]:
    text = single(named(files, f"dialogues_{split}.txt"))
    if not text:
        return []
    dialogues = text.lines(_turns)
    rows: list[dict[str, Any]] = [
        {"turns": turns, "topic": topics[turns]} if turns in topics else {"turns": turns}
        for turns in dialogues
    ]
    for kind, names in (("act", _ACTS), ("emotion", _EMOTIONS)):
        if file := single(named(files, f"dialogues_{kind}_{split}.txt")):
            for row, labels in zip(rows, _labels(file, names, len(rows)), strict=True):
                # A dialogue can have more turns than labels, and then no label can be placed.
                row[f"{kind}s"] = labels if len(labels) == len(row["turns"]) else None
    return list(rows)


def _topics(files: Sequence[Original]) -> dict[Turns, str]:
    """Only the unsplit corpus has topics, so they are looked up by text. A repeat takes its first topic."""
    text, numbers = single(named(files, "dialogues_text.txt")), single(named(files, "dialogues_topic.txt"))
    if not text or not numbers:
        return {}
    dialogues = text.lines(_turns)
    labels = _labels(numbers, _TOPICS, len(dialogues))
    return {turns: topic[0] for turns, topic in zip(dialogues[::-1], labels[::-1], strict=True)}


def _turns(line: str) -> Turns:
    if "__eou__" not in line:
        raise InputError("expected turns that each end with __eou__")
    return tuple(turn.strip() for turn in line.split("__eou__") if turn.strip())


def _labels(file: Original, names: dict[int, str], dialogues: int) -> list[list[str]]:
    lines = file.lines(partial(_label_names, {str(number): name for number, name in names.items()}))
    if len(lines) != dialogues:
        raise InputError(f"{file.origin}: {len(lines)} lines of labels for {dialogues} dialogues")
    return lines


def _label_names(names: dict[str, str], line: str) -> list[str]:
    try:
        return [names[number] for number in line.split()]
    except KeyError as error:
        raise InputError(f"unknown label {error}; expected one of {', '.join(names)}") from error


def _with_references(line: str) -> Record:
    """`references[i]` answers `turns[: i + 1]`; the last turn has none."""
    record = parse_record(line.encode())
    turns = objects_field(record, "dialogue")
    references = [texts_field(turn, "responses") for turn in turns]
    for number, replies in enumerate(references[:-1], 1):
        if len(replies) != _REFERENCES_PER_TURN:
            raise InputError(f"turn {number} has {len(replies)} 'responses', not {_REFERENCES_PER_TURN}")
    topic = text_field(record, "topic")
    return {
        "turns": [text_field(turn, "text").strip() for turn in turns],
        "topic": _TOPIC_NAMES.get(topic, topic),
        "references": references,
    }


DAILYDIALOG = Corpus(
    name="dailydialog",
    credit="DailyDialog, by Li et al. 2017 (aclanthology.org/I17-1099), "
    "with test references by Gupta et al. 2019 (github.com/prakharguptaz/multirefeval)",
    licence="CC BY-NC-SA 4.0, non-commercial use only",
    urls=(
        "https://aclanthology.org/attachments/I17-1099.Datasets.zip",
        "https://raw.githubusercontent.com/prakharguptaz/multirefeval"
        "/b17fcca7d911cd63ce597d73350268d2604852cb/multiref-dataset/multireftest.json",
    ),
    patterns=("dialogues_*.txt", _REFERENCES),
    read=read,
)
