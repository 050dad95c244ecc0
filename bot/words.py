"""Splitting English, Chinese and mixed text into words that remember their place."""

from typing import NamedTuple

import regex

CLITIC = regex.compile(r"['’](?:s|re|ll|ve|d|m|t)\b", regex.IGNORECASE)
HAN = regex.compile(r"\p{Han}")
_WORD = regex.compile(
    rf"{CLITIC.pattern}|\p{{Han}}|[\w--\p{{Han}}]+|(?!\s)\X", regex.IGNORECASE | regex.VERSION1
)


class Word(NamedTuple):
    """`key` is what models and comparisons see; `start` and `end` slice the original text."""

    key: str
    start: int
    end: int


def split_words(text: str) -> list[Word]:
    """Each Chinese character, clitic, punctuation mark and emoji is a word of its own."""
    return [Word(match[0].lower().replace("’", "'"), *match.span()) for match in _WORD.finditer(text)]


def word_keys(text: str) -> list[str]:
    """The words of `text` without case or punctuation."""
    return [word.key for word in split_words(text) if word.key[-1].isalnum()]
