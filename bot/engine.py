"""The engine: a turn from message to reply. It keeps no conversation state."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import torch

from convline.analysis.entity import Entity
from convline.analysis.language import detect_language
from convline.deadline import Deadline
from convline.errors import ConvlineError, InputError
from convline.generation.authored import message_for
from convline.generation.generator import Draft, Generator
from convline.generation.guards import Guards, check_wording, whole_sentences
from convline.generation.prompt import Prompt
from convline.generation.prompting import Prompter
from convline.generation.search import BeamSearch, Sampling, Search
from convline.request import Request
from convline.rewriting.rewriter import Rewrite
from convline.settings import Settings
from convline.understanding import WARM_UP, Analysis, Understander, Understanding
from convline.words import says

logger = logging.getLogger(__name__)

REPLIES_AT_ONCE = 16  # threads that a caller should use; their steps are batched
# The first draft is the likeliest one. Retries must differ from it.
_RETRIES = (Sampling(top_k=5, temperature=0.7), Sampling(top_k=10, temperature=0.8))


@dataclass(frozen=True)
class Reply:
    """`fallback` is None, or the reason why `reply` is authored text. `notes` names the passages given."""

    reply: str
    convlines: tuple[str, ...]
    rewrite: str
    entities: tuple[Entity, ...]
    topic: str
    fallback: str | None = None
    notes: tuple[str, ...] = ()


class Engine:
    """Takes the fields of `Settings` as keywords. Models load on first use. It is safe across threads.

    A `history` is a list of strings, oldest first, speakers alternating, the last one the bot's.
    """

    def __init__(self, **settings: Any) -> None:
        self.settings = Settings.from_mapping(settings)
        self.understander = Understander(self.settings)
        self._prompter = Prompter(self.settings, self.understander.target)
        self._guards = Guards(self.understander.target) if self.settings.guards else None

    def rewrite(self, utterance: str, history: Sequence[str] = ()) -> Rewrite:
        """Make `utterance` stand alone, or leave it as it is."""
        return self.understander.rewrite([_request(utterance, history).turn])[0]

    def analyze(self, utterance: str, history: Sequence[str] = ()) -> Analysis:
        """The language, entities and topic of `utterance` as it was typed."""
        return self.understander.analyze([_request(utterance, history).turn])[0]

    def reply(
        self,
        utterance: str,
        history: Sequence[str] = (),
        *,
        convlines: Sequence[str] | None = None,
        notes: Sequence[str] | None = None,
        seed: int | None = None,
    ) -> Reply:
        """Answer `utterance`. With `convlines`, the reply contains them; `[]` means no plan at all."""
        fields = {"utterance": utterance, "history": history, "convlines": convlines, "notes": notes}
        return self.answer(Request.parse_for_reply(fields), seed=seed)

    def plans(
        self,
        utterance: str,
        history: Sequence[str] = (),
        *,
        count: int = 3,
        seed: int | None = None,
        deadline: Deadline | None = None,
    ) -> list[tuple[str, ...]]:
        """Up to `count` different plans for a reply; none where the reply would be authored text."""
        if not 1 <= count <= 10:
            raise InputError("count must be from 1 to 10")
        request = _request(utterance, history)
        language = detect_language(*request.turn)
        if self._refusal(request, language):
            return []
        prompt, _ = self._prompter.prompt(request, self.understander.understand([request.turn])[0])
        generator, rng = self._generator(language), _rng(seed)
        found: dict[tuple[str, ...], bool] = {}
        deadline = deadline or Deadline(self.settings.deadline)
        with suppress(TimeoutError), self.understander.target.running():
            for _ in range(2 * count):
                if sum(found.values()) < count:
                    plan = generator.plan(prompt, rng, deadline)
                    found[plan] = bool(plan) and not (self._guards and self._guards.check_plan(plan))
                    prompt = replace(prompt, banned=(*prompt.banned, *plan[:1]))  # so the next one differs
        return [plan for plan, allowed in found.items() if allowed]

    def answer(
        self,
        request: Request,
        understood: Understanding | None = None,
        seed: int | None = None,
        deadline: Deadline | None = None,
    ) -> Reply:
        """One whole turn. `understood` saves redoing what Rasa's pipeline did."""
        language = detect_language(*request.turn)
        understood = understood or self.understander.understand([request.turn])[0]
        blank = Reply("", (), understood.rewrite, understood.entities, understood.topic)
        try:
            with self.understander.target.running():
                reason = self._refusal(request, language)
                if not reason:
                    generator = self._generator(language)
                    request = request if generator.profile.reads_notes else replace(request, notes=())
                    prompt, notes = self._prompter.prompt(request, understood)
                    draft, reason = self._write(generator, prompt, _rng(seed), deadline)
            if not reason:
                sources = tuple(dict.fromkeys(note.source for note in notes))
                return replace(blank, reply=draft.text, convlines=draft.convlines, notes=sources)
        except TimeoutError:
            logger.warning(
                "No reply within the deadline of %g s; sending authored text.", self.settings.deadline
            )
            reason = "deadline"
        except ConvlineError:
            raise
        except Exception:
            logger.exception("Generation failed; sending authored text.")
            reason = "error"
        return replace(blank, reply=self.settings.message(message_for(reason), language), fallback=reason)

    def load(self) -> None:
        """Load every model that a reply can need, so that the first user does not wait for them."""
        if self._guards:
            self._guards.load()
        self._prompter.load()
        for language in self.settings.languages:
            self.understander.understand([WARM_UP[language]])
            if self._writes(language):
                self._generator(language)

    def _refusal(self, request: Request, language: str) -> str | None:
        """Why the generator is not to be asked at all."""
        plan = request.convlines or ()
        if not request.utterance.strip():
            return "empty"
        if self._guards and (concern := self._guards.check_message(request.utterance, language)):
            return concern
        if not self._writes(language) or (language == "en" and detect_language(" ".join(plan)) == "zh"):
            return "language"
        if any(says(phrase, banned) for phrase in plan for banned in self.settings.never_say):
            return "unsafe_plan"
        return self._guards.check_plan(plan) if self._guards else None

    def _write(
        self, generator: Generator, prompt: Prompt, rng: torch.Generator, deadline: Deadline | None
    ) -> tuple[Draft, str | None]:
        """The first draft that nothing objects to, or the last one with the objection."""
        deadline = deadline or Deadline(self.settings.deadline)
        beams = self.settings.beams or generator.profile.beams
        searches: list[Search] = [BeamSearch(beams) if beams > 1 else Sampling(), *_RETRIES]
        for search in searches:
            draft = generator.write(prompt, search, rng, deadline)
            draft = whole_sentences(draft) if self._guards else draft
            reason = check_wording(draft, prompt)
            if self._guards and not reason:
                reason = self._guards.check_reply(draft, prompt)
            if not reason:
                return draft, None
            logger.debug("Rejected a draft: %s", reason)
        return draft, reason

    def _writes(self, language: str) -> bool:
        own = self.settings.folder("generator", language)
        return language in self.settings.languages and (language == "en" or own is not None)

    def _generator(self, language: str) -> Generator:
        generator = self.understander.model(Generator, "generator", language)
        if not generator.profile.reads_notes and (self.settings.notes or self.settings.persona):
            raise InputError("a generator of the paper profile reads no 'notes' or 'persona'; leave them out")
        return generator


def _request(utterance: str, history: Sequence[str]) -> Request:
    return Request.parse({"utterance": utterance, "history": history})


def _rng(seed: int | None) -> torch.Generator:
    rng = torch.Generator()
    rng.seed() if seed is None else rng.manual_seed(seed % 2**63)
    return rng
