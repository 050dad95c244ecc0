"""Splitting English, Chinese and mixed text into words that remember their place."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

import regex

CLITIC = regex.compile(r"['’](?:s|re|ll|ve|d|m|t)\b", regex.IGNORECASE)
HAN = regex.compile(r"\p{Han}")
_WORD = regex.compile(
    rf"{CLITIC.pattern}|\p{{Han}}|[\w--\p{{Han}}]+|(?!\s)\X", regex.IGNORECASE | regex.VERSION1
)
_SENTENCE_BREAK = regex.compile(
    r"(?<=[.!?…][\"”')]?)(?<!\b(?:\p{Lu}|Mrs?|Ms|Dr|St|vs)\.)\s+(?!\p{Ll})|(?<=[。！？])"
)
_PLAIN = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F) if not chr(wide).isalnum()}
_PLAIN |= str.maketrans("‘’“”。、", "''\"\".,")
# A full-width stop brings its own space, but not inside a number or a link.
_WIDE_STOP = regex.compile(
    r"(?<=[。、])(?=\w)|(?<=[，！？；：])(?<!(?://|www\.)\S*)(?=[\p{L}“‘（]|(?<!\d.)\d)"
)


class Word(NamedTuple):
    """`key` is what models and comparisons see; `start` and `end` slice the original text."""

    key: str
    start: int
    end: int

    def typed(self, text: str) -> str:
        return text[self.start : self.end]


def split_words(text: str) -> list[Word]:
    """Each Chinese character, clitic, punctuation mark and emoji is a word of its own."""
    return [Word(match[0].lower().replace("’", "'"), *match.span()) for match in _WORD.finditer(text)]


def word_keys(text: str) -> list[str]:
    """The words of `text` without case or punctuation."""
    return [word.key for word in split_words(text) if word.key[-1].isalnum()]


def plain_punctuation(text: str) -> str:
    """Curly quotes and full-width marks as the English models know them. Chinese keeps its own."""
    return text if text.isascii() or HAN.search(text) else _WIDE_STOP.sub(" ", text).translate(_PLAIN)


def lower_case(text: str) -> str:
    """Lower case with every offset kept; `str.lower` makes two characters of "İ"."""
    return "".join(character.lower()[0] for character in text)


def says(text: str, phrase: str) -> bool:
    """Whether `phrase` is in `text` as whole words, whatever the case and punctuation."""
    return not unsaid(text, [phrase])


def unsaid(text: str, phrases: Iterable[str]) -> list[str]:
    words = _spaced(text)
    return [p for p in phrases if not (keys in words if (keys := _spaced(p)).strip() else _shows(text, p))]


def _shows(text: str, marks: str) -> bool:
    return plain_punctuation(marks) in plain_punctuation(text) or marks in text


@lru_cache(maxsize=64)  # a search asks about the same few phrases at every step
def _spaced(text: str) -> str:
    return f" {' '.join(word_keys(plain_punctuation(text)))} "


def sentences(text: str) -> list[str]:
    return [part for part in _SENTENCE_BREAK.split(text.strip()) if part]


def ngrams(words: list[str], n: int) -> list[tuple[str, ...]]:
    return list(zip(*(words[i:] for i in range(n)), strict=False))
