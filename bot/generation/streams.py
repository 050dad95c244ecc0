"""The model as a function from tokens to the next logits, made fast by caching, batching and guessing."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

import torch
from torch import Tensor

from convline.deadline import Deadline
from convline.generation.decoding import Predict
from convline.generation.guesses import Guesser
from convline.generation.prompt import Trunk
from convline.runtime.key_values import Decoder, KeyValues
from convline.runtime.lockstep import Lockstep

_PIECE = 128  # a long prompt is read this many tokens a step, so that other streams go on meanwhile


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
    def open(self, prompt: Sequence[int], trunk: Trunk, deadline: Deadline) -> Iterator[Predict]:
        """`prompt` begins with `trunk`, and whatever is predicted from must begin with it too."""
        with (
            torch.inference_mode(),
            self._cache.slot(prompt, len(trunk.tokens)) as slot,
            self._lockstep.member() as step,
        ):
            stream, known = _Stream(slot, trunk), self._cache.slots[slot].tokens
            while len(known) + _PIECE < len(trunk.tokens):
                deadline.check()
                step(_Step(stream, prompt[: len(known) + _PIECE]))

            def predict(tokens: Sequence[int]) -> Tensor:
                index = len(tokens) - stream.start
                if not (0 <= index < len(stream.logits) and known[: len(tokens)] == tokens):
                    step(_Step(stream, tokens))
                return stream.logits[len(tokens) - stream.start]

            yield predict

    def _run(self, steps: list[_Step]) -> list[None]:
        cache = self._cache
        asking = [step for step in steps if len(step.tokens) > len(step.stream.trunk.tokens)]
        guess = self._guesser.guess(steps[0].tokens) if asking and len(steps) == 1 else []
        cache.extend({stream.slot: [*cache.rewind(stream.slot, tokens), *guess] for stream, tokens in steps})
        if asking:
            states = torch.cat([self._last_states(*step, len(guess)) for step in asking])
            for (stream, tokens), own in zip(
                asking, cache.decoder.logits(states).split(1 + len(guess)), strict=True
            ):
                stream.start, stream.logits = len(tokens), list(own)
        return [None] * len(steps)

    def _last_states(self, stream: _Stream, tokens: Sequence[int], guessed: int) -> Tensor:
        states = self._cache.states[stream.slot]
        if stream.shift is None:
            stream.shift = self._shifts(states[stream.trunk.turn_ends])[-1]
        return states[len(tokens) - 1 : len(tokens) + guessed] + stream.shift
