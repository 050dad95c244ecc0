"""Measures of open chat that need no judge, and a blind sheet for those that do."""

import random
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from convline.engine import Reply
from convline.evaluation.overlap import variety
from convline.request import Request
from convline.words import ngrams, says, word_keys


def chat_scores(requests: Sequence[Request], replies: Sequence[Reply]) -> dict[str, float]:
    """Percentages, but for `words`. A typed phrase counts as missed when the reply is a fallback."""
    pairs = list(zip(requests, replies, strict=True))
    written = [(request, reply) for request, reply in pairs if not reply.fallback]
    shares = {
        "typed_plan_adherence": [
            says(out.reply, phrase) for ask, out in pairs for phrase in ask.convlines or ()
        ],
        "own_plan_adherence": [
            says(out.reply, phrase)
            for ask, out in written
            if ask.convlines is None
            for phrase in out.convlines
        ],
        "repetition": [_repeats(out.reply, ask.history[::-2]) for ask, out in written],
        "fallback_rate": [reply.fallback is not None for reply in replies],
    }
    scores = {name: 100 * fmean(values) for name, values in shares.items() if values}
    if written:
        measured = variety([word_keys(reply.reply) for _, reply in written])
        scores |= {"distinct_2": measured["distinct_2"], "words": measured["tokens"]}
    return scores


def blind_sheet(
    requests: Sequence[Request], ours: Sequence[str], theirs: Sequence[str], seed: int
) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
    """Shuffled rows with replies A and B in random order, and the key that says which is Convline's."""
    rng = random.Random(seed)
    sheet, key = [], []
    for number, index in enumerate(rng.sample(range(len(requests)), len(requests)), 1):
        side, other = rng.sample("AB", 2)
        replies = dict(sorted({side: ours[index], other: theirs[index]}.items()))
        context = {"history": requests[index].history, "utterance": requests[index].utterance}
        sheet.append({"id": number, **context, **replies})
        key.append({"id": number, "row": index + 1, "convline": side})
    return sheet, key


def _repeats(reply: str, earlier: Sequence[str]) -> bool:
    """Whether four words in a row come twice in the reply, or came in an earlier one."""
    own = ngrams(word_keys(reply), 4)
    return len(set(own)) < len(own) or any(set(own) & set(ngrams(word_keys(text), 4)) for text in earlier)
