"""The model as a function from tokens to the next logits, made fast by caching, batching and guessing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from convline.generation.decoding import Predict
from convline.generation.guesses import Guesser
from convline.generation.prompt import Trunk
from convline.runtime.key_values import Decoder, KeyValues
from convline.runtime.lockstep import Lockstep


@dataclass
class _Stream:
    slot: int
    trunk: Trunk
    shift: Tensor | None = None
    start: int = 0  # `logits[i]` follows the slot's first `start + i` tokens
    logits: list[Tensor] = field(default_factory=list)


class _Step(NamedTuple):
    stream: _Stream
    tokens: Sequence[int]


class Streams:
    """Safe to use from many threads, whose steps are then batched. A stream that is alone guesses ahead."""

    def __init__(self, decoder: Decoder, shifts: Callable[[Tensor], Tensor], guesser: Guesser) -> None:
        self._cache, self._shifts, self._guesser = KeyValues(decoder), shifts, guesser
        self._lockstep = Lockstep(self._run)

    @contextmanager
    def open(self, prompt: Sequence[int], trunk: Trunk) -> Iterator[Predict]:
        """`prompt` begins with `trunk`, and whatever is predicted from must begin with it too."""
        with (
            torch.inference_mode(),
            self._cache.slot(prompt, len(trunk.tokens)) as slot,
            self._lockstep.member() as step,
        ):
            stream, known = _Stream(slot, trunk), self._cache.slots[slot].tokens

            def predict(tokens: Sequence[int]) -> Tensor:
                index = len(tokens) - stream.start
                if not (0 <= index < len(stream.logits) and known[: len(tokens)] == tokens):
                    step(_Step(stream, tokens))
                return stream.logits[len(tokens) - stream.start]

            yield predict

    def _run(self, steps: list[_Step]) -> list[None]:
        cache = self._cache
        guess = self._guesser.guess(steps[0].tokens) if len(steps) == 1 else []
        cache.extend({stream.slot: [*cache.rewind(stream.slot, tokens), *guess] for stream, tokens in steps})
        rows = []
        for stream, tokens in steps:
            states = cache.states[stream.slot]
            if stream.shift is None:
                stream.shift = self._shifts(states[stream.trunk.turn_ends])[-1]
            rows.append(states[len(tokens) - 1 : len(tokens) + len(guess)] + stream.shift)
        logits = cache.decoder.logits(torch.cat(rows)).split(1 + len(guess))
        for (stream, tokens), own in zip(steps, logits, strict=True):
            stream.start, stream.logits = len(tokens), list(own)
        return [None] * len(steps)
