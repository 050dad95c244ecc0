"""Scoring a generator on dialogues, as the difference-aware paper and DiSCoL do."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from convline.analysis.keywords import discol_convlines
from convline.errors import InputError
from convline.evaluation.overlap import Estimate, Measure, Rows, bootstrap, overlap_measure
from convline.evaluation.scorers import SCORERS, Scorer
from convline.generation.paper_prompt import closed_up
from convline.records import Record, texts_field
from convline.request import MAX_CONVLINE_CHARACTERS, MAX_CONVLINES, MAX_PLAN_BYTES, Request
from convline.runtime.shelf import shared_model
from convline.runtime.target import Target
from convline.training.dialogues import turn_texts
from convline.words import word_keys

Pair = tuple[str, str]


@dataclass(frozen=True)
class Context:
    """`published` is DiSCoL's own reply, where the data has it."""

    turns: tuple[str, ...]
    reply: str
    references: tuple[str, ...]
    published: str | None

    def request(self, plans: str) -> Request:
        """`plans` is none, predicted or true: the true reply's convlines, by DiSCoL's rule."""
        found = discol_convlines(closed_up(self.reply)) if plans == "true" else ()
        phrases = [phrase for phrase in found if len(phrase) <= MAX_CONVLINE_CHARACTERS][:MAX_CONVLINES]
        while len("".join(phrases).encode()) > MAX_PLAN_BYTES:
            phrases.pop()
        convlines = None if plans == "predicted" else phrases
        fields = {"utterance": self.turns[-1], "history": self.turns[:-1], "convlines": convlines}
        return Request.parse_for_reply(fields)


def parse_contexts(record: Record) -> list[Context]:
    """One for each turn of a dialogue but its first."""
    turns, published = turn_texts(record), texts_field(record, "discol_replies")
    references = record.get("references") or [[reply] for reply in turns[1:]]
    if not isinstance(references, list) or len(references) < len(turns) - 1:
        raise InputError("'references' must have a list for each turn but the last")
    if published and len(published) != len(turns):
        raise InputError("'discol_replies' must have one reply for each turn")
    return [
        Context(
            turns[:index],
            turns[index],
            texts_field({"references": references[index - 1]}, "references") or (turns[index],),
            published[index] if published else None,
        )
        for index in range(1, len(turns))
    ]


def exchanges(turns: Sequence[str]) -> list[Pair]:
    """Each (previous turn, reply) pair, without case or punctuation."""
    return list(pairwise(" ".join(word_keys(closed_up(text))) for text in turns))


def generator_scores(
    contexts: Sequence[Context],
    systems: Mapping[str, Sequence[str]],
    trained: Collection[Pair],
    target: Target,
) -> dict[str, dict[str, Estimate]]:
    """Scores for `convline` and the other `systems`, and by how much it leads one named `against`."""
    measures = {name: _measure(contexts, replies, target) for name, replies in systems.items()}
    every = range(len(contexts))
    scores = {name: bootstrap(measure, every) for name, measure in measures.items()}
    fresh = [i for i, c in enumerate(contexts) if exchanges([c.turns[-1], c.reply])[0] not in trained]
    if trained and fresh:
        scores["convline_on_unseen"] = {"rows": Estimate(len(fresh), 0)} | bootstrap(
            measures["convline"], fresh
        )

    def lead(rows: Rows) -> dict[str, float]:
        theirs = measures["against"](rows)
        return {name: value - theirs[name] for name, value in measures["convline"](rows).items()}

    return scores | ({"lead": bootstrap(lead, every)} if "against" in systems else {})


def _measure(contexts: Sequence[Context], replies: Sequence[str], target: Target) -> Measure:
    overlap = overlap_measure(replies, [context.references for context in contexts])
    turns = [context.turns[-1] for context in contexts]
    learnt = {name: shared_model(Scorer, f"{name}-en", target).score(turns, replies) for name in SCORERS}
    return lambda rows: overlap(rows) | {name: 100 * fmean(s[r] for r in rows) for name, s in learnt.items()}
