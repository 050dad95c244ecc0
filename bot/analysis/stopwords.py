"""YAKE's stop-word lists."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path


@cache
def stopwords(language: str) -> frozenset[str]:
    spec = find_spec("yake")  # importing it would take a second
    assert spec and spec.origin
    path = next(Path(spec.origin).parent.rglob(f"stopwords_{language}.txt"))
    return frozenset(path.read_text("utf-8", "replace").lower().split())
