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

from convline.errors import ModelError
from convline.generation.tokens import Tokens

DEFAULT_PERSONA = "You are a friendly chatbot."
MAX_TURNS = 15
_MIN_TURNS = 7
_TRUNK_TOKENS = 768
_BRIEF_ENTITIES = 4


@dataclass(frozen=True)
class Brief:
    """What is known about the turn to be answered. `rewrite` is None if the turn stands alone."""

    topic: str
    entities: tuple[str, ...] = ()
    rewrite: str | None = None
    notes: tuple[str, ...] = ()

    @property
    def subject(self) -> str:
        names = ", ".join(list(dict.fromkeys(self.entities))[:_BRIEF_ENTITIES])
        return f"{self.topic} ({names})" if names else self.topic


@dataclass(frozen=True)
class Prompt:
    """`turns` ends with the user's. `plan` replaces the planner's; `extra` is added to the planner's."""

    persona: str
    turns: tuple[str, ...]
    brief: Brief
    plan: tuple[str, ...] | None = None
    extra: tuple[str, ...] = ()
    banned: tuple[str, ...] = ()

    @property
    def required(self) -> tuple[str, ...]:
        return self.extra if self.plan is None else self.plan


class Trunk(NamedTuple):
    tokens: list[int]
    turn_ends: list[int]  # where each turn's end-of-turn token is


class ChatFormat(Tokens):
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
        super().__init__(tokenizer, end_of_turn=self.after_bot[0])

    def opening(self, persona: str) -> list[int]:
        return [*self._system, *self.encode(persona), *self._after_system]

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
        lines = [f"Note: {note}" for note in brief.notes]
        lines += [f"Meaning: {brief.rewrite}"] if brief.rewrite else []
        lines.append(f"Topic: {brief.subject}")
        tokens = [token for line in lines for token in (*self.line(line), self.end_of_plan)]
        return tokens + self.encode("Plan:")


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
