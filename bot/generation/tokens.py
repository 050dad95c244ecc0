"""Text as tokens, and the layout of a plan and a reply, which both profiles share."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from convline.words import plain_punctuation

_LINE_TOKENS = 256


class Tokens:
    def __init__(self, tokenizer: Any, end_of_turn: int, end_of_plan: int | None = None) -> None:
        """A plan ends with a line break, unless `end_of_plan` names another token."""
        self.markers: list[int] = sorted(tokenizer.added_tokens_decoder)
        # This copy reads "<|im_end|>" in a message as the ten characters it is.
        self._plain = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._plain.encode_special_tokens = True
        self.end_of_turn = end_of_turn
        self.end_of_plan = self.encode("\n")[-1] if end_of_plan is None else end_of_plan

    def encode(self, text: str) -> list[int]:
        return self._plain.encode(plain_punctuation(text), add_special_tokens=False).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self._plain.decode(tokens)

    def vocabulary(self) -> list[str]:
        return self._plain.decode_batch([[token] for token in range(self._plain.get_vocab_size())])

    def line(self, text: str, limit: int = _LINE_TOKENS) -> list[int]:
        """`text` on one line. Of a very long one, the start and the end are kept."""
        tokens = self.encode(" ".join(text.split()))
        return tokens if len(tokens) <= limit else tokens[: limit // 2] + tokens[-(limit // 2) :]

    def plan(self, convlines: Sequence[str]) -> list[int]:
        phrases = (f" {' '.join(phrase.split())}" for phrase in convlines)
        return [*self.encode(";".join(phrases)), self.end_of_plan]

    def reply(self, text: str) -> list[int]:
        return [*self.line(text), self.end_of_turn]
