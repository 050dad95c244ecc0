"""Cutting a long text into pieces that a platform accepts."""

from bisect import bisect_right
from collections.abc import Callable

import regex

# Best first. `(?r)` searches from the end.
_BREAKS = [regex.compile(f"(?r){pattern}") for pattern in (r"\n", r"[.!?]\s|[。！？]", r"\s")]


def split(text: str, limit: int, size: Callable[[str], int] = len) -> list[str]:
    """Pieces of at most `limit` each, as the platform counts `size`. Blank ones are left out."""
    pieces = []
    while size(text) > limit:
        end = _longest_prefix(text, limit, size)
        breaks = (pattern.search(text, end // 2, end) for pattern in _BREAKS)
        cut = next((match.end() for match in breaks if match), end)
        pieces.append(text[:cut])
        text = text[cut:]
    return [piece for piece in (*pieces, text) if piece.strip()]


def _longest_prefix(text: str, limit: int, size: Callable[[str], int]) -> int:
    return bisect_right(range(1, limit + 1), limit, key=lambda length: size(text[:length]))
