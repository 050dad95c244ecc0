"""The recipes for the relevance and engagement scorers."""

import random
from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor

from convline.analysis.sentences import sentence_encoder
from convline.evaluation.ratings import Rated, agreement, parse_rated
from convline.evaluation.scorers import ScorerNetwork, features
from convline.runtime.checkpoint import Manifest
from convline.runtime.pretrained import Pretrained
from convline.runtime.target import Target
from convline.training.data import Files
from convline.training.dialogues import turn_texts
from convline.training.trainer import Evaluation, Schedule

_ROW_TOKENS = 32


class ScorerRecipe:
    """Relevance is learnt from dialogues, with no ratings; engagement, from rated replies."""

    def __init__(self, kind: str, files: Files, base: Pretrained, schedule: Schedule) -> None:
        self.kind, self.base, self.size = kind, base, max(1, schedule.batch_tokens // _ROW_TOKENS)
        if kind == "relevance":
            train, dev = (_true_and_false(x) for x in files.read(turn_texts))
        else:
            train, dev = files.read(partial(parse_rated, scorer=kind))
        texts = list(dict.fromkeys(text for row in (*train, *dev) for text in row[:2]))
        vectors = features(sentence_encoder(base, Target(torch.device("cpu"))), texts)
        self.vectors = dict(zip(texts, vectors, strict=True))
        low, high = min(row.rating for row in train), max(row.rating for row in train)
        self.train = [row._replace(rating=(row.rating - low) / (high - low or 1)) for row in train]
        self.dev, self.model = dev, ScorerNetwork(vectors.shape[1], kind)

    def epoch(self, rng: random.Random) -> list[list[Rated]]:
        rows = rng.sample(self.train, len(self.train))
        return [rows[start : start + self.size] for start in range(0, len(rows), self.size)]

    def inputs(self, batch: Sequence[Rated], progress: float, device: torch.device) -> tuple[Any, ...]:
        return *self._vectors(batch, device), torch.tensor([row.rating for row in batch], device=device)

    def evaluate(self) -> Evaluation:
        found = self.model.logits(*self._vectors(self.dev, next(self.model.parameters()).device))
        scores = agreement([row.rating for row in self.dev], found.sigmoid().tolist())
        return Evaluation(
            scores["pearson"], Manifest("scorer", self.base, {"kind": self.kind}, scores=scores)
        )

    def _vectors(self, rows: Sequence[Rated], device: torch.device) -> list[Tensor]:
        sides = [row.turn for row in rows], [row.reply for row in rows]
        return [torch.stack([self.vectors[text] for text in side]).to(device) for side in sides]


def _true_and_false(dialogues: list[tuple[str, ...]]) -> list[Rated]:
    """Each turn with its reply, and with one drawn at random (Tao et al. 2018)."""
    pairs = [pair for turns in dialogues for pair in pairwise(turns)]
    others = random.Random(0).sample(pairs, len(pairs))
    false = [Rated(turn, reply, 0) for (turn, _), (_, reply) in zip(pairs, others, strict=True)]
    return [Rated(turn, reply, 1) for turn, reply in pairs] + false
