"""What an encoder-decoder model's cross-attention reads: a static slot beside each of the cache's."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

SOURCE_TOKENS = 160
_HIDDEN = -1e4


class Memory:
    def __init__(self, project: Callable[[Tensor], Tensor]) -> None:
        """`project` turns the encoder's states into every layer's keys and values, side by side."""
        self._project = project
        self.pairs = torch.empty(0)  # (layers * 2, slots, heads, source tokens, head size)
        self.bias = torch.empty(0)  # (slots, 1, 1, source tokens): hides what is past a source's end

    def fit(self, cache: Tensor) -> None:
        """Have as many slots as `cache`, keeping what they hold."""
        layers, _, slots, heads, _, head_size = cache.shape
        pairs = cache.new_zeros(2 * layers, slots, heads, SOURCE_TOKENS, head_size)
        bias = cache.new_zeros(slots, 1, 1, SOURCE_TOKENS)
        if kept := min(slots, len(self.bias)):
            pairs[:, :kept], bias[:kept] = self.pairs[:, :kept], self.bias[:kept]
        self.pairs, self.bias = pairs, bias

    def write(self, slots: Sequence[int], states: Tensor) -> None:
        parts, _, heads, _, _ = self.pairs.shape
        pairs = self._project(states).view(len(states), parts, heads, -1).permute(1, 2, 0, 3)
        for slot in slots:
            self.pairs[:, slot, :, : len(states)] = pairs
            self.bias[slot, ..., : len(states)], self.bias[slot, ..., len(states) :] = 0, _HIDDEN
