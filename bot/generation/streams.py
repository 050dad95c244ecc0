"""The model as a function from tokens to the next logits, made fast by caching, batching and guessing."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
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
_MOST_ROWS = 24  # each beam takes a slot of the cache; streams past this wait their turn


class Opening(NamedTuple):
    """`tokens` begin with `trunk`. A causal model has `shifts`, and an encoder-decoder a `memory`."""

    tokens: list[int]
    trunk: Trunk
    shifts: Callable[[Tensor], Tensor] | None = None
    memory: Tensor | None = None


@dataclass
class _Stream:
    opening: Opening
    slots: list[int]  # one for each beam
    shift: Tensor | None = None
    logits: dict[tuple[int, ...], Tensor] = field(default_factory=dict)  # after each text of the last step


class _Step(NamedTuple):
    stream: _Stream
    texts: Sequence[Sequence[int]]


class Streams:
    """Safe to use from many threads, whose steps are then batched. A text that is alone guesses ahead."""

    def __init__(self, decoder: Decoder, guesser: Guesser) -> None:
        self._cache, self._guesser = KeyValues(decoder), guesser
        self._lockstep = Lockstep(self._run)
        self._room, self._rows = threading.Condition(), 0

    @contextmanager
    def open(self, opening: Opening, beams: int, deadline: Deadline) -> Iterator[Predict]:
        """Whatever is predicted from must begin with the opening's trunk."""
        trunk = len(opening.trunk.tokens)
        # What a decoder made of the same tokens under another memory must not be reused.
        reusable = opening.tokens if opening.memory is None else []
        with self._admitted(beams, deadline), torch.inference_mode(), ExitStack() as stack:
            slots = [stack.enter_context(self._cache.slot(reusable, trunk))]
            slots += [stack.enter_context(self._cache.slot([], 0)) for _ in range(1, beams)]
            if opening.memory is not None:
                self._cache.remember(slots, opening.memory)
            stream, known = _Stream(opening, slots), self._cache.slots[slots[0]].tokens
            step = stack.enter_context(self._lockstep.member())
            while len(known) + _PIECE < trunk:
                deadline.check()
                step(_Step(stream, [opening.tokens[: len(known) + _PIECE]]))

            def predict(texts: Sequence[Sequence[int]]) -> list[Tensor]:
                keys = [tuple(text) for text in texts]
                if not all(key in stream.logits for key in keys):
                    step(_Step(stream, texts))
                return [stream.logits.pop(key) for key in keys]

            yield predict

    @contextmanager
    def _admitted(self, beams: int, deadline: Deadline) -> Iterator[None]:
        with self._room:
            while not self._room.wait_for(lambda: self._rows + beams <= _MOST_ROWS, timeout=0.1):
                deadline.check()
            self._rows += beams
        try:
            yield
        finally:
            with self._room:
                self._rows -= beams
                self._room.notify_all()

    def _run(self, steps: list[_Step]) -> None:
        cache = self._cache
        rows = [
            (stream, slot, text)
            for stream, texts in steps
            for slot, text in zip(cache.branch(stream.slots, texts), texts, strict=True)
        ]
        asking = [row for row in rows if len(row[2]) > len(row[0].opening.trunk.tokens)]
        guess = self._guesser.guess(rows[0][2]) if asking and len(rows) == 1 else []
        cache.extend({slot: [*cache.rewind(slot, text), *guess] for _, slot, text in rows})
        if not asking:
            return
        logits = iter(
            cache.decoder.logits(torch.cat([self._last_states(*row, len(guess)) for row in asking]))
        )
        for stream, _ in steps:
            stream.logits.clear()
        for stream, _, text in asking:
            stream.logits |= {(*text, *guess[:right]): next(logits) for right in range(len(guess) + 1)}

    def _last_states(self, stream: _Stream, slot: int, text: Sequence[int], guessed: int) -> Tensor:
        states = self._cache.states[slot]
        if stream.shift is None and stream.opening.shifts:
            stream.shift = stream.opening.shifts(states[stream.opening.trunk.turn_ends])[-1]
        last = states[len(text) - 1 : len(text) + guessed]
        return last if stream.shift is None else last + stream.shift
