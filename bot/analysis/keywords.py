"""Convlines of a given reply (DiSCoL, section 3.2), for training data that has none."""

from functools import cache
from typing import Any

from convline.analysis.language import detect_language
from convline.analysis.stopwords import stopwords
from convline.words import word_keys

_FILLER = frozenset(
    "ah aw cool gonna good great guess ha haha hey hmm kinda lol lot nice nope omg ooh pretty sounds thing "
    "things wow yeah yep yup".split()
)


def extract_convlines(text: str, limit: int = 3) -> tuple[str, ...]:
    """Up to `limit` key phrases of `text` that share no word, in the order they appear."""
    if detect_language(text) == "zh":
        from convline.analysis.chinese import chinese_keywords

        candidates = chinese_keywords(text)
    else:
        # DiSCoL takes 3-grams, then the 2-grams and single words that those do not contain.
        ranked = [phrase for phrase, _ in _yake().extract_keywords(text)]
        candidates = sorted(ranked, key=lambda phrase: -len(phrase.split()))
    chosen: list[str] = []
    taken = set(_FILLER)
    for phrase in candidates:
        words = set(word_keys(phrase)) - stopwords("en")
        if phrase in text and words and not words & taken and len(chosen) < limit:
            chosen.append(phrase)
            taken |= words
    return tuple(sorted(chosen, key=text.index))


@cache
def _yake() -> Any:
    import yake

    return yake.KeywordExtractor(lan="en", n=3, top=20)
