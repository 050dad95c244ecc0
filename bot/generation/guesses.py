"""Guessing the next few tokens, for speculative decoding. A wrong guess costs time and changes nothing."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import torch
from torch import Tensor

_ORDER = 3  # the longest context, in tokens
_MIN_COUNT = 3  # rarer phrases, which may be private, are not stored
_MOST = 6
_WORTHWHILE = 0.2  # a guess must be this likely to repay its row in the matrix products
# How often a match of 0, 1, 2 or 3 tokens with the prompt goes on as the prompt does.
_COPY_CHANCE = (0.0, 0.25, 0.55, 0.75)


def count_habits(texts: Iterable[Sequence[int]]) -> Tensor:
    """Rows of a context (padded on the left with -1), its likeliest next token and that one's percentage."""
    counts: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
    for tokens in texts:
        for end in range(1, len(tokens)):
            for start in range(max(0, end - _ORDER), end):
                counts[tuple(tokens[start:end])][tokens[end]] += 1
    rows = [
        [*[-1] * (_ORDER - len(context)), *context, token, 100 * times // (following.total() + 1)]
        for context, following in counts.items()
        for token, times in following.most_common(1)
        if times >= _MIN_COUNT
    ]
    return torch.tensor(rows, dtype=torch.int32).view(-1, _ORDER + 2)


def merge_habits(earlier: Tensor, later: Tensor) -> Tensor:
    """Where both know a context, `later` holds."""
    rows = {tuple(row[:_ORDER]): row for row in torch.cat([earlier, later]).tolist()}
    return later.new_tensor(list(rows.values())).view(-1, _ORDER + 2)


class Guesser:
    """A reply repeats its plan, notes and the user's words; between them come its data's habits."""

    def __init__(self, habits: Tensor) -> None:
        self._habits = {
            tuple(token for token in context if token >= 0): (percent / 100, following)
            for *context, following, percent in habits.tolist()
        }

    def guess(self, tokens: Sequence[int]) -> list[int]:
        text, chance = list(tokens), 1.0
        while len(text) < len(tokens) + _MOST:
            likelihood, token = max(self._habit(text), _copy(text))
            if (chance := chance * likelihood) < _WORTHWHILE:
                break
            text.append(token)
        return text[len(tokens) :]

    def _habit(self, text: list[int]) -> tuple[float, int]:
        found = (self._habits.get(tuple(text[-length:])) for length in range(_ORDER, 0, -1))
        return next(filter(None, found), (0.0, 0))


def _copy(text: list[int]) -> tuple[float, int]:
    """What followed the latest of the longest earlier matches with the end of `text`."""
    best, last = (0.0, 0), text[-1]
    for end in [index for index, token in enumerate(text[:-1], 1) if token == last]:
        length = max(n for n in range(1, _ORDER + 1) if text[max(0, end - n) : end] == text[-n:])
        if _COPY_CHANCE[length] >= best[0]:
            best = _COPY_CHANCE[length], text[end]
    return best
