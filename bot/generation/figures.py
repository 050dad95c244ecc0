"""Prices, dates, phone numbers, links and other figures, in a form that can be compared."""

import unicodedata

import regex

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBER_WORDS = {
    **{word: value for value, word in enumerate(_UNITS.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
    **{"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9},
}
_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_MEASURES = (
    r"(?:working |business )?(?:dollars?|pounds?|euros?|cents?|percent|hours?|days?|weeks?|months?|years?)"
)
_FIGURE = regex.compile(
    rf"""
    (?P<link> (?:https?://|www\.)\S*[\w/] | [\w.+-]+@[\w-]+(?:\.[\w-]+)+
              | \b[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|gov|edu|io|co|uk|cn)\b(?:/\S*[\w/])? )
    | (?P<phone> (?<!\d)\+?(?:\(\d{{3}}\)\s?|\d{{3}}[\s.-])(?:\d{{3,4}}[\s.-])?\d{{4}}\b )
    | (?P<money> [$£€¥]\s?\d+(?:[.,]\d+)* | \d+(?:[.,]\d+)*(?=\s?(?:dollars?|pounds?|euros?|元)) )
    | (?P<time> (?<!\d)\d{{1,2}}(?::\d\d)?\s?[ap]\.?m\b )
    | (?P<number> (?<![\p{{Latin}}\d])\d+(?:[.,:]\d+)*(?!\d|D\b) )
    | (?P<word> \b(?:one|two)(?=\ {_MEASURES}\b)(?!\ day\b) | \b(?:{"|".join(list(_NUMBER_WORDS)[3:])})\b )
    | (?P<month> (?<=\b(?:in|on|of|until|from|by|since)\ |\d(?:st|nd|rd|th)?\ )(?-i:{_MONTHS})\b
               | \b(?-i:{_MONTHS})(?=\ \d) )
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


def unsupported_figures(reply: str, evidence: str) -> set[str]:
    """The figures of `reply` that `evidence` does not give.

    A price or a time of day must be one in the evidence too: "30 days" does not support "$30".
    """
    known = _figures(evidence)
    words = regex.findall(r"\w+", evidence.lower())
    known |= {*words, *(str(_NUMBER_WORDS[word]) for word in words if word in _NUMBER_WORDS)}
    known |= {number for figure in known for number in regex.findall(r"\d+(?:[.:]\d+)?", figure)}
    return _figures(reply) - known


def _figures(text: str) -> set[str]:
    return {_normal(match) for match in _FIGURE.finditer(unicodedata.normalize("NFKC", text))}


def _normal(match: regex.Match) -> str:
    text = match[0].lower()
    if match.lastgroup == "link":
        return regex.sub(r"^(?:https?://)?(?:www\.)?|/$", "", text)
    if match.lastgroup == "phone":
        return regex.sub(r"\D", "", text)
    if match.lastgroup == "word":
        return str(_NUMBER_WORDS[text])
    plain = regex.sub(r"[.:]00(?!\d)|[\s,$£€¥]|\.(?=m)", "", text)
    return f"${plain}" if match.lastgroup == "money" else plain
