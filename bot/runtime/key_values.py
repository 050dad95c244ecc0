"""The key-value cache: a static slot for each stream being decoded, and a pool of earlier conversations.

A stream reuses only the part of a cache whose tokens are the same as its own prompt's, which it would have
computed alike. So nothing passes from one conversation to another, and dropping a cache loses only time.
"""

import mmap
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count, takewhile
from typing import Protocol

import torch
from torch import Tensor

from convline.runtime.memory import Memory

BLOCK = 128  # a slot's capacity is a multiple of this
POOL_BYTES = 256 * 2**20  # the limit for the pool, and for the slots while none is in use


class Decoder(Protocol):
    width: int
    vocabulary: int
    pairs: Tensor  # keys and values, (layers, 2, slots, heads, capacity, head size)
    memory: Memory | None  # an encoder-decoder's

    def use(self, pairs: Tensor) -> None: ...

    def run(self, slots: range, lengths: Sequence[int], tokens: Tensor) -> Tensor:
        """Put `tokens` (slots, new) after each slot's first `lengths`. Returns their last states."""

    def logits(self, states: Tensor) -> Tensor:
        """(rows, vocabulary), on the CPU."""


@dataclass(eq=False)
class Known:
    """What a cache holds. The first `trunk` tokens are those that the conversation's next turn repeats."""

    tokens: list[int] = field(default_factory=list)
    trunk: int = 0


class KeyValues:
    def __init__(self, decoder: Decoder, budget: int = POOL_BYTES) -> None:
        self.decoder, self._budget = decoder, budget
        self.slots: list[Known] = []
        self.states = torch.empty(0, 0, decoder.width, device=decoder.pairs.device)  # after the last layer
        self._busy: set[int] = set()
        self._pool: dict[Known, tuple[Tensor, Tensor]] = {}  # oldest first
        self._lock = threading.Lock()

    @contextmanager
    def slot(self, prompt: Sequence[int], trunk: int) -> Iterator[int]:
        """The lowest free slot, holding as much of `prompt` as is known."""
        with self._lock:
            slot = next(index for index in count() if index not in self._busy)
            self._reserve(slot + 1, len(prompt))
            self._fill(slot, prompt, trunk)
            self._busy.add(slot)
        try:
            yield slot
        finally:
            with self._lock:
                self._busy.remove(slot)
                if not self._busy and self.decoder.pairs.nbytes > self._budget:
                    self._shrink()

    def remember(self, slots: Sequence[int], states: Tensor) -> None:
        """Give `slots` the encoder's states to attend to."""
        assert self.decoder.memory
        with self._lock:
            self.decoder.memory.write(slots, states)

    def branch(self, slots: Sequence[int], texts: Sequence[Sequence[int]]) -> list[int]:
        """One of `slots` for each text. Where two go on from the same slot, a dead beam's gets a copy."""
        if len(slots) == 1:
            return [*slots]
        parents = [max(slots, key=lambda s: common_length(self.slots[s].tokens, text)) for text in texts]
        spare, places = [slot for slot in slots if slot not in parents], []
        for parent in parents:
            places.append(self._copy(parent, spare.pop(0)) if parent in places else parent)
        return places

    def rewind(self, slot: int, tokens: Sequence[int]) -> Sequence[int]:
        """Forget whatever is not a prefix of `tokens`, and return the rest of them, at least the last."""
        known = self.slots[slot].tokens
        del known[common_length(known, tokens[:-1]) :]
        return tokens[len(known) :]

    def extend(self, additions: dict[int, Sequence[int]]) -> None:
        """Append tokens to slots. All but the last of each go alone; the last ones go in one batch."""
        with self._lock:
            if len(additions) == 1:
                self._run(additions)
                return
            for slot, tokens in additions.items():
                if len(tokens) > 1:
                    self._run({slot: tokens[:-1]})
            self._run({slot: tokens[-1:] for slot, tokens in additions.items()})

    def _copy(self, source: int, slot: int) -> int:
        tokens, known = self.slots[source].tokens, self.slots[slot].tokens
        same = common_length(tokens, known)
        with self._lock:
            parts = self._contents(slot, len(tokens)), self._contents(source, len(tokens))
            for target, part in zip(*parts, strict=True):
                target[..., same:, :] = part[..., same:, :]
            known[:] = tokens
        return slot

    def _run(self, additions: dict[int, Sequence[int]]) -> None:
        """A batch is a run of slots. One in between gets a filler token, past the end of what it holds."""
        slots = range(min(additions), max(additions) + 1)
        tokens = torch.tensor([additions.get(slot, [0]) for slot in slots])
        lengths = [len(self.slots[slot].tokens) for slot in slots]
        self._reserve(0, max(lengths) + tokens.shape[1])
        for slot, length, states in zip(
            slots, lengths, self.decoder.run(slots, lengths, tokens), strict=True
        ):
            if slot in additions:
                self.states[slot, length : length + len(states)] = states
                self.slots[slot].tokens += additions[slot]

    def _fill(self, slot: int, prompt: Sequence[int], trunk: int) -> None:
        """A conversation's cache stays in its slot, and is copied out only when another needs the room."""
        own = self.slots[slot]
        idle = {known: index for index, known in enumerate(self.slots) if index not in self._busy}
        shared = {known: common_length(known.tokens, prompt) for known in (own, *idle, *self._pool)}
        best = max(shared, key=shared.__getitem__)
        length, outdated = shared[best], shared[best] >= best.trunk
        if shared[own] < own.trunk:
            self._keep(slot)
        if best is not own:
            source = self._contents(idle[best], length) if best in idle else self._pool[best]
            for target, part in zip(self._contents(slot, length), source, strict=True):
                target.copy_(part[..., :length, :])
            if outdated:
                self._pool.pop(best, None)
                best.trunk = 0
        self.slots[slot] = Known(list(prompt[:length]), trunk)
        self._trim()

    def _shrink(self) -> None:
        """Give back the memory that a burst or a very long prompt took."""
        for slot, known in enumerate(self.slots):
            if known.trunk:
                self._keep(slot)
                self._trim()
        self.decoder.use(self.decoder.pairs[:, :, :0, :, :0].clone())
        self.slots, self.states = [], self.states[:0, :0].clone()

    def _keep(self, slot: int) -> None:
        pairs, states = self._contents(slot, len(self.slots[slot].tokens))
        self._pool[self.slots[slot]] = _returnable_copy(pairs), _returnable_copy(states)

    def _trim(self) -> None:
        while sum(part.nbytes for parts in self._pool.values() for part in parts) > self._budget:
            del self._pool[next(iter(self._pool))]

    def _contents(self, slot: int, length: int) -> tuple[Tensor, Tensor]:
        return self.decoder.pairs[:, :, slot, :, :length], self.states[slot, :length]

    def _reserve(self, slots: int, tokens: int) -> None:
        """Grow to at least this size, by enough that it is seldom needed."""
        old, states = self.decoder.pairs, self.states
        had_slots, had_tokens, width = states.shape
        if slots <= had_slots and tokens <= had_tokens:
            return
        slots = had_slots if slots <= had_slots else max(slots, had_slots + min(had_slots, 4))
        tokens = had_tokens if tokens <= had_tokens else (tokens // BLOCK + 2) * BLOCK
        # Zeros, since a masked-out NaN would still spoil a weighted sum.
        pairs = old.new_zeros(*old.shape[:2], slots, old.shape[3], tokens, old.shape[5])
        pairs[:, :, :had_slots, :, :had_tokens] = old
        grown = states.new_zeros(slots, tokens, width)
        grown[:had_slots, :had_tokens] = states
        self.decoder.use(pairs)
        self.states = grown
        self.slots += [Known() for _ in range(slots - had_slots)]


def _returnable_copy(tensor: Tensor) -> Tensor:
    """In pages of its own. malloc would keep what each thread has freed, many times the pool's limit."""
    if not tensor.is_cpu or not tensor.numel():
        return tensor.clone()
    pages = mmap.mmap(-1, tensor.nbytes, access=mmap.ACCESS_COPY)
    return torch.frombuffer(pages, dtype=tensor.dtype).view(tensor.shape).copy_(tensor)


def common_length(left: Sequence[int], right: Sequence[int]) -> int:
    shorter = min(len(left), len(right))
    if left[:shorter] == right[:shorter]:
        return shorter
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False)))
