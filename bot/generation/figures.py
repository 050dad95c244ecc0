"""Prices, dates, phone numbers, links and other figures, in a form that can be compared."""

import unicodedata
from typing import NamedTuple

import regex

from convline.generation.numerals import with_digits

_MONTHS = "January|February|March|April|May|June|July|August|September|October|November|December"
_CURRENCIES = {"$": "dollar", "£": "pound", "€": "euro", "¥": "元", "块": "元", "%": "percent"}
_STRICT_UNITS = ("dollar", "pound", "euro", "元", "link", "phone", "month name")
_FIGURE = regex.compile(
    rf"""
    (?<![\w.+@-])(?P<link> (?:https?://|www\.)\S*[\w/] | [\w.+-]++@[\w-]++(?:\.[\w-]++)+
        | [\w-]++(?:\.[\w-]++){{0,4}}?\.(?:(?:com|org|net|gov|edu|io|co|uk|cn)\b|[a-z]{{2,}}(?=/))
          (?:\.[a-z]+)?(?:/\S*[\w/])? )
    | (?<!\d)(?P<phone> \+?(?:\(\d{{3}}\)\s?|\d{{3}}[\s.-])(?:\d{{3,4}}[\s.-])?\d{{4}}\b )
    | (?P<month> (?<=\b(?:in|on|of|until|from|by|since)\ |\d(?:st|nd|rd|th)?\ )(?-i:{_MONTHS})\b
        | \b(?-i:{_MONTHS})(?=\ \d) )
    | (?:(?P<unit>[$£€¥])\s?|(?<![\p{{Latin}}\d])) (?P<number>\d++(?:[.,:]\d++)*+)(?!D\b)
        (?:[\s-]?(?:working\ |business\ )?
           (?P<unit> [%元块]
             | (?:[ap]\.?m|percent|dollar|pound|euro|minute|hour|day|week|month|year)(?=s?\b) ))?
    """,
    regex.VERBOSE | regex.IGNORECASE,
)


class Figure(NamedTuple):
    value: str
    unit: str  # empty for a bare number


def unsupported_figures(reply: str, evidence: str, plan: str = "") -> set[Figure]:
    """The figures of `reply` that `evidence` does not give.

    Units must agree: "30 days" does not support "$30". A typed `plan` supports a number, as in "1984", but
    not a price, link or phone number, which a user could otherwise put in the bot's mouth.
    """
    known = _figures(evidence) | {figure for figure in _figures(plan) if figure.unit not in _STRICT_UNITS}
    values = {figure.value for figure in known} | set(regex.findall(r"\p{L}+", evidence.lower()))
    values |= set(regex.findall(r"\d+", with_digits(evidence, every=True)))

    def supported(figure: Figure) -> bool:
        if figure.unit in ("", "month name"):
            return figure.value in values
        return figure in known or (figure.unit not in _STRICT_UNITS and Figure(figure.value, "") in known)

    return {figure for figure in _figures(reply) if not supported(figure)}


def _figures(text: str) -> set[Figure]:
    return {_figure(match) for match in _FIGURE.finditer(with_digits(unicodedata.normalize("NFKC", text)))}


def _figure(match: regex.Match) -> Figure:
    if match["link"]:
        return Figure(regex.sub(r"^(?:https?://)?(?:www\.)?|/$", "", match["link"].lower()), "link")
    if match["phone"]:
        return Figure(regex.sub(r"\D", "", match["phone"]), "phone")
    if match["month"]:
        return Figure(match["month"].lower(), "month name")
    unit = next(iter(match.captures("unit")), "").lower().replace(".", "")
    return Figure(regex.sub(r"[.:]00$|,", "", match["number"]), _CURRENCIES.get(unit, unit))
