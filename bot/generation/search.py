"""The two ways to choose the next token: sampling, of which greedy is a case, and beam search."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor

_REWARD = 1.4  # in nats
_UNPLANNED_TOKENS = 8  # how much longer than its plan a reply usually is


class Text(NamedTuple):
    tokens: list[int]
    log_chance: float = 0.0


@dataclass(frozen=True)
class Sampling:
    top_k: int = 1
    temperature: float = 1.0
    beams = 1

    @property
    def random(self) -> bool:
        return self.top_k > 1

    def score(self, text: Text, stopped: bool) -> float:
        return text.log_chance

    def extend(
        self, texts: Sequence[Text], rows: Sequence[Tensor], stops: Collection[int], rng: torch.Generator
    ) -> list[Text]:
        return [Text([*texts[0].tokens, self.choose(rows[0], rng)])]

    def choose(self, logits: Tensor, rng: torch.Generator) -> int:
        if not self.random:
            return int(logits.numpy().argmax())  # faster than torch's topk
        scores, tokens = logits.topk(self.top_k)
        return int(tokens[torch.multinomial((scores / self.temperature).softmax(-1), 1, generator=rng)])


@dataclass(frozen=True)
class BeamSearch:
    """Likelihood favours short texts, so each token up to `length` earns a reward (Huang et al. 2017)."""

    beams: int
    length: float = 17
    random = False

    def score(self, text: Text, stopped: bool) -> float:
        """Of a text that goes on, the most that it can still reach."""
        return text.log_chance + _REWARD * (min(len(text.tokens), self.length) if stopped else self.length)

    def for_plan(self, tokens: int) -> "BeamSearch":
        return replace(self, length=max(self.length, _UNPLANNED_TOKENS + tokens))

    def extend(
        self, texts: Sequence[Text], rows: Sequence[Tensor], stops: Collection[int], rng: torch.Generator
    ) -> list[Text]:
        """The likeliest `beams` that go on, and any that stop and are among the likeliest `beams` of all."""
        chances, tokens = torch.stack([*rows]).log_softmax(-1).topk(self.beams + len(stops))
        longer = [
            Text([*text.tokens, token], text.log_chance + chance)
            for text, own_chances, own_tokens in zip(texts, chances.tolist(), tokens.tolist(), strict=True)
            for chance, token in zip(own_chances, own_tokens, strict=True)
        ]
        longer.sort(key=lambda text: -text.log_chance)
        going = [text for text in longer if text.tokens[-1] not in stops][: self.beams]
        return going + [text for text in longer[: self.beams] if text.tokens[-1] in stops]


Search = Sampling | BeamSearch
