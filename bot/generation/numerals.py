"""English number words as digits."""

import regex

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 10 * value for value, word in enumerate(_TENS.split(), 2)},
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 10**6, "billion": 10**9}
_WORD = "|".join([*_VALUES, *_SCALES])
_NUMBER = regex.compile(
    rf"(?<![\w.@/-])(?:{_WORD})\b(?:(?:[ -]|(?<=hundred) and )(?:{_WORD})\b){{0,8}}", regex.IGNORECASE
)
_MEASURE = regex.compile(
    r"[ -](?:working |business )?(?:dollar|pound|euro|percent|hour|days|week|month|year)"
)


def with_digits(text: str, every: bool = False) -> str:
    """Unless `every`, "one" and "two" are numbers only before a unit: "that one" asserts nothing."""

    def digits(match: regex.Match) -> str:
        words = regex.findall(rf"\b(?:{_WORD})\b", match[0].lower())
        if words in (["zero"], ["one"], ["two"]) and not (every or _MEASURE.match(text, match.end())):
            return match[0]
        total = group = 0
        for word in words:
            group = group + _VALUES[word] if word in _VALUES else (group or 1) * _SCALES[word]
            if _SCALES.get(word, 0) > 100:
                total, group = total + group, 0
        return str(total + group)

    return _NUMBER.sub(digits, text)
