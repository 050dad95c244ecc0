"""Telling English and Chinese from each other and from other languages, by script and stop words."""

from collections.abc import Sequence

import regex

from convline.analysis.stopwords import stopwords
from convline.words import HAN, word_keys

_LATIN_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_SCRIPT = regex.compile(r"[\p{L}--[\p{Latin}\p{Han}\p{Common}]]", regex.VERSION1)


def detect_language(utterance: str, history: Sequence[str] = ()) -> str:
    """`en`, `zh` or `other`. A message with no letters, such as "👍", takes the conversation's language."""
    for text in (utterance, *history[:-5:-1]):
        if language := _language(text):
            return language
    return "en"


def _language(text: str) -> str | None:
    words = word_keys(text)
    latin = [word for word in words if _LATIN.match(word)]
    han, other = len(HAN.findall(text)), len(_OTHER_SCRIPT.findall(text))
    english = sum(word in stopwords("en") for word in latin)
    if other > 1 and other > 2 * len(latin) and 2 * other >= han:
        return "other"
    # Either language quotes names in the other's script, so the opening word counts for more.
    if han and (han >= english if HAN.match(words[0]) else han > 2 * english):
        return "zh"
    if not latin:
        return None
    marked = "¿" in text or "¡" in text
    foreign = max(
        (sum(word in stopwords(language) for word in latin), len({*latin} & _only_in(language)))
        for language in _LATIN_LANGUAGES
    )
    return "other" if marked or (foreign[0] > max(english, 1) and foreign[1]) else "en"


def _only_in(language: str) -> frozenset[str]:
    return stopwords(language) - stopwords("en")
