"""Planning and writing a reply in one decoding stream (DiSCoL, sections 2.3 and 2.4)."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch

from convline.deadline import Deadline
from convline.generation import decoding
from convline.generation.decoding import Decoding, Predict, decode
from convline.generation.grid import GridSearch, Spellings
from convline.generation.guesses import Guesser
from convline.generation.profiles import PLAN_SAMPLING, Profile, load_profile
from convline.generation.prompt import Prompt, parse_plan
from convline.generation.search import BeamSearch, Sampling, Search
from convline.generation.streams import Streams
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.target import Target
from convline.words import unsaid

_PHRASE_TOKENS = 5
_REPLY_TOKENS = 72


class Draft(NamedTuple):
    convlines: tuple[str, ...]
    text: str
    finished: bool


class Generator:
    """Safe to call from many threads, whose steps are then batched."""

    def __init__(self, profile: Profile, guesser: Guesser) -> None:
        self.profile, self.format, self._streams = profile, profile.format, Streams(profile.decoder, guesser)
        vocabulary = self.format.vocabulary()
        breaks = [token for token, text in enumerate(vocabulary) if "\n" in text or "\r" in text]
        unused = range(len(vocabulary), profile.decoder.vocabulary)
        never = {*breaks, *self.format.markers, *unused}
        self._not_in_plan = torch.tensor(sorted(never - {self.format.end_of_plan}))
        self._not_in_reply = torch.tensor(sorted(never - {self.format.end_of_turn}))

    @classmethod
    def load(cls, folder: Path, target: Target) -> "Generator":
        checkpoint = Checkpoint.read(folder, "generator")
        return cls(load_profile(checkpoint, target), Guesser(checkpoint.tensors["habits"]))

    def plan(self, prompt: Prompt, rng: torch.Generator, deadline: Deadline) -> tuple[str, ...]:
        opening = self.profile.opening(prompt)
        with self._streams.open(opening, 1, deadline) as predict:
            return self._plan(predict, opening.tokens, prompt, PLAN_SAMPLING, rng, deadline)

    def write(self, prompt: Prompt, search: Search, rng: torch.Generator, deadline: Deadline) -> Draft:
        """The model usually says its plan unaided. Where it leaves out a required phrase, it is made to.

        Raises TimeoutError at the deadline.
        """
        opening, plan = self.profile.opening(prompt), prompt.plan
        with self._streams.open(opening, search.beams, deadline) as predict:
            if plan is None:
                planning = PLAN_SAMPLING if search.random else self.profile.planning
                plan = self._plan(predict, opening.tokens, prompt, planning, rng, deadline)
            tokens = opening.tokens + self.format.plan(plan)
            if isinstance(search, BeamSearch):
                search = search.for_plan(len(tokens) - len(opening.tokens))
            written = decode(predict, tokens, self._reply_decoding(prompt, search), rng, deadline)
        if unsaid(self.format.decode(written), prompt.required):
            spellings = {phrase: self._spellings(phrase) for phrase in prompt.required}
            grid = GridSearch(partial(self._missing, spellings), search.random)
            with self._streams.open(opening, grid.beams, deadline) as predict:
                written = decode(predict, tokens, self._reply_decoding(prompt, grid), rng, deadline)
        return Draft(plan, self.format.decode(written).strip(), written[-1] == self.format.end_of_turn)

    def _plan(
        self,
        predict: Predict,
        tokens: list[int],
        prompt: Prompt,
        sampling: Sampling,
        rng: torch.Generator,
        deadline: Deadline,
    ) -> tuple[str, ...]:
        end, most = self.format.end_of_plan, self.profile.phrases
        rules = [
            decoding.ban_tokens(self._not_in_plan),
            decoding.ban_tokens(torch.tensor([end]), first=1),
            self._ban(prompt.banned),
        ]
        planning = Decoding(sampling, rules, {end}, most * _PHRASE_TOKENS + 1)
        written = decode(predict, tokens, planning, rng, deadline)
        phrases = parse_plan(self.format.decode(written))
        if written[-1] != end:
            phrases = phrases[:-1]  # it was cut off
        return (*phrases[: most - 2 * len(prompt.extra)], *prompt.extra)

    def _reply_decoding(self, prompt: Prompt, search: Search | GridSearch) -> Decoding:
        end = self.format.end_of_turn
        rules = [
            decoding.ban_tokens(self._not_in_reply),
            decoding.ban_tokens(torch.tensor([end]), first=2),
            decoding.ban_repeats(4 + 4 * bool(prompt.brief.notes)),  # facts repeat themselves: "9am to 5pm"
            self._ban(prompt.banned),
        ]
        return Decoding(search, rules, {end}, _REPLY_TOKENS + len(self.format.plan(prompt.required)))

    def _missing(self, required: Mapping[str, Spellings], written: list[int]) -> list[Spellings]:
        return [required[phrase] for phrase in unsaid(self.format.decode(written), required)]

    def _spellings(self, phrase: str) -> list[list[int]]:
        forms = (f" {phrase}", f" {phrase[:1].upper()}{phrase[1:]}", f" {phrase.title()}")
        return [self.format.encode(form) for form in dict.fromkeys(forms)]

    def _ban(self, phrases: Sequence[str]) -> decoding.Rule:
        forms = [form for phrase in phrases for form in (phrase, phrase.lower())]
        openings = [self.format.encode(form[:1].upper() + form[1:]) for form in forms]
        return decoding.ban_phrases([*openings, *(way for form in forms for way in self._spellings(form))])
