"""Key-value caches: one for each stream being decoded, and a pool of finished ones to start from."""

import threading
from collections.abc import Sequence
from itertools import takewhile

import torch
from torch import Tensor

_SPARE_TOKENS = 96


class KeyValues:
    """Everything the backbone has computed for `tokens`."""

    def __init__(self, tokens: list[int], pairs: Tensor, states: Tensor) -> None:
        self.tokens = tokens
        self.pairs = pairs  # (layers, 2, heads, capacity, head size)
        self.states = states  # (capacity, hidden), after the last layer

    def rewind(self, tokens: Sequence[int]) -> Sequence[int]:
        """Forget whatever is not a prefix of `tokens`, and return the rest of them, at least the last."""
        del self.tokens[_common(self.tokens, tokens[:-1]) :]
        return tokens[len(self.tokens) :]

    def reserve(self, tokens: int) -> None:
        """Make room for `tokens` more."""
        if len(self.tokens) + tokens > len(self.states):
            larger = self.prefix(len(self.tokens), tokens)
            self.pairs, self.states = larger.pairs, larger.states

    def prefix(self, length: int, room: int) -> "KeyValues":
        """A copy of the first `length` tokens, with room for more."""
        capacity = length + room + _SPARE_TOKENS
        pairs = self.pairs.new_empty(*self.pairs.shape[:3], capacity, self.pairs.shape[4])
        states = self.states.new_empty(capacity, self.states.shape[1])
        pairs[..., :length, :] = self.pairs[..., :length, :]
        states[:length] = self.states[:length]
        return KeyValues(self.tokens[:length], pairs, states)


class PrefixPool:
    """Finished caches, up to `budget` bytes.

    A stream takes only the part whose tokens are the same as its own prompt's, which it would have computed
    alike. So nothing passes from one conversation to another, and dropping the pool loses only time.
    """

    def __init__(self, empty: KeyValues, budget: int = 256 * 2**20) -> None:
        self._empty, self._budget = empty, budget
        self._caches: list[KeyValues] = []  # oldest first
        self._lock = threading.Lock()

    @torch.inference_mode()
    def start(self, prompt: Sequence[int]) -> KeyValues:
        """A new cache holding as much of `prompt` as is known, short of its last token."""
        with self._lock:
            matches = [(_common(cache.tokens, prompt[:-1]), cache) for cache in [self._empty, *self._caches]]
            length, best = max(matches, key=lambda match: match[0])
            if best is not self._empty and length > len(best.tokens) / 2:
                self._caches.remove(best)  # an earlier turn of this conversation, which the new one outdates
        return best.prefix(length, len(prompt) - length)

    def keep(self, cache: KeyValues) -> None:
        with self._lock:
            self._caches.append(cache)
            while sum(item.pairs.nbytes + item.states.nbytes for item in self._caches) > self._budget:
                del self._caches[0]


def _common(left: Sequence[int], right: Sequence[int]) -> int:
    if left == right:
        return len(left)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(left, right, strict=False)))
