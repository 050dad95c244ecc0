"""From words to an encoder's word pieces."""

from functools import lru_cache
from typing import Any

_MAX_PIECES = 8


class WordPieces:
    """Tokenises a word at a time, so that each word has at least one piece and a known place."""

    def __init__(self, tokenizer: Any) -> None:
        self.opening: int = tokenizer.cls_token_id
        self.separator: int = tokenizer.sep_token_id
        self._tokenizer = tokenizer
        self.of = lru_cache(maxsize=50_000)(self._split)

    def _split(self, word: str) -> list[int]:
        ids = self._tokenizer.encode(word[:100], add_special_tokens=False)
        return ids[:_MAX_PIECES] or [self._tokenizer.unk_token_id]
