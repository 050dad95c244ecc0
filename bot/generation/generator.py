"""Planning and writing a reply in one decoding stream (DiSCoL, sections 2.3 and 2.4)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import torch

from convline.deadline import Deadline
from convline.generation import decoding
from convline.generation.decoding import Decoding, Sampling, decode
from convline.generation.guesses import Guesser
from convline.generation.model import ChatHead
from convline.generation.prompt import Brief, ChatFormat, parse_plan
from convline.generation.streams import Streams
from convline.runtime.backbone import CAUSAL
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.key_values import Decoder
from convline.runtime.target import Target
from convline.words import says

PLAN_SAMPLING = Sampling(top_k=5, temperature=0.7)  # DiSCoL's
_PLAN_TOKENS = 16
_REPLY_TOKENS = 72
_PATIENCE = 20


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


class Draft(NamedTuple):
    convlines: tuple[str, ...]
    text: str
    finished: bool


class Generator:
    """Safe to call from many threads, whose steps are then batched."""

    def __init__(self, decoder: Decoder, head: ChatHead, chat: ChatFormat, guesser: Guesser) -> None:
        self.format, self._streams = chat, Streams(decoder, head.shifts, guesser)
        vocabulary = chat.vocabulary()
        breaks = [token for token, text in enumerate(vocabulary) if "\n" in text or "\r" in text]
        unused = range(len(vocabulary), decoder.vocabulary)
        never = {*breaks, *chat.markers, *unused}
        self._not_in_plan = torch.tensor(sorted(never - {chat.newline}))
        self._not_in_reply = torch.tensor(sorted(never - {chat.end_of_turn}))

    @classmethod
    def load(cls, folder: Path, target: Target) -> "Generator":
        checkpoint = Checkpoint.read(folder, "generator")
        decoder = target.decoder(checkpoint.backbone(CAUSAL))
        head = ChatHead(decoder.width, **checkpoint.manifest.config)
        checkpoint.fill(head)
        chat = ChatFormat(checkpoint.manifest.base.tokenizer())
        return cls(decoder, head.to(target.device), chat, Guesser(checkpoint.tensors["habits"]))

    def plan(self, prompt: Prompt, rng: torch.Generator, deadline: Deadline) -> tuple[str, ...]:
        with self._stream(prompt, deadline) as (predict, tokens):
            return self._read_plan(
                decode(predict, tokens, self._plan_decoding(prompt), rng, deadline), prompt
            )

    def write(self, prompt: Prompt, sampling: Sampling, rng: torch.Generator, deadline: Deadline) -> Draft:
        """Raises TimeoutError at the deadline."""
        with self._stream(prompt, deadline) as (predict, tokens):
            plan = prompt.plan
            if plan is None:
                plan = self._read_plan(
                    decode(predict, tokens, self._plan_decoding(prompt), rng, deadline), prompt
                )
            tokens += self.format.plan(plan)
            written = decode(predict, tokens, self._reply_decoding(prompt, sampling), rng, deadline)
        return Draft(plan, self.format.decode(written).strip(), written[-1] == self.format.end_of_turn)

    def _plan_decoding(self, prompt: Prompt) -> Decoding:
        rules = [
            decoding.ban_tokens(self._not_in_plan),
            decoding.ban_tokens(torch.tensor([self.format.newline]), first=1),
            self._ban(prompt.banned),
        ]
        return Decoding(PLAN_SAMPLING, rules, {self.format.newline}, _PLAN_TOKENS)

    def _read_plan(self, written: list[int], prompt: Prompt) -> tuple[str, ...]:
        phrases = parse_plan(self.format.decode(written))
        if written[-1] != self.format.newline:
            phrases = phrases[:-1]  # it was cut off
        return (*phrases[: 3 - 2 * len(prompt.extra)], *prompt.extra)

    def _reply_decoding(self, prompt: Prompt, sampling: Sampling) -> Decoding:
        required = {phrase: self._spellings(phrase) for phrase in prompt.required}

        def missing(written: list[int]) -> list[decoding.Spellings]:
            return [
                ways for phrase, ways in required.items() if not says(self.format.decode(written), phrase)
            ]

        stop = torch.tensor([self.format.end_of_turn])
        room = _REPLY_TOKENS + sum(len(ways[0]) for ways in required.values())
        rules = [
            decoding.ban_tokens(self._not_in_reply),
            decoding.ban_tokens(stop, first=2),
            decoding.ban_repeats(4 + 4 * bool(prompt.brief.notes)),  # facts repeat themselves: "9am to 5pm"
            self._ban(prompt.banned),
            decoding.require_phrases(missing, stop, _PATIENCE, room),
        ]
        return Decoding(sampling, rules, {self.format.end_of_turn}, room)

    def _spellings(self, phrase: str) -> list[list[int]]:
        forms = (f" {phrase}", f" {phrase[:1].upper()}{phrase[1:]}", f" {phrase.title()}")
        return [self.format.encode(form) for form in dict.fromkeys(forms)]

    def _ban(self, phrases: Sequence[str]) -> decoding.Rule:
        forms = [form for phrase in phrases for form in (phrase, phrase.lower())]
        openings = [self.format.encode(form[:1].upper() + form[1:]) for form in forms]
        return decoding.ban_phrases([*openings, *(way for form in forms for way in self._spellings(form))])

    @contextmanager
    def _stream(self, prompt: Prompt, deadline: Deadline) -> Iterator[tuple[decoding.Predict, list[int]]]:
        """Yields the model as a function from tokens to the next logits, and the prompt's tokens."""
        trunk = self.format.trunk(prompt.persona, prompt.turns)
        tokens = [*trunk.tokens, *self.format.brief(prompt.brief)]
        with self._streams.open(tokens, trunk, deadline) as predict:
            yield predict, tokens
