"""The topic classifier's recipe. The topic set is whatever labels the data uses."""

import random
from collections import Counter
from dataclasses import replace
from typing import Any

import torch

from convline.analysis.sentences import SentenceEncoder
from convline.analysis.topics import GENERAL, TopicClassifier, TopicNetwork
from convline.errors import InputError
from convline.evaluation.analysis import TopicTurn, topic_key, topic_scores, topic_turns
from convline.runtime.checkpoint import Manifest
from convline.runtime.pretrained import Pretrained
from convline.training.adapters import add_adapters
from convline.training.data import Files, shuffled_batches
from convline.training.topic_labels import confirmed, label_by_context
from convline.training.trainer import Evaluation, Schedule

Example = tuple[list[int], tuple[str, ...]]


class TopicsRecipe:
    def __init__(self, files: Files, base: Pretrained, schedule: Schedule) -> None:
        dialogues, dev = files.read(topic_turns)
        dialogues = _spelt_alike(dialogues)
        self.dev = [turn for dialogue in dev for turn in dialogue if len(turn.topics) == 1]
        encoder = SentenceEncoder(base.model(), base.tokenizer())
        turns = [turn for dialogue in dialogues for turn in dialogue if turn.topics]
        turns += confirmed([turn for one in dialogues for turn in label_by_context(one)], turns, encoder)
        self.base, self.topics = base, sorted({topic for turn in turns for topic in turn.topics})
        if len(self.topics) < 2 or not self.dev:
            raise InputError("the data needs at least two topics, and a dev utterance with exactly one")
        tokens = encoder.tokenize([turn.utterance for turn in turns])
        self.examples = list(zip(tokens, [turn.topics for turn in turns], strict=True))
        self.batch_tokens = schedule.batch_tokens
        self.model = TopicNetwork(add_adapters(encoder.backbone, schedule.rank), len(self.topics))
        self.classifier = TopicClassifier(self.model, encoder.tokenizer, self.topics)

    def epoch(self, rng: random.Random) -> list[list[Example]]:
        return shuffled_batches(self.examples, lambda item: len(item[0]), self.batch_tokens, rng)

    def inputs(self, batch: list[Example], progress: float, device: torch.device) -> tuple[Any, ...]:
        targets = [[(topic in topics) / len(set(topics)) for topic in self.topics] for _, topics in batch]
        return [tokens for tokens, _ in batch], torch.tensor(targets, device=device)

    def evaluate(self) -> Evaluation:
        found = [next(iter(row)) for row in self.classifier.classify([turn.utterance for turn in self.dev])]
        scores = topic_scores([turn.topics[0] for turn in self.dev], found)
        manifest = Manifest("topics", self.base, {"topics": self.topics}, scores=scores)
        return Evaluation(sum(scores.values()), manifest)


def _spelt_alike(dialogues: list[list[TopicTurn]]) -> list[list[TopicTurn]]:
    """Each topic in its commonest spelling."""
    counts = Counter(topic for dialogue in dialogues for turn in dialogue for topic in turn.topics)
    usual = {topic_key(topic): topic.strip() for topic, _ in reversed(counts.most_common())}
    usual[topic_key(GENERAL)] = GENERAL
    return [
        [replace(turn, topics=tuple(usual[topic_key(topic)] for topic in turn.topics)) for turn in dialogue]
        for dialogue in dialogues
    ]
