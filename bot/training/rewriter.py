"""The rewriter's recipe."""

import random
from collections import Counter
from dataclasses import asdict, replace
from typing import Any

import regex
import torch

from convline.errors import InputError
from convline.evaluation.rewriting import RewriteRow, rewriting_scores
from convline.progress import console, tracked
from convline.rewriting.encoding import NOTHING, Encoding, collate, encode
from convline.rewriting.model import POINTERS, PointerNetwork
from convline.rewriting.rewriter import Rewriter, RewriterConfig
from convline.runtime.batching import padded
from convline.runtime.checkpoint import Manifest
from convline.runtime.pieces import WordPieces
from convline.runtime.pretrained import Pretrained
from convline.training.adapters import add_adapters
from convline.training.alignment import align
from convline.training.data import Files, shuffled_batches
from convline.training.trainer import Evaluation, Schedule

_GLUE_WORDS = 24
_ALREADY_COMPLETE, _NEW_SUBJECT, _HURRIED = 0.08, 0.08, 0.25  # shares of the rows, each epoch
_REWRITTEN_HISTORY = 0.5  # a Rasa bot's history holds its earlier rewrites; the API's may not
_LOWEST_THRESHOLD = 0.5  # a wrong rewrite does more harm than none
_MARKS = regex.compile(r"[?!.,？！。，]+(?=\s|$)|[？！。，]")

Example = tuple[Encoding, list[int]]


class RewriterRecipe:
    def __init__(
        self,
        files: Files,
        base: Pretrained,
        schedule: Schedule,
        max_edits: int = 4,
        needless: float = 2.5,
        glue: list[str] | None = None,
    ) -> None:
        self.needless = needless  # the percentage of complete dev turns that the threshold may let change
        rows, self.dev = files.read(RewriteRow.parse)
        self.rewrites = {(row.history, row.utterance): row.rewrite for row in rows}
        self.base, self.batch_tokens = base, schedule.batch_tokens
        self.pieces = WordPieces(base.tokenizer())
        self.config = RewriterConfig(
            self._choose_glue(rows) if glue is None else glue, max_edits, threshold=0.0
        )
        self.model = PointerNetwork(add_adapters(base.model(), schedule.rank), len(self.config.glue))
        self.rewriter = Rewriter(self.model, self.pieces, self.config)
        self.rows = [(row, item) for row in tracked(rows, "Aligning") if (item := self.example(row))]
        if not self.rows:
            raise InputError("no row can be learnt: a rewrite must copy its new words from the history")
        console.print(f"{len(self.rows)} of {len(rows)} rows can be written as pointers.")

    def example(self, row: RewriteRow) -> Example | None:
        """The row as input and labels, unless pointers cannot come within a word of its rewrite."""
        if not row.history or not self.rewriter.fits(row.utterance):
            return None
        encoding = encode(row.utterance, row.history, self.pieces, self.config.glue)
        pointers, missing = align(encoding, row.utterance if row.complete else row.rewrite)
        copies = any(encoding.slots[slot].region > 0 for slot in pointers)
        if (
            len(missing) > 1
            or len(pointers) > self.config.max_edits * POINTERS
            or not (copies or row.complete)
        ):
            return None
        return encoding, [*pointers, NOTHING]

    def epoch(self, rng: random.Random) -> list[list[Example]]:
        """Public corpora hold few complete turns, so rewrites are also shown as turns to leave alone."""
        examples = []
        for row, example in self.rows:
            variant = self._with_earlier_rewrites(row) if rng.random() < _REWRITTEN_HISTORY else row
            variant = _hurried(variant) if rng.random() < _HURRIED else variant
            examples.append((variant != row and self.example(variant)) or example)
            for share, source in ((_ALREADY_COMPLETE, row), (_NEW_SUBJECT, rng.choice(self.rows)[0])):
                if not source.complete and rng.random() < share:
                    negative = self.example(RewriteRow(source.rewrite, row.history, source.rewrite))
                    examples += [negative] if negative else []
        return shuffled_batches(examples, lambda item: len(item[0].tokens), self.batch_tokens, rng)

    def inputs(self, batch: list[Example], progress: float, device: torch.device) -> tuple[Any, ...]:
        encodings, pointers = zip(*batch, strict=True)
        return collate(encodings, device), padded(pointers, NOTHING).to(device)

    def evaluate(self) -> Evaluation:
        results = self.rewriter.rewrite([(row.utterance, row.history) for row in self.dev])
        pairs = list(zip(self.dev, results, strict=True))
        needless = sorted(
            (out.confidence if out.edits else 0 for row, out in pairs if row.complete), reverse=True
        )
        limit = needless[min(int(self.needless / 100 * len(needless)), len(needless) - 1)] if needless else 0
        threshold = round(max(limit + 0.001, _LOWEST_THRESHOLD), 3)

        def scores_at(threshold: float) -> dict[str, float]:
            outputs = [out.rewrite if out.confidence >= threshold else row.utterance for row, out in pairs]
            return {**rewriting_scores(self.dev, outputs), "threshold": threshold}

        config = asdict(replace(self.config, threshold=threshold))
        # The threshold rests on a few turns and jumps about, so checkpoints are compared at a fixed one.
        merit = scores_at(_LOWEST_THRESHOLD)["word_match"]
        return Evaluation(merit, Manifest("rewriter", self.base, config, scores=scores_at(threshold)))

    def _with_earlier_rewrites(self, row: RewriteRow) -> RewriteRow:
        history = tuple(
            self.rewrites.get((row.history[:i], text), text) for i, text in enumerate(row.history)
        )
        return replace(row, history=history)

    def _choose_glue(self, rows: list[RewriteRow]) -> list[str]:
        """The commonest words that rewrites add from nowhere, such as "'s" and "of"."""
        counts: Counter[str] = Counter()
        for row in tracked(rows, "Choosing glue words"):
            counts.update(align(encode(row.utterance, row.history, self.pieces, []), row.rewrite).missing)
        return [word for word, count in counts.most_common(_GLUE_WORDS) if count >= 3]


def _hurried(row: RewriteRow) -> RewriteRow:
    """The user's turns without capitals or punctuation."""

    def plain(text: str) -> str:
        return _MARKS.sub("", text).lower()

    users = range(len(row.history) - 2, -1, -2)
    history = tuple(plain(text) if i in users else text for i, text in enumerate(row.history))
    return RewriteRow(plain(row.utterance), history, plain(row.rewrite))
