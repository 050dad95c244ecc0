"""The English entity tagger (DiSCoL, section 2.1).

A cased tagger, adapted so that "tom brady" is found too. Words may be read with capitals that they lack
(`WordPieces`), so the capitals that the user did type come in as an extra embedding.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from convline.analysis.entity import Entity
from convline.runtime.batching import map_batched, padded
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.pieces import WordPieces
from convline.runtime.target import Target
from convline.words import Word, split_words

_WINDOW_TOKENS = 400


class Window(NamedTuple):
    """A stretch of a text that fits the encoder."""

    words: list[Word]
    tokens: list[int]
    cases: list[int]
    word_tokens: list[int]


def windows(text: str, pieces: WordPieces) -> Iterator[Window]:
    window = Window([], [pieces.opening], [0], [])
    words = split_words(text)
    for word in words:
        typed = word.typed(text)
        ids = pieces.of(typed)
        window.words.append(word)
        window.word_tokens.append(len(window.tokens))
        window.tokens.extend(ids)
        window.cases.extend(
            [int(typed != typed.lower()) + int(len(typed) > 1 and typed.isupper())] * len(ids)
        )
        if word is words[-1] or len(window.tokens) > _WINDOW_TOKENS:
            yield window._replace(tokens=[*window.tokens, pieces.separator], cases=[*window.cases, 0])
            window = Window([], [pieces.opening], [0], [])


def collate(batch: Sequence[Window], device: torch.device) -> tuple[Tensor, ...]:
    rows = [(item.tokens, [1] * len(item.tokens), item.cases, item.word_tokens) for item in batch]
    return tuple(padded(column).to(device) for column in zip(*rows, strict=True))


class TaggerNetwork(nn.Module):
    def __init__(self, backbone: Any, tags: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.case_embedding = nn.Parameter(torch.zeros(3, backbone.config.hidden_size))
        self.head = nn.Linear(backbone.config.hidden_size, tags)

    def logits(self, tokens: Tensor, mask: Tensor, cases: Tensor, word_tokens: Tensor) -> Tensor:
        """(batch, words, tags)"""
        embeddings = self.backbone.get_input_embeddings()(tokens)
        embeddings = embeddings + nn.functional.embedding(cases, self.case_embedding)
        hidden = self.backbone(inputs_embeds=embeddings, attention_mask=mask)[0]
        return self.head(hidden.take_along_dim(word_tokens[..., None], dim=1)).float()

    def forward(self, inputs: tuple[Tensor, ...], targets: Tensor) -> Tensor:
        """Cross-entropy against a distribution for each word; padding has all zeros."""
        return -(self.logits(*inputs).log_softmax(-1) * targets).sum() / targets.sum()


class EntityTagger:
    def __init__(self, model: TaggerNetwork, pieces: WordPieces, tags: Sequence[str]) -> None:
        self.model, self.pieces, self.tags = model, pieces, tags

    @classmethod
    def load(cls, folder: Path, target: Target) -> "EntityTagger":
        checkpoint = Checkpoint.read(folder, "entities")
        base, tags = checkpoint.manifest.base, checkpoint.manifest.config["tags"]
        model = TaggerNetwork(target.encoder(checkpoint.backbone()), len(tags))
        checkpoint.fill(model)
        return cls(model.to(target.device), WordPieces(base.tokenizer(), recase=True), tags)

    def find(self, texts: Sequence[str]) -> list[list[Entity]]:
        parts = [(index, window) for index, text in enumerate(texts) for window in windows(text, self.pieces)]
        tagged = map_batched(self._tag, [window for _, window in parts], lambda item: len(item.tokens))
        found: list[list[Entity]] = [[] for _ in texts]
        for (index, window), tags in zip(parts, tagged, strict=True):
            found[index] += _entities(texts[index], window.words, tags)
        return found

    @torch.no_grad()
    def _tag(self, batch: list[Window]) -> list[list[str]]:
        best = self.model.logits(*collate(batch, self.model.head.weight.device)).argmax(-1)
        return [[self.tags[tag] for tag in row] for row in best.tolist()]


def _entities(text: str, words: Sequence[Word], tags: Sequence[str]) -> list[Entity]:
    entities: list[Entity] = []
    inside = False
    for word, tag in zip(words, tags, strict=False):
        position, _, label = tag.partition("-")
        if label and inside and position == "I" and word.key not in "?!":
            first = entities.pop()
            entities.append(Entity(text[first.start : word.end], first.start, word.end, first.label))
        elif inside := bool(label) and word.key[0].isalnum():
            entities.append(Entity(word.typed(text), word.start, word.end, label))
    return entities
