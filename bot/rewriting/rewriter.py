"""Rewriting turns with a trained pointer network."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from convline.rewriting.edits import Edit, apply_edits, edits_from_pointers
from convline.rewriting.encoding import MAX_UTTERANCE_TOKENS, Encoding, collate, encode
from convline.rewriting.model import PointerNetwork
from convline.rewriting.search import Beam, search
from convline.runtime.batching import map_batched
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.pieces import WordPieces
from convline.runtime.target import Target
from convline.words import split_words, word_keys


@dataclass(frozen=True)
class Rewrite:
    """`confidence` is the model's probability for the choice made, whether to edit or to leave alone."""

    rewrite: str
    confidence: float
    edits: tuple[Edit, ...] = ()


@dataclass(frozen=True)
class RewriterConfig:
    glue: list[str]
    max_edits: int
    threshold: float


class Rewriter:
    def __init__(self, model: PointerNetwork, pieces: WordPieces, config: RewriterConfig) -> None:
        self.model, self.pieces, self.config = model, pieces, config

    @classmethod
    def load(cls, folder: Path, target: Target) -> "Rewriter":
        checkpoint = Checkpoint.read(folder, "rewriter")
        base, config = checkpoint.manifest.base, RewriterConfig(**checkpoint.manifest.config)
        model = PointerNetwork(target.encoder(checkpoint.backbone()), len(config.glue))
        checkpoint.fill(model)
        return cls(model.to(target.device), WordPieces(base.tokenizer()), config)

    def rewrite(
        self, turns: Sequence[tuple[str, Sequence[str]]], threshold: float | None = None
    ) -> list[Rewrite]:
        """Rewrite each (utterance, history), or leave it alone if the edit's confidence is too low."""
        threshold = self.config.threshold if threshold is None else threshold
        results = [Rewrite(utterance, 1.0) for utterance, _ in turns]
        encodings = {
            index: encode(utterance, history, self.pieces, self.config.glue)
            for index, (utterance, history) in enumerate(turns)
            if history and self.fits(utterance)
        }
        beams = map_batched(self._search, list(encodings.values()), lambda item: len(item.tokens))
        for (index, encoding), beam in zip(encodings.items(), beams, strict=True):
            best = self._best_edit(encoding, beam)
            accepted = best.edits and best.confidence >= threshold
            results[index] = best if accepted else Rewrite(encoding.utterance, 1 - best.confidence)
        return results

    def fits(self, utterance: str) -> bool:
        return 0 < self.pieces.count(utterance, split_words(utterance)) <= MAX_UTTERANCE_TOKENS

    @torch.no_grad()
    def _search(self, encodings: list[Encoding]) -> list[Beam]:
        return search(self.model, collate(encodings, self.model.glue.device), self.config.max_edits)

    def _best_edit(self, encoding: Encoding, beam: Beam) -> Rewrite:
        """The likeliest rewrite. Its confidence counts every wording that restores the same thing."""
        mass: dict[str, float] = defaultdict(float)
        edits: dict[str, tuple[Edit, ...]] = {}
        for pointers, probability in beam.edited:
            candidate = edits_from_pointers(encoding, pointers)
            key = apply_edits(encoding.utterance, candidate).lower()
            edits.setdefault(key, candidate)
            mass[key] += probability
        plain = {*self.config.glue, *word_keys(encoding.utterance)}
        restored = {key: set(word_keys(key)) - plain for key in mass}
        # Rasa would obey a rewrite that began with a slash copied from the history, as an intent.
        useful = [key for key in mass if restored[key] and not key.lstrip().startswith("/")]
        if not useful:
            return Rewrite(encoding.utterance, 0.0)
        best = max(useful, key=mass.__getitem__)
        agreement = sum(mass[key] for key in useful if restored[key] & restored[best]) / sum(mass.values())
        return Rewrite(
            apply_edits(encoding.utterance, edits[best]), (1 - beam.unchanged) * agreement, edits[best]
        )
