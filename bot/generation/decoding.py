"""The decoding loop, and the rules that shape each choice of token."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from convline.deadline import Deadline
from convline.generation.search import Search, Text

Predict = Callable[[Sequence[Sequence[int]]], list[Tensor]]  # from each text so far, the next logits
Rule = Callable[[Tensor, list[int]], None]  # changes the logits in place, given the tokens written so far
Spellings = Sequence[Sequence[int]]  # the ways one phrase can be tokenised


@dataclass(frozen=True)
class Decoding:
    search: Search
    rules: Sequence[Rule]
    stops: Collection[int]
    max_tokens: int


def decode(
    predict: Predict,
    prompt: Sequence[int],
    decoding: Decoding,
    rng: torch.Generator,
    deadline: Deadline,
) -> list[int]:
    """The tokens that follow `prompt`, with the stop token if one came."""
    search, going = decoding.search, [Text([])]
    stopped: list[Text] = []  # the best first
    while going and len(going[0].tokens) < decoding.max_tokens:
        deadline.check()
        rows = predict([[*prompt, *text.tokens] for text in going])
        for text, logits in zip(going, rows, strict=True):
            for rule in decoding.rules:
                rule(logits, text.tokens)
        longer = search.extend(going, rows, decoding.stops, rng)
        going = [text for text in longer if text.tokens[-1] not in decoding.stops]
        stopped += [text for text in longer if text.tokens[-1] in decoding.stops]
        stopped.sort(key=lambda text: -text.score)
        if going and len(stopped) >= search.beams and going[0].score <= stopped[search.beams - 1].score:
            break
    return (stopped or going)[0].tokens


def ban_tokens(tokens: Tensor, first: int | None = None) -> Rule:
    """Never write `tokens`, or not among the `first` tokens."""

    def rule(logits: Tensor, written: list[int]) -> None:
        if first is None or len(written) < first:
            logits[tokens] = -torch.inf

    return rule


def ban_phrases(spellings: Spellings) -> Rule:
    def rule(logits: Tensor, written: list[int]) -> None:
        for *start, last in spellings:
            if not start or written[-len(start) :] == start:
                logits[last] = -torch.inf

    return rule


def ban_repeats(length: int) -> Rule:
    """Never complete a run of `length` tokens that is already in this text."""

    def rule(logits: Tensor, written: list[int]) -> None:
        start = written[1 - length :]
        for index in range(len(written) - length + 1):
            if written[index : index + length - 1] == start:
                logits[written[index + length - 1]] = -torch.inf

    return rule


def require_phrases(
    missing: Callable[[list[int]], Sequence[Spellings]],
    stop: int,
    not_openers: Tensor,
    patience: int,
    max_tokens: int,
) -> Rule:
    """Hold the text open until nothing is `missing`.

    The trained model usually says its plan unaided, so nothing is done for `patience` tokens. Then a bonus
    for the missing phrases grows with each token, which lets them in where they fit best. Only when the
    room is about to run out are they forced. A model that is refused its stop must open a new sentence:
    its next choice is otherwise the debris that follows a document in its pretraining data.
    """

    def rule(logits: Tensor, written: list[int]) -> None:
        phrases = missing(written)
        if not phrases:
            return
        if logits.argmax() == stop:
            logits[not_openers] = -torch.inf
        logits[stop] = -torch.inf
        needed = sum(max(map(len, spellings)) for spellings in phrases)
        forced = len(written) + needed + 8 >= max_tokens
        bonus = 100.0 if forced else 0.4 * max(0, len(written) - patience)
        bonuses: dict[int, float] = {}
        for spelling in (spelling for spellings in phrases for spelling in spellings):
            begun = max(n for n in range(len(spelling)) if not n or written[-n:] == spelling[:n])
            token = spelling[begun]
            bonuses[token] = max(bonuses.get(token, 0), (2 * bonus + 4 * begun) if begun else bonus)
        for token, amount in bonuses.items():
            # A requirement outranks the ban on repeats, which two phrases with the same words could trip.
            logits[token] = logits[token].clamp(min=-50) + amount

    return rule
