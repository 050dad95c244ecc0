"""Beam search for a text that must say some phrases (dynamic beam allocation; Post and Vilar 2018)."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import groupby

import torch
from torch import Tensor

from convline.generation.search import Text

Spellings = Sequence[Sequence[int]]  # the ways one phrase can be tokenised

_FREE_CHOICES = 3
_TOKEN_COST = 1.5  # in nats: what a phrase's token that is still to be written is expected to cost
_NOISE = 0.4  # the scale of the Gumbel noise that a random search adds to each log-probability
_FLOOR = -50.0  # a requirement outranks the ban on repeats, which two phrases with the same words could trip


@dataclass(frozen=True)
class GridSearch:
    """The beams are spread over texts with more and less left to say, so a phrase goes where it is likeliest.

    A text cannot stop while anything is `missing`, and pays in full for going on past its natural end.
    """

    missing: Callable[[list[int]], Sequence[Spellings]]
    random: bool = False  # for a retry, which must not find the same text again
    beams = 8

    def score(self, text: Text, stopped: bool) -> float:
        return text.log_chance / len(text.tokens)

    def extend(
        self, texts: Sequence[Text], rows: Sequence[Tensor], stops: Collection[int], rng: torch.Generator
    ) -> list[Text]:
        """The text with the least left to say is first."""
        longer, table = [], torch.stack([*rows]).log_softmax(-1)
        if self.random:
            table -= _NOISE * torch.empty(table.shape[1]).exponential_(generator=rng).log()
        for text, chances in zip(texts, table, strict=True):
            needed = {rest[0] for phrase in self._rests(text) for rest in phrase}
            free = set(chances.topk(_FREE_CHOICES).indices.tolist())
            tokens = sorted(needed | free - set(stops) if needed else free)
            for token, chance in zip(tokens, chances[tokens].clamp(min=_FLOOR).tolist(), strict=True):
                longer.append(Text([*text.tokens, token], text.log_chance + chance))
        return self._allocate([text for text in longer if text.tokens[-1] not in stops]) + [
            text for text in longer if text.tokens[-1] in stops
        ]

    def _allocate(self, texts: Sequence[Text]) -> list[Text]:
        """The best of each bank come before any bank's second best."""
        lefts = [sum(min(map(len, phrase)) for phrase in self._rests(text)) for text in texts]
        banked = sorted(zip(lefts, texts, strict=True), key=lambda item: (item[0], -item[1].log_chance))
        ranked = [
            (place, _TOKEN_COST * left - text.log_chance, text)
            for _, bank in groupby(banked, key=lambda item: item[0])
            for place, (left, text) in enumerate(bank)
        ]
        return [text for *_, text in [ranked[0], *sorted(ranked[1:])[: self.beams - 1]]]

    def _rests(self, text: Text) -> list[Spellings]:
        """What is left to write of each spelling of each missing phrase."""

        def rest(spelling: Sequence[int]) -> Sequence[int]:
            begun = (n for n in range(len(spelling)) if not n or text.tokens[-n:] == spelling[:n])
            return spelling[max(begun) :]

        return [[*map(rest, phrase)] for phrase in self.missing(text.tokens)]
