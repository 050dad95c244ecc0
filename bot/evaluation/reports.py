"""Running the engine over a labelled file: the scores, and the rows that it got wrong."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from convline.engine import REPLIES_AT_ONCE, Engine, Reply
from convline.errors import InputError
from convline.evaluation.analysis import entity_rows, entity_scores, topic_key, topic_scores, topic_turns
from convline.evaluation.cased_tagger import stock_tagger
from convline.evaluation.ratings import agreement, parse_rated
from convline.evaluation.rewriting import RewriteRow, rewriting_scores
from convline.evaluation.scorers import Scorer
from convline.progress import tracked
from convline.records import read_records
from convline.request import Request
from convline.runtime.shelf import shared_model
from convline.runtime.target import Target
from convline.settings import Settings
from convline.words import lower_case, word_keys

T = TypeVar("T")
R = TypeVar("R")

_CHUNK = 256


class Report(NamedTuple):
    rows: int
    scores: dict[str, float]
    errors: list[dict[str, Any]]


def rewriter_report(engine: Engine, path: Path) -> Report:
    rows = read_records(path, RewriteRow.parse)
    results = _in_chunks(engine.understander.rewrite, [(row.utterance, row.history) for row in rows])
    errors = [
        {**asdict(row), "found": result.rewrite, "confidence": result.confidence}
        for row, result in zip(rows, results, strict=True)
        if word_keys(row.rewrite) != word_keys(result.rewrite)
    ]
    scores = rewriting_scores(rows, [result.rewrite for result in results])
    copied = rewriting_scores(rows, [row.utterance for row in rows])
    return Report(
        len(rows), scores | {f"copying_{name}": copied[name] for name in ("rouge_1", "bleu_4")}, errors
    )


def entities_report(engine: Engine, path: Path, lower: bool) -> Report:
    """Rows without labels are scored against the stock cased model's reading of them."""
    rows = [row for rows in read_records(path, entity_rows) for row in rows]
    unlabelled = [row.utterance for row in rows if row.entities is None]
    stock = iter(_in_chunks(stock_tagger().find, unlabelled) if unlabelled else ())
    expected = [next(stock) if row.entities is None else row.entities for row in rows]
    texts = [lower_case(row.utterance) if lower else row.utterance for row in rows]
    found = _in_chunks(engine.understander.entities, [(text, ()) for text in texts])
    errors = [
        {"utterance": text, "entities": [*map(asdict, gold)], "found": [*map(asdict, out)]}
        for text, gold, out in zip(texts, expected, found, strict=True)
        if {(e.start, e.end, e.label) for e in gold} != {(e.start, e.end, e.label) for e in out}
    ]
    return Report(len(rows), entity_scores(expected, found), errors)


def topics_report(engine: Engine, path: Path) -> Report:
    """On the turns that have exactly one topic, from the utterance alone."""
    turns = [turn for turns in read_records(path, topic_turns) for turn in turns if len(turn.topics) == 1]
    if not turns:
        raise InputError(f"{path} has no turn with exactly one topic")
    results = _in_chunks(engine.understander.topics, [(turn.utterance, ()) for turn in turns])
    found = [next(iter(scores)) for scores in results]
    errors = [
        {"utterance": turn.utterance, "topic": turn.topics[0], "found": topic}
        for turn, topic in zip(turns, found, strict=True)
        if topic_key(topic) != topic_key(turn.topics[0])
    ]
    return Report(len(turns), topic_scores([turn.topics[0] for turn in turns], found), errors)


def scorer_report(kind: str, folder: Path | None, path: Path) -> Report:
    rows = read_records(path, partial(parse_rated, scorer=kind))
    scorer = shared_model(Scorer, folder or f"{kind}-en", Target.of(Settings()))
    scores = scorer.score([row.turn for row in rows], [row.reply for row in rows])
    return Report(len(rows), agreement([row.rating for row in rows], scores), [])


def replies_to(engine: Engine, requests: Sequence[Request], seed: int) -> list[Reply]:
    engine.load()
    understood = _in_chunks(engine.understander.understand, [request.turn for request in requests])
    with ThreadPoolExecutor(REPLIES_AT_ONCE) as pool:
        jobs = [
            pool.submit(engine.answer, request, understood[index], seed + index)
            for index, request in enumerate(requests)
        ]
        try:
            return [job.result() for job in tracked(jobs, "Replying")]
        finally:
            pool.shutdown(cancel_futures=True)


def _in_chunks(run: Callable[[Sequence[T]], Sequence[R]], items: Sequence[T]) -> list[R]:
    starts = tracked(range(0, len(items), _CHUNK), "Evaluating")
    return [result for start in starts for result in run(items[start : start + _CHUNK])]
