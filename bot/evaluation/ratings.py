"""People's ratings of replies, and how well a scorer agrees with them."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any, NamedTuple

import numpy

from convline.errors import InputError
from convline.records import Record, text_field, texts_field

_ASPECTS = {"relevance": "coherence", "engagement": "engagingness"}  # as the USR data names them


class Rated(NamedTuple):
    turn: str
    reply: str
    rating: float


def parse_rated(record: Record, scorer: str) -> Rated:
    """`ratings` is a list of numbers, or a number for each aspect. A `label` is a single rating."""
    turns, given = texts_field(record, "turns"), record.get("ratings", [record.get("label")])
    ratings: Any = [given.get(_ASPECTS[scorer])] if isinstance(given, dict) else given
    if not (
        turns and isinstance(ratings, list) and {type(x) for x in ratings} in ({int}, {float}, {int, float})
    ):
        raise InputError("a rated reply needs 'turns', and 'ratings': a list of numbers")
    return Rated(turns[-1], text_field(record, "response"), fmean(ratings))


def agreement(ratings: Sequence[float], scores: Sequence[float]) -> dict[str, float]:
    return {"pearson": _pearson(ratings, scores), "spearman": _pearson(_ranks(ratings), _ranks(scores))}


def _pearson(left: Any, right: Any) -> float:
    return float(numpy.corrcoef(left, right)[0, 1]) if numpy.std(left) and numpy.std(right) else 0.0


def _ranks(values: Sequence[float]) -> Any:
    """Ties share their mean rank."""
    _, places, counts = numpy.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[places]
