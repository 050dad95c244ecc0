"""From words to an encoder's word pieces."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from convline.words import Word

_MAX_PIECES = 8


class WordPieces:
    """Tokenises a word at a time, so that each word has at least one piece and a known place.

    With `recase`, a lower-case word is read with capitals where a cased vocabulary knows it better so:
    "brady" is two pieces and "Brady" one.
    """

    def __init__(self, tokenizer: Any, recase: bool = False) -> None:
        self.opening: int = tokenizer.cls_token_id
        self.separator: int = tokenizer.sep_token_id
        self._tokenizer, self._recase = tokenizer, recase
        self.of = lru_cache(maxsize=50_000)(self._split)

    def count(self, text: str, words: Iterable[Word]) -> int:
        return sum(len(self.of(word.typed(text))) for word in words)

    def _split(self, word: str) -> list[int]:
        word = word[:100].replace("’", "'")
        spellings = [word, word.capitalize(), word.upper()] if self._recase and word.islower() else [word]
        ids, unknown = min(map(self._encode, spellings), key=len), self._tokenizer.unk_token_id
        if unknown in ids:  # Chinese BERT has no capitals
            ids = self._encode(word.lower())
        return ids[:_MAX_PIECES] or [unknown]

    def _encode(self, word: str) -> list[int]:
        # In a byte-level vocabulary, the space before a word is part of its first piece.
        return self._tokenizer.encode(" " * word[0].isalnum() + word, add_special_tokens=False)
