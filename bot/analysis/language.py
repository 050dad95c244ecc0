"""Telling English and Chinese from each other and from other languages, by script and stop words."""

from collections.abc import Sequence
from functools import cache

import regex

from convline.analysis.stopwords import stopwords
from convline.words import HAN, word_keys

_LATIN_LANGUAGES = ("de", "es", "fr", "it", "nl", "pt")
# Their stop words that English chat uses too, or names in it: "im ready to die", "Los Angeles".
_ALSO_ENGLISH = frozenset(
    "al art ben bin bravo car con da dan de del den di die door dude el est fine ha hat her im la las le "
    "long lo los ma man men met mi nice non oh ok per plus pro san sin son ta tag ton u ur van via "
    "war".split()
)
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
    if han and (han >= english if words and HAN.match(words[0]) else han > 2 * english):
        return "zh"
    if not latin:
        return None
    foreign = max(len({*latin} & _only_in(language)) for language in _LATIN_LANGUAGES)
    return "other" if "¿" in text or "¡" in text or foreign > max(english, 1) else "en"


@cache
def _only_in(language: str) -> frozenset[str]:
    words = stopwords(language) - stopwords("en") - _ALSO_ENGLISH
    return frozenset(word for word in words if len(word) > 1)
