"""CANARD: a JSON list of QuAC questions for each split. A history opens with two Wikipedia titles."""

from collections.abc import Sequence

from convline.corpora.corpus import Corpus, Splits
from convline.corpora.fields import as_object
from convline.corpora.originals import Original, named, single
from convline.errors import InputError
from convline.records import Record, text_field, texts_field

_SPLITS = ("train", "dev", "test")


def read(files: Sequence[Original]) -> Splits:
    splits: Splits = {}
    for split in _SPLITS:
        if file := single(named(files, f"*{split}.json")):
            splits[split] = []
            for number, question in enumerate(file.json(list), 1):
                with file.blamed(f"question {number}"):
                    splits[split].append(_row(as_object(question, "it")))
    return splits


def _row(question: Record) -> Record:
    row = {
        "history": texts_field(question, "History"),
        "utterance": text_field(question, "Question"),
        "rewrite": text_field(question, "Rewrite"),
    }
    number = question.get("Question_no")
    if not isinstance(number, int):
        raise InputError("'Question_no' must be a whole number")
    return {**row, "id": f"{text_field(question, 'QuAC_dialog_id')}_q#{number - 1}"}  # QuAC's own id


CANARD = Corpus(
    name="canard",
    credit="CANARD, by Elgohary et al. 2019 (github.com/aagohary/canard)",
    licence="CC BY-SA 4.0",
    urls=("https://obj.umiacs.umd.edu/elgohary/CANARD_Release.zip",),
    patterns=tuple(f"*{split}.json" for split in _SPLITS),
    read=read,
)
