"""Scoring rewrites against references."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import sacrebleu

from convline.records import Record, text_field, texts_field
from convline.words import HAN, ngrams, word_keys


@dataclass(frozen=True)
class RewriteRow:
    utterance: str
    history: tuple[str, ...]
    rewrite: str

    @classmethod
    def parse(cls, record: Record) -> "RewriteRow":
        return cls(
            text_field(record, "utterance"), texts_field(record, "history"), text_field(record, "rewrite")
        )

    @property
    def complete(self) -> bool:
        return word_keys(self.utterance) == word_keys(self.rewrite)


def rewriting_scores(rows: Sequence[RewriteRow], outputs: Sequence[str]) -> dict[str, float]:
    """Percentages. Words are Chinese characters or English words, without case or punctuation."""
    pairs = list(zip(rows, outputs, strict=True))
    words = [(word_keys(row.utterance), word_keys(row.rewrite), word_keys(out)) for row, out in pairs]
    chinese = sum(bool(HAN.search(row.rewrite)) for row in rows) > len(rows) / 2
    bleu = sacrebleu.BLEU(lowercase=True, tokenize="zh" if chinese else "13a", force=True)
    restored = [(Counter(gold) - Counter(typed), Counter(out) - Counter(typed)) for typed, gold, out in words]
    matched = sum((gold & out).total() for gold, out in restored)
    shares: dict[str, list[float]] = {
        "exact_match": [row.rewrite.split() == out.split() for row, out in pairs],
        "word_match": [gold == out for _, gold, out in words],
        "rouge_1": [_ngram_f1(gold, out, 1) for _, gold, out in words],
        "rouge_2": [_ngram_f1(gold, out, 2) for _, gold, out in words],
        "rouge_l": [_f1(_common_subsequence(gold, out), len(gold), len(out)) for _, gold, out in words],
        "restoration_f1": [_f1(matched, *(sum(pair[side].total() for pair in restored) for side in (0, 1)))],
        "phrase_restored": [_same_phrase(gold, out) for gold, out in restored if gold],
        "needless_rewrites": [out != row.utterance for row, out in pairs if row.complete],
    }
    scores = {name: 100 * fmean(values) for name, values in shares.items() if values}
    return {**scores, "bleu_4": bleu.corpus_score(list(outputs), [[row.rewrite for row in rows]]).score}


_FUNCTION_WORDS = set("'s 的 the a an of in for to about with at on from is by my your".split())


def _same_phrase(gold: Counter[str], out: Counter[str]) -> bool:
    """The same words were restored, function words aside."""
    return bool(out) and gold.keys() - _FUNCTION_WORDS == out.keys() - _FUNCTION_WORDS


def _f1(matched: int, expected: int, found: int) -> float:
    return 2 * matched / (expected + found) if expected + found else 1.0


def _ngram_f1(gold: list[str], out: list[str], n: int) -> float:
    expected, found = (Counter(ngrams(side, n)) for side in (gold, out))
    return _f1((expected & found).total(), expected.total(), found.total())


def _common_subsequence(left: list[str], right: list[str]) -> int:
    lengths = [0] * (len(right) + 1)
    for word in left:
        above = lengths[:]
        for j, other in enumerate(right, 1):
            lengths[j] = above[j - 1] + 1 if word == other else max(above[j], lengths[j - 1])
    return lengths[-1]
