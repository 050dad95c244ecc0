"""What the rewriter reads, and the slots that its pointers choose from.

    tokens  [CLS] older turn [SEP] newer turn [SEP] utterance [SEP]
    slots   NOTHING, the glue words, the history's words, the utterance's words, END

Only the history and the utterance go in. The pointer paper's section 3.1 also splices in the correct
rewrite, which leaks the answer; here it only yields labels (`convline.training.alignment`).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from convline.runtime.batching import padded
from convline.runtime.pieces import WordPieces
from convline.words import Word, split_words

NOTHING = 0  # the slot that means "no more edits", "replace nothing" or "copy nothing"
# A slot's region. Positive regions are turns of the history, counted backwards.
UTTERANCE, END, GLUE, UNUSABLE = 0, -1, -2, -3

RECENT_TURNS = 8
MAX_UTTERANCE_TOKENS = 160
_HISTORY_TOKENS = 160
_TURN_WORDS = 64
_OPENING_WORDS = 16
OPENING = RECENT_TURNS + 1  # the first turn often names the subject, so it is always read


class Slot(NamedTuple):
    region: int
    word: Word
    text: str  # the turn that `word` is a slice of
    token: int


@dataclass(frozen=True)
class Encoding:
    utterance: str
    tokens: list[int]
    turns: list[int]  # for each token, its turn's region
    shared: list[int]  # for each token, whether its word is in both the history and the utterance
    slots: list[Slot]


class Batch(NamedTuple):
    tokens: Tensor  # (batch, tokens), as are the next three
    mask: Tensor
    turns: Tensor
    shared: Tensor
    slot_tokens: Tensor  # (batch, slots)
    regions: Tensor  # (batch, slots)


def encode(utterance: str, history: Sequence[str], pieces: WordPieces, glue: Sequence[str]) -> Encoding:
    window = _window(history, pieces)
    own = split_words(utterance)
    common = {word.key for _, _, words in window for word in words} & {word.key for word in own}
    blank = Word("", len(utterance), len(utterance))
    slots = [Slot(UNUSABLE, blank, "", 0), *(Slot(GLUE, Word(word, 0, len(word)), word, 0) for word in glue)]
    tokens, turns, shared = [pieces.opening], [UTTERANCE], [0]
    for region, text, words in [*window, (UTTERANCE, utterance, own)]:
        for word in words:
            slots.append(Slot(region, word, text, len(tokens)))
            tokens += pieces.of(word.typed(text))
            shared += [int(word.key in common)] * (len(tokens) - len(shared))
        tokens.append(pieces.separator)
        shared.append(0)
        turns += [region] * (len(tokens) - len(turns))
    slots.append(Slot(END, blank, utterance, len(tokens) - 1))
    return Encoding(utterance, tokens, turns, shared, slots)


def collate(encodings: Sequence[Encoding], device: torch.device) -> Batch:
    tensors = (
        padded([item.tokens for item in encodings]),
        padded([[1] * len(item.tokens) for item in encodings]),
        padded([item.turns for item in encodings]),
        padded([item.shared for item in encodings]),
        padded([[slot.token for slot in item.slots] for item in encodings]),
        padded([[slot.region for slot in item.slots] for item in encodings], UNUSABLE),
    )
    return Batch(*(tensor.to(device) for tensor in tensors))


def _window(history: Sequence[str], pieces: WordPieces) -> list[tuple[int, str, list[Word]]]:
    """The opening turn and as many recent turns as fit, oldest first."""
    window: list[tuple[int, str, list[Word]]] = []
    room = _HISTORY_TOKENS
    for distance, text in enumerate(reversed(history[-RECENT_TURNS:]), 1):
        words = split_words(text)[:_TURN_WORDS]
        while (size := pieces.count(text, words)) > room and not window:
            words.pop()
        if size > room:
            break
        room -= size
        window.append((distance, text, words))
    if len(window) < len(history):
        window.append((OPENING, history[0], split_words(history[0])[:_OPENING_WORDS]))
    return window[::-1]
