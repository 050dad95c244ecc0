"""The token layout of the `paper` profile, for BART.

encoder   <s>turn</s> … <s>turn</s> Music (Miles Davis)</s> jazz; trumpet</s>
decoder   </s> jazz; trumpet<s>the reply</s>

The topic and entities are left out when there is to be no plan. The encoder reads the plan only if it was
given: BART is pretrained to copy from there, and does it far better than from the decoder's own tokens.
"""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from convline.generation.prompt import Brief
from convline.generation.tokens import Tokens

UTTERANCES, _CONTEXT_TOKENS = 7, 128  # the difference-aware paper's limits
PLANNED_PHRASES = 8
_BRIEF_TOKENS = 24  # with the context, it must fit the runtime's SOURCE_TOKENS
_PLAN_TOKENS = 80  # taken from the context's
_LOOSE_CLITIC = re.compile(r"(?<=\w) ?['’] (s|re|ll|ve|d|m|t)\b", re.IGNORECASE)
_LOOSE_MARK = re.compile(r" (?=[,.?!;:%)](?:[ .]|$))|(?<=[($]) ")


class Source(NamedTuple):
    tokens: list[int]
    roles: list[int]  # for each token: 1 if it is the replying speaker's, else 0
    markers: list[int]  # where each utterance starts; the state there stands for it


class PaperFormat(Tokens):
    def __init__(self, tokenizer: Any) -> None:
        super().__init__(tokenizer, tokenizer.eos_token_id, tokenizer.bos_token_id)
        self.start = [self.end_of_turn]  # what BART's decoder is pretrained to begin with

    def line(self, text: str, limit: int = _CONTEXT_TOKENS - 2) -> list[int]:
        return super().line(closed_up(text), limit)

    def utterances(self, turns: Sequence[str], room: int = _CONTEXT_TOKENS) -> list[tuple[list[int], int]]:
        """The last turns that fit, each with its markers and its role."""
        lines = [
            [self.end_of_plan, *self.line(text, room - 2), self.end_of_turn] for text in turns[-UTTERANCES:]
        ]
        while sum(map(len, lines)) > room:
            del lines[0]
        return [(line, (len(lines) - 1 - index) % 2) for index, line in enumerate(lines)]

    def source(self, turns: Sequence[str], brief: Brief | None = None, given: Sequence[str] = ()) -> Source:
        plan = [*self.plan(given)[:-1][:_PLAN_TOKENS], self.end_of_turn] if given else []
        subject = [*self.line(brief.subject, _BRIEF_TOKENS), self.end_of_turn] if brief else []
        return joined(self.utterances(turns, _CONTEXT_TOKENS - len(plan)), subject + plan)


def joined(utterances: Sequence[tuple[list[int], int]], ending: Sequence[int] = ()) -> Source:
    source = Source([], [], [])
    for line, role in utterances:
        source.markers.append(len(source.tokens))
        source.tokens.extend(line)
        source.roles.extend([role] * len(line))
    source.tokens.extend(ending)
    source.roles.extend([1] * len(ending))
    return source


def closed_up(text: str) -> str:
    """DailyDialog puts spaces round punctuation ("I ' ll go ."), which neither BART nor a user does."""
    return _LOOSE_MARK.sub("", _LOOSE_CLITIC.sub(lambda match: f"'{match[1].lower()}", text))
