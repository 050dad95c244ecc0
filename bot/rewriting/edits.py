"""Turning pointers into edits of the text, and applying them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from convline.rewriting.encoding import END, NOTHING, UTTERANCE, Encoding
from convline.words import CLITIC, HAN

_OPENED_A_SENTENCE = re.compile(r"(?:An?|The|My|Our|Your) [a-z]")  # "The annual plan", but not "The Hobbit"


@dataclass(frozen=True)
class Edit:
    """`utterance[start:end]` gives way to `text`; for an insertion, `start == end`."""

    start: int
    end: int
    text: str


def apply_edits(utterance: str, edits: Sequence[Edit]) -> str:
    parts, cursor = [], 0
    for edit in edits:
        parts += [utterance[cursor : edit.start], edit.text]
        cursor = edit.end
    return "".join([*parts, utterance[cursor:]])


def restored_spans(edits: Sequence[Edit]) -> list[tuple[int, int]]:
    """Where each edit's text lies in the rewrite."""
    spans, shift = [], 0
    for edit in edits:
        spans.append((edit.start + shift, edit.start + shift + len(edit.text)))
        shift += len(edit.text) - (edit.end - edit.start)
    return spans


def edits_from_pointers(encoding: Encoding, pointers: Sequence[int]) -> tuple[Edit, ...]:
    """Pointer edits that touch become one edit, spaced to fit its neighbours."""
    slots = encoding.slots
    runs: list[tuple[int, int, str]] = []  # slots [first, after) give way to the text
    for at, last, source_start, source_end in zip(*[iter(pointers)] * 4, strict=False):
        if at == NOTHING:
            break
        source = slots[source_start]
        text = " ".join(source.text[source.word.start : slots[source_end].word.end].split())
        first, after = at, at if last == NOTHING else last + 1
        if runs and runs[-1][1] == at:
            first, _, earlier = runs.pop()
            text = earlier + _gap(earlier, text) + text
        runs.append((first, after, text))
    return tuple(_place(encoding, *run) for run in runs)


def _place(encoding: Encoding, first: int, after: int, text: str) -> Edit:
    slots, utterance = encoding.slots, encoding.utterance
    previous = slots[first - 1].word.end if slots[first - 1].region == UTTERANCE else None
    start = slots[first].word.start
    if first == after:
        start = end = start if previous is None else previous
    else:
        end = slots[after - 1].word.end
        if previous is not None and (not text or CLITIC.match(text)):
            start = previous
        elif not text and slots[after].region != END:
            end = slots[after].word.start
    before, following = utterance[:start], utterance[end:]
    if before.strip() and _OPENED_A_SENTENCE.match(text):
        text = text[0].lower() + text[1:]
    return Edit(start, end, _gap(before, text) + text + _gap(text or before, following))


def _gap(left: str, right: str) -> str:
    """The space, if any, that belongs between two pieces of text."""
    if not left or not right or left[-1].isspace() or left[-1] in "([“$£€-/":
        return ""
    if HAN.match(left[-1]) or HAN.match(right[0]) or left[-1] in "，。？！、：；《":
        return ""
    return " " if right[0].isalnum() or right[0] in "([“$£€" else ""
