"""REWRITE: a line holds two turns, the utterance and its rewrite, with two tabs between them."""

from collections.abc import Sequence

from convline.corpora.corpus import Corpus, Splits
from convline.corpora.originals import Original, single
from convline.errors import InputError
from convline.records import Record


def read(files: Sequence[Original]) -> Splits:
    """There are no official splits. In file order, the 20,000 rows give 17,000, 1,000 and 2,000."""
    file = single(files)
    rows = file.lines(_row) if file else []
    test = len(rows) - len(rows) // 10
    dev = test - len(rows) // 20
    return {"train": rows[:dev], "dev": rows[dev:test], "test": rows[test:]}


def _row(line: str) -> Record:
    fields = line.split("\t\t")
    if len(fields) != 4:
        raise InputError(f"expected 4 fields with two tabs between them, found {len(fields)}")
    return {"history": fields[:2], "utterance": fields[2], "rewrite": fields[3]}


REWRITE = Corpus(
    name="rewrite",
    credit="REWRITE, by Su et al. 2019 (github.com/chin-gyou/dialogue-utterance-rewriter)",
    licence="no licence stated",
    urls=(
        "https://raw.githubusercontent.com/chin-gyou/dialogue-utterance-rewriter"
        "/da3f430d9ee4d1726217a7912891c376b155c3a6/corpus.txt",
    ),
    patterns=("*corpus.txt",),
    read=read,
)
