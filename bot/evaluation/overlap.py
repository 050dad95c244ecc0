"""The difference-aware paper's measures of generated text, with bootstrap intervals."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy
from nltk.tokenize import NLTKWordTokenizer
from nltk.translate.nist_score import corpus_nist
from sacrebleu import BLEU

from convline.generation.paper_prompt import closed_up
from convline.words import ngrams

_RESAMPLES, _RESAMPLE_ROWS = 40, 1000  # NLTK's NIST cannot be summed from sentences, so each is slow
_SENTENCE_END = re.compile(r"(?<=[.?!])\s+")

Rows = Sequence[int]
Measure = Callable[[Rows], dict[str, float]]  # the scores of some of the rows, which may repeat


class Estimate(NamedTuple):
    value: float
    margin: float  # half the 95% interval


def nltk_words(text: str) -> list[str]:
    """Lower-case NLTK tokens, as DailyDialog's five references have them."""
    tokenizer, parts = NLTKWordTokenizer(), _SENTENCE_END.split(closed_up(text).replace("’", "'").lower())
    return [word for part in parts for word in tokenizer.tokenize(part)]


def overlap_measure(replies: Sequence[str], references: Sequence[Sequence[str]]) -> Measure:
    words = [nltk_words(reply) for reply in replies]
    expected = [[nltk_words(text) for text in own] for own in references]
    scorer, statistics = BLEU(tokenize="none", effective_order=True), []
    for own, others in zip(words, expected, strict=True):
        score = scorer.sentence_score(" ".join(own), [" ".join(other) for other in others])
        statistics.append([*score.counts, *score.totals, score.sys_len, score.ref_len])
    table = numpy.array(statistics)

    def measure(rows: Rows) -> dict[str, float]:
        sums, found = table[list(rows)].sum(0).tolist(), [words[row] for row in rows]
        bleu = {
            f"bleu_{n}": BLEU.compute_bleu(
                sums[:n], sums[4 : 4 + n], sums[8], sums[9], max_ngram_order=n
            ).score
            for n in (2, 3, 4)
        }
        nist = {f"nist_{n}": _nist([expected[row] for row in rows], found, n) for n in (2, 4)}
        return {**bleu, **nist, **variety(found)}

    return measure


def variety(texts: Sequence[list[str]]) -> dict[str, float]:
    """Entropy is that of 4-grams, in nats (Zhang et al. 2018). LR-2 is Shao et al.'s (2019)."""
    own = [ngrams(words, 4) for words in texts]
    counts = Counter(gram for grams in own for gram in grams)
    total, length = counts.total(), sum(map(len, texts))
    return {
        "entropy": sum(count / total * log(total / count) for count in counts.values()),
        "lr_2": 100 * fmean(len(set(grams)) < len(grams) for grams in own),
        "distinct_2": 100 * len({gram for words in texts for gram in ngrams(words, 2)}) / max(1, length),
        "tokens": length / len(texts),
    }


def bootstrap(measure: Measure, rows: Rows, resamples: int = _RESAMPLES) -> dict[str, Estimate]:
    """Normal intervals: repeated rows lower the variety, so percentile intervals would miss the value.

    Many rows get the m-out-of-n bootstrap, whose spread is scaled by the root of m / n.
    """
    rng, size = numpy.random.default_rng(0), min(len(rows), _RESAMPLE_ROWS)
    draws = [measure(rng.choice(rows, size).tolist()) for _ in range(resamples)]
    width = 1.96 * (size / len(rows)) ** 0.5
    return {
        name: Estimate(value, width * float(numpy.std([draw[name] for draw in draws], ddof=1)))
        for name, value in measure(rows).items()
    }


def _nist(references: list[list[list[str]]], texts: list[list[str]], n: int) -> float:
    """NLTK divides by the number of n-grams."""
    return corpus_nist(references, texts, n) if any(len(words) >= n for words in texts) else 0.0
