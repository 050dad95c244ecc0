"""The token layout of the `chat` profile, for any backbone with a chat template.

<system>persona <user>turn <assistant>turn … <user>turn <assistant>    the trunk: only ever appended to
Note: …            one line for each note                              the brief: this turn only
Meaning: …         the rewrite, if the turn has one
Topic: Music (Miles Davis)
Plan: jazz; trumpet                                                    written by the model, or forced
the reply<end of turn>
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from zlib import crc32

from tokenizers import Tokenizer

from convline.errors import ModelError

DEFAULT_PERSONA = "You are a friendly chatbot."
MAX_TURNS = 15
_MIN_TURNS = 7
_TRUNK_TOKENS = 768
_TURN_TOKENS = 256
_BRIEF_ENTITIES = 4


@dataclass(frozen=True)
class Brief:
    """What is known about the turn to be answered. `rewrite` is None if the turn stands alone."""

    topic: str
    entities: tuple[str, ...] = ()
    rewrite: str | None = None
    notes: tuple[str, ...] = ()


class Trunk(NamedTuple):
    tokens: list[int]
    turn_ends: list[int]  # where each turn's end-of-turn token is


class ChatFormat:
    def __init__(self, tokenizer: Any) -> None:
        if not tokenizer.chat_template:
            raise ModelError(f"{tokenizer.name_or_path} has no chat template; use an instruction-tuned model")
        roles = ("system", "user", "assistant", "user")
        sample = tokenizer.apply_chat_template(
            [{"role": role, "content": "CONTENT"} for role in roles],
            tokenize=False,
            add_generation_prompt=True,
        )
        markers = [tokenizer.encode(part, add_special_tokens=False) for part in re.split("CONTENT", sample)]
        self._system, self._after_system, self.after_user, self.after_bot = markers[:4]
        self.end_of_turn: int = self.after_bot[0]
        self.markers: list[int] = sorted(tokenizer.added_tokens_decoder)
        # This copy reads "<|im_end|>" in a message as the ten characters it is.
        self._plain = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
        self._plain.encode_special_tokens = True
        [self.newline] = self.encode("\n")[-1:]

    def encode(self, text: str) -> list[int]:
        return self._plain.encode(text, add_special_tokens=False).ids

    def decode(self, tokens: Sequence[int]) -> str:
        return self._plain.decode(tokens)

    def vocabulary(self) -> list[str]:
        return self._plain.decode_batch([[token] for token in range(self._plain.get_vocab_size())])

    def opening(self, persona: str) -> list[int]:
        return [*self._system, *self.encode(persona), *self._after_system]

    def line(self, text: str) -> list[int]:
        """`text` on one line. Of a very long one, the start and the end are kept."""
        tokens = self.encode(" ".join(text.split()))
        half = _TURN_TOKENS // 2
        return tokens if len(tokens) <= _TURN_TOKENS else tokens[:half] + tokens[-half:]

    def trunk(self, persona: str, turns: Sequence[str]) -> Trunk:
        """The persona and the last of `turns` that fit. The last turn is the user's."""
        lines = [self.line(text) for text in window(turns)]
        if len(lines) % 2 == 0:  # the bot spoke first
            lines.insert(0, [])
        while sum(map(len, lines)) > _TRUNK_TOKENS:
            del lines[:2]
        trunk = Trunk(self.opening(persona), [])
        for index, line in enumerate(lines):
            trunk.turn_ends.append(len(trunk.tokens) + len(line))
            trunk.tokens.extend(line + (self.after_bot if index % 2 else self.after_user))
        return trunk

    def brief(self, brief: Brief) -> list[int]:
        names = ", ".join(list(dict.fromkeys(brief.entities))[:_BRIEF_ENTITIES])
        lines = [f"Note: {note}" for note in brief.notes]
        lines += [f"Meaning: {brief.rewrite}"] if brief.rewrite else []
        lines.append(f"Topic: {brief.topic} ({names})" if names else f"Topic: {brief.topic}")
        return [token for line in lines for token in (*self.line(line), self.newline)] + self.encode("Plan:")

    def plan(self, convlines: Sequence[str]) -> list[int]:
        return [*self.encode(";".join(f" {' '.join(phrase.split())}" for phrase in convlines)), self.newline]

    def reply(self, text: str) -> list[int]:
        return [*self.line(text), self.end_of_turn]


def window(turns: Sequence[str]) -> Sequence[str]:
    """The turns that are read. A window that slid with each turn would outdate the cache each time.

    So a long conversation's starts at the exchange with the lowest checksum among those in reach, which
    stays the same for three turns on average, and needs no memory of the last choice.
    """
    if len(turns) < MAX_TURNS:
        return turns
    starts = range(len(turns) - MAX_TURNS, len(turns) - _MIN_TURNS + 1, 2)
    return turns[min(starts, key=lambda start: crc32("\n".join(turns[start : start + 2]).encode())) :]


def parse_plan(text: str) -> tuple[str, ...]:
    """The distinct phrases of `a; b`."""
    phrases = (" ".join(phrase.split()) for phrase in re.split("[;；]", text))
    return tuple({phrase.lower(): phrase for phrase in phrases if phrase}.values())
