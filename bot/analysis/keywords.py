"""Convlines of a given reply (DiSCoL, section 3.2), for training data that has none."""

from functools import cache
from typing import Any

from convline.analysis.language import detect_language
from convline.analysis.stopwords import stopwords
from convline.words import says, word_keys

_FILLER = frozenset(
    "ah aw cool gonna good great guess ha haha hey hmm kinda lol lot nice nope omg ooh pretty sounds thing "
    "things wow yeah yep yup".split()
)


def discol_convlines(text: str) -> tuple[str, ...]:
    """The paper's rule: YAKE's 3-grams, then the 2-grams and words that no earlier phrase includes.

    They may overlap, and their order is YAKE's ranking, which says little of where they stand in `text`.
    """
    chosen: list[str] = []
    for phrase in _candidates(text):
        # YAKE drops clitics, and finds "team coach" in "the team's coach".
        if says(text, phrase) and not any(says(earlier, phrase) for earlier in chosen):
            chosen.append(phrase)
    return tuple(chosen)


def extract_convlines(text: str, limit: int = 3) -> tuple[str, ...]:
    """What a planner learns: up to `limit` phrases that share no word, in the order they appear."""
    chosen: list[str] = []
    taken = set(_FILLER)
    for phrase in _candidates(text):
        words = set(word_keys(phrase)) - stopwords("en")
        if phrase in text and words and not words & taken and len(chosen) < limit:
            chosen.append(phrase)
            taken |= words
    return tuple(sorted(chosen, key=text.index))


def _candidates(text: str) -> list[str]:
    if detect_language(text) == "zh":
        from convline.analysis.chinese import chinese_keywords

        return chinese_keywords(text)
    ranked = [phrase for phrase, _ in _yake().extract_keywords(text)]
    return sorted(ranked, key=lambda phrase: -len(phrase.split()))


@cache
def _yake() -> Any:
    import yake

    return yake.KeywordExtractor(lan="en", n=3, top=20)
