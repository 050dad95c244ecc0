"""The entity tagger's recipe: learn, on lower-cased text, what the cased model finds in the original."""

import random
from functools import cached_property
from typing import Any

import regex
import torch
from torch import Tensor

from convline.analysis.entities import EntityTagger, TaggerNetwork, Window, collate, windows
from convline.analysis.entity import Entity
from convline.errors import InputError
from convline.evaluation.analysis import EntityRow, entity_rows, entity_scores
from convline.evaluation.cased_tagger import stock_tagger
from convline.runtime.checkpoint import Manifest
from convline.runtime.pieces import WordPieces
from convline.runtime.pretrained import Pretrained
from convline.training.adapters import add_adapters
from convline.training.data import Files, shuffled_batches
from convline.training.trainer import Evaluation, Schedule
from convline.words import Word, lower_case

_LOWER_CASED = 0.7
# The cased model finds little in a turn without these, whether it has no names or its writer no shift key.
_INNER_CAPITAL = regex.compile(r"(?<=[\w,] )\p{Lu}\p{L}")
_WITHOUT_CAPITALS = 0.2  # the share of such turns that an epoch keeps
_DEV_ROWS = 600

Example = tuple[EntityRow, Window]


class EntitiesRecipe:
    def __init__(self, files: Files, base: Pretrained, schedule: Schedule) -> None:
        train, dev = ([row for rows in part for row in rows] for part in files.read(entity_rows))
        self.rows, self.dev = train, random.Random(0).sample(dev, min(len(dev), _DEV_ROWS))
        self.base, self.batch_tokens = base, schedule.batch_tokens
        self.teacher, stock = stock_tagger(), stock_tagger(base)
        labels = sorted({entity.label for row in train for entity in row.entities or ()})
        self.tags = list(dict.fromkeys([*self.teacher.tags, *(f"{p}-{x}" for x in labels for p in "BI")]))
        self.model = TaggerNetwork(add_adapters(stock.model.backbone, schedule.rank), len(self.tags))
        with torch.no_grad():
            for index, tag in enumerate(stock.tags):
                if tag in self.tags:
                    self.model.head.weight[self.tags.index(tag)] = stock.model.head.weight[index]
                    self.model.head.bias[self.tags.index(tag)] = stock.model.head.bias[index]
        self.tagger = EntityTagger(self.model, WordPieces(base.tokenizer(), recase=True), self.tags)

    def epoch(self, rng: random.Random) -> list[list[Example]]:
        examples = []
        for index, row in enumerate(self.rows):
            informative = row.entities is not None or _INNER_CAPITAL.search(row.utterance)
            if index and not informative and rng.random() >= _WITHOUT_CAPITALS:
                continue
            text = lower_case(row.utterance) if rng.random() < _LOWER_CASED else row.utterance
            examples += [(row, window) for window in windows(text, self.tagger.pieces)][:1]
        if not examples:
            raise InputError("the training utterances are all blank")
        return shuffled_batches(examples, lambda item: len(item[1].tokens), self.batch_tokens, rng)

    def inputs(self, batch: list[Example], progress: float, device: torch.device) -> tuple[Any, ...]:
        cased = [next(windows(row.utterance, self.teacher.pieces)) for row, _ in batch]
        taught = self.teacher.model.to(device).logits(*collate(cased, device)).softmax(-1).cpu()
        targets = torch.zeros(len(batch), max(len(window.words) for _, window in batch), len(self.tags))
        for index, (row, window) in enumerate(batch):
            if row.entities is None:
                words = min(len(window.words), len(cased[index].words))
                targets[index, :words, : taught.shape[-1]] = taught[index, :words]
            else:
                targets[index, : len(window.words)] = self._one_hot(window.words, row.entities)
        return collate([window for _, window in batch], device), targets.to(device)

    def evaluate(self) -> Evaluation:
        texts = [row.utterance for row in self.dev]
        scores = {
            "lower_case_f1": entity_scores(self.expected, self.tagger.find([*map(lower_case, texts)]))["f1"],
            "cased_f1": entity_scores(self.expected, self.tagger.find(texts))["f1"],
        }
        manifest = Manifest("entities", self.base, {"tags": self.tags}, scores=scores)
        return Evaluation(sum(scores.values()), manifest)

    @cached_property
    def expected(self) -> list[list[Entity]]:
        taught = self.teacher.find([row.utterance for row in self.dev])
        return [
            own if row.entities is None else [*row.entities]
            for row, own in zip(self.dev, taught, strict=True)
        ]

    def _one_hot(self, words: list[Word], entities: tuple[Entity, ...]) -> Tensor:
        tags = ["O"] * len(words)
        for entity in entities:
            inside = [
                i for i, word in enumerate(words) if word.start < entity.end and entity.start < word.end
            ]
            for index in inside:
                tags[index] = f"{'B' if index == inside[0] else 'I'}-{entity.label}"
        return torch.eye(len(self.tags))[[self.tags.index(tag) for tag in tags]]
