"""The decoding loop, and the rules that shape each choice of token."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from convline.deadline import Deadline
from convline.generation.grid import GridSearch, Spellings
from convline.generation.search import Search, Text

Predict = Callable[[Sequence[Sequence[int]]], list[Tensor]]  # from each text so far, the next logits
Rule = Callable[[Tensor, list[int]], None]  # changes the logits in place, given the tokens written so far


@dataclass(frozen=True)
class Decoding:
    search: Search | GridSearch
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
    best: Text | None = None  # of the texts that have stopped
    final = partial(search.score, stopped=True)
    while going and len(going[0].tokens) < decoding.max_tokens:
        deadline.check()
        rows = predict([[*prompt, *text.tokens] for text in going])
        for text, logits in zip(going, rows, strict=True):
            for rule in decoding.rules:
                rule(logits, text.tokens)
        longer = search.extend(going, rows, decoding.stops, rng)
        going = [text for text in longer if text.tokens[-1] not in decoding.stops]
        stopped = [text for text in longer if text.tokens[-1] in decoding.stops]
        best = max([best, *stopped] if best else stopped, key=final, default=None)
        if best and all(search.score(text, stopped=False) <= final(best) for text in going):
            break
    return (best or going[0]).tokens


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
