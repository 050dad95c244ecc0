"""Deriving pointer labels from a correct rewrite. The rewrite itself never reaches the model."""

from collections import defaultdict
from typing import NamedTuple

from convline.rewriting.encoding import GLUE, NOTHING, UTTERANCE, Encoding
from convline.rewriting.model import MAX_SPAN
from convline.words import split_words

# Keeping a typed word is free. Deleting costs more than copying, so typed words are kept where they can be.
_GLUE, _COPY, _DELETE, _SKIP_MARK, _SKIP_WORD = 0.9, 1.0, 1.05, 0.3, 3.0


class Alignment(NamedTuple):
    pointers: list[int]  # four for each edit
    missing: list[str]  # words of the rewrite that no edit can supply


def align(encoding: Encoding, rewrite: str) -> Alignment:
    """The cheapest edits that bring the utterance closest to `rewrite`, ignoring case and final marks."""
    own = [index for index, slot in enumerate(encoding.slots) if slot.region == UTTERANCE]
    typed = _without_final_marks([encoding.slots[index].word.key for index in own])
    target = _without_final_marks([word.key for word in split_words(rewrite)])
    if typed == target:
        return Alignment([], [])
    copies = _copies(encoding, target)
    # best[i, j] holds the cost from typed[i:] and target[j:] on, the next cell, and the span copied.
    best: dict[tuple[int, int], tuple[float, int, int, tuple[int, int] | None]] = {}
    for i in range(len(typed), -1, -1):
        for j in range(len(target), -1, -1):
            moves: list[tuple[float, int, int, tuple[int, int] | None]] = []
            if i < len(typed) and j < len(target) and typed[i] == target[j]:
                moves.append((0, i + 1, j + 1, None))
            if i < len(typed):
                moves.append((_DELETE, i + 1, j, None))
            if j < len(target):
                moves += [(cost, i, j + span[1] - span[0] + 1, span) for cost, span in copies[j]]
                moves.append((_SKIP_WORD if target[j][-1].isalnum() else _SKIP_MARK, i, j + 1, None))
            totals = [(round(cost + best[a, b][0], 2), a, b, span) for cost, a, b, span in moves]
            best[i, j] = min(totals, key=lambda move: move[0], default=(0, i, j, None))

    edits: list[list[int]] = []
    missing = []
    i = j = 0
    while (i, j) != (len(typed), len(target)):
        _, next_i, next_j, span = best[i, j]
        slot = own[0] + i
        after_deletion = bool(edits) and edits[-1][1:3] == [slot - 1, NOTHING]
        if span and after_deletion:
            edits[-1][2:] = span
        elif span:
            edits.append([slot, NOTHING, *span])
        elif next_j == j and after_deletion and slot - edits[-1][0] < MAX_SPAN:
            edits[-1][1] = slot
        elif next_j == j:
            edits.append([slot, slot, NOTHING, NOTHING])
        elif next_i == i and target[j][-1].isalnum():
            missing.append(target[j])
        i, j = next_i, next_j
    return Alignment([pointer for edit in edits for pointer in edit], missing)


def _copies(encoding: Encoding, target: list[str]) -> list[list[tuple[float, tuple[int, int]]]]:
    """For each place in `target`, the spans of slots that spell what follows: longest first, the latest."""
    slots = encoding.slots
    places = defaultdict(list)
    for index, slot in enumerate(slots):
        if slot.region > 0 or slot.region == GLUE:
            places[slot.word.key].append(index)
    copies = []
    for j, key in enumerate(target):
        by_length: dict[int, tuple[float, tuple[int, int]]] = {}
        for start in reversed(places[key]):
            if slots[start].region == GLUE:
                by_length[1] = (_GLUE, (start, start))
                continue
            for end, wanted in enumerate(target[j : j + MAX_SPAN], start):
                if slots[end].region != slots[start].region or slots[end].word.key != wanted:
                    break
                by_length.setdefault(end - start + 1, (_COPY, (start, end)))
        copies.append([by_length[length] for length in sorted(by_length, reverse=True)])
    return copies


def _without_final_marks(keys: list[str]) -> list[str]:
    while keys and keys[-1] in "?.!？。！":
        keys.pop()
    return keys
