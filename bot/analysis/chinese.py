"""Chinese entities and keywords, from jieba."""

import logging
import warnings

import regex

from convline.analysis.entity import Entity

with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # about its use of pkg_resources and old escape sequences
    import jieba
    import jieba.posseg
jieba.setLogLevel(logging.WARNING)

_LABELS = {"nr": "PER", "nrfg": "PER", "nrt": "PER", "ns": "LOC", "nt": "ORG", "nz": "MISC"}
_TITLE = regex.compile(r"(?<=《)[^《》]{1,60}(?=》)")
_CONTENT_TAGS = ("n", "nr", "nrfg", "nrt", "ns", "nt", "nz", "vn", "v", "eng")


def chinese_entities(text: str) -> list[Entity]:
    """Proper nouns by jieba's tagger, and whatever stands in title marks."""
    titles = [Entity(match[0], match.start(), match.end(), "MISC") for match in _TITLE.finditer(text)]
    names, end = [], 0
    for word, tag in jieba.posseg.cut(text):
        start, end = end, end + len(word)
        in_title = any(start < title.end and title.start < end for title in titles)
        if tag in _LABELS and len(word) > 1 and not in_title:
            names.append(Entity(word, start, end, _LABELS[tag]))
    return sorted(titles + names, key=lambda entity: entity.start)


def chinese_keywords(text: str) -> list[str]:
    """Content words by TF-IDF, best first."""
    from jieba.analyse import extract_tags  # reads a large table, which entities do not need

    return extract_tags(text, allowPOS=_CONTENT_TAGS)
