"""Gathering what the generator is told: the owner's persona, notes and steering, and the turn."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from convline.analysis.sentences import SENTENCE_MODELS, SentenceEncoder, sentence_encoder
from convline.generation.notes import MOST, NoteIndex
from convline.generation.passages import Passage, read_passages, split_passages
from convline.generation.prompt import DEFAULT_PERSONA, Prompt
from convline.request import Request
from convline.runtime.shelf import loaded_once
from convline.runtime.target import Target
from convline.settings import Settings
from convline.understanding import Understanding
from convline.words import says

_STEERING_GAP = 3  # replies between two mentions of the owner's phrases


class Prompter:
    def __init__(self, settings: Settings, target: Target) -> None:
        self.settings, self.target = settings, target
        self._passages = read_passages(Path(settings.notes)) if settings.notes else []
        self._index = loaded_once(lambda: NoteIndex(self._passages, self._encoder))
        # A client tends to send the same notes with every turn.
        self._index_of = lru_cache(maxsize=4)(lambda passages: NoteIndex(passages, self._encoder))

    def load(self) -> None:
        self._encoder.unit_vectors(["Hello."])
        if self._passages:
            self._index()

    def prompt(self, request: Request, understood: Understanding) -> tuple[Prompt, list[Passage]]:
        notes = self._notes(request.notes, understood.rewrite)
        steer = request.convlines is None and not notes
        prompt = Prompt(
            self.settings.persona or DEFAULT_PERSONA,
            (*request.history, request.utterance),
            understood.brief([note.text for note in notes]),
            request.convlines,
            self._steering(understood.rewrite, request.history) if steer else (),
            tuple(self.settings.never_say),
        )
        return prompt, notes

    def _notes(self, given: Sequence[str] | None, query: str) -> list[Passage]:
        if given is None:
            return self._index().search(query) if self._passages else []
        passages = [p for index, note in enumerate(given) for p in split_passages(note, f"notes[{index}]")]
        if len(passages) <= MOST:
            return passages
        return [passage for passage, _ in self._index_of(tuple(passages)).ranked(query)]

    def _steering(self, query: str, history: Sequence[str]) -> tuple[str, ...]:
        """The owner's phrase that is nearest to the turn, unless one was said lately."""
        phrases, replies = self.settings.steer_toward, history[::-2][:_STEERING_GAP]
        if not phrases or any(says(reply, phrase) for reply in replies for phrase in phrases):
            return ()
        vectors = self._encoder.unit_vectors([query, *phrases])
        return (phrases[int((vectors[1:] @ vectors[0]).argmax())],)

    @property
    def _encoder(self) -> SentenceEncoder:
        chinese = self.settings.folder("generator", "zh")
        return sentence_encoder(SENTENCE_MODELS["zh" if chinese else "en"], self.target)
