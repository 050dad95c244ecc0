"""The first half of a turn: its language, rewrite, entities and topic."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from convline.analysis.entities import EntityTagger
from convline.analysis.entity import Entity
from convline.analysis.language import detect_language
from convline.analysis.topics import GENERAL, TopicClassifier
from convline.generation.prompt import Brief
from convline.rewriting.edits import restored_spans
from convline.rewriting.rewriter import Rewrite, Rewriter
from convline.runtime.shelf import shared_model
from convline.runtime.target import Target
from convline.settings import Settings

Turn = tuple[str, Sequence[str]]  # an utterance and its history
T = TypeVar("T")

# A turn in each language that needs all of its models, to load them before the first user does.
WARM_UP = {language: (text, (text, text)) for language, text in (("en", "Hello there."), ("zh", "你好。"))}


@dataclass(frozen=True)
class Analysis:
    language: str
    entities: tuple[Entity, ...]
    topic: str
    topics: dict[str, float]


@dataclass(frozen=True)
class Understanding:
    """The entities' offsets refer to `rewrite`."""

    utterance: str
    rewrite: str
    entities: tuple[Entity, ...] = ()
    topic: str = GENERAL

    def brief(self, notes: Sequence[str]) -> Brief:
        names = tuple(entity.text for entity in self.entities)
        return Brief(
            self.topic, names, self.rewrite if self.rewrite != self.utterance else None, tuple(notes)
        )


class Understander:
    """Works on lists of turns. A model loads when a turn in its language first needs it."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.target = settings, Target.of(settings)
        self._models: dict[tuple[str, str], Any] = {}

    def understand(self, turns: Sequence[Turn]) -> list[Understanding]:
        rewrites = self.rewrite(turns)
        analyses = self.analyze(
            [(done.rewrite, history) for done, (_, history) in zip(rewrites, turns, strict=True)]
        )
        return [
            Understanding(
                text, done.rewrite, mark_restored(found.entities, restored_spans(done.edits)), found.topic
            )
            for (text, _), done, found in zip(turns, rewrites, analyses, strict=True)
        ]

    def rewrite(self, turns: Sequence[Turn]) -> list[Rewrite]:
        def run(language: str, group: list[Turn]) -> list[Rewrite]:
            return self.model(Rewriter, "rewriter", language).rewrite(group, self.settings.threshold)

        return self._per_language(turns, run, lambda text: Rewrite(text, 1.0), needs_history=True)

    def entities(self, turns: Sequence[Turn]) -> list[list[Entity]]:
        def run(language: str, group: list[Turn]) -> list[list[Entity]]:
            if language == "zh" and not self.settings.folder("entities", language):
                from convline.analysis.chinese import chinese_entities

                return [chinese_entities(text) for text, _ in group]
            return self.model(EntityTagger, "entities", language).find([text for text, _ in group])

        return self._per_language(turns, run, lambda text: [])

    def topics(self, turns: Sequence[Turn]) -> list[dict[str, float]]:
        def run(language: str, group: list[Turn]) -> list[dict[str, float]]:
            return self.model(TopicClassifier, "topics", language).classify([text for text, _ in group])

        return self._per_language(turns, run, lambda text: {GENERAL: 1.0})

    def analyze(self, turns: Sequence[Turn]) -> list[Analysis]:
        return [
            Analysis(detect_language(*turn), tuple(entities), next(iter(topics)), topics)
            for turn, entities, topics in zip(turns, self.entities(turns), self.topics(turns), strict=True)
        ]

    def model(self, kind: type[T], name: str, language: str) -> T:
        """It is kept from then on, whatever is trained into its folder meanwhile."""
        if (name, language) not in self._models:
            folder = self.settings.checkpoint(name, language)
            self._models[name, language] = shared_model(kind, folder, self.target)
        return self._models[name, language]

    def _per_language(
        self,
        turns: Sequence[Turn],
        run: Callable[[str, list[Turn]], Sequence[T]],
        untouched: Callable[[str], T],
        needs_history: bool = False,
    ) -> list[T]:
        """`run` on each language's turns. Other languages, blanks and `/intent` payloads are `untouched`."""
        languages = [
            None
            if text.strip()[:1] in ("", "/") or (needs_history and not history)
            else detect_language(text, history)
            for text, history in turns
        ]
        results: dict[Any, Iterator[T]] = {}
        with self.target.running():
            for language in self.settings.languages:
                if group := [turn for turn, own in zip(turns, languages, strict=True) if own == language]:
                    results[language] = iter(run(language, group))
        return [
            next(results[language]) if language in results else untouched(text)
            for (text, _), language in zip(turns, languages, strict=True)
        ]


def mark_restored(entities: Sequence[Entity], spans: Sequence[Sequence[int]]) -> tuple[Entity, ...]:
    """Flag the entities that overlap text which a rewrite put in."""
    return tuple(
        replace(entity, restored=any(start < entity.end and entity.start < end for start, end in spans))
        for entity in entities
    )
