"""Sentence vectors, for topics and for finding notes."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from convline.runtime.backbone import Backbone
from convline.runtime.batching import map_batched, padded
from convline.runtime.pretrained import Pretrained
from convline.runtime.shelf import loaded_once
from convline.runtime.target import Target
from convline.words import plain_punctuation

SENTENCE_MODELS = {
    "en": Pretrained("sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"),
    "zh": Pretrained(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    ),
}
_MAX_TOKENS = 256


def run_encoder(backbone: Any, rows: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
    """The backbone's first output for `rows` of tokens, and their mask."""
    mask = padded([[1] * len(row) for row in rows]).to(backbone.device)
    embeddings = backbone.get_input_embeddings()(padded(rows).to(backbone.device))
    return backbone(inputs_embeds=embeddings, attention_mask=mask)[0], mask


def mean_vectors(backbone: Any, rows: Sequence[Sequence[int]]) -> Tensor:
    """The mean of each row's token states, (rows, hidden)."""
    hidden, mask = run_encoder(backbone, rows)
    return (hidden * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)


class SentenceEncoder:
    def __init__(self, backbone: Any, tokenizer: Any) -> None:
        self.backbone, self.tokenizer = backbone, tokenizer

    def tokenize(self, texts: Sequence[str]) -> list[list[int]]:
        plain = [plain_punctuation(text) for text in texts]
        return self.tokenizer(plain, truncation=True, max_length=_MAX_TOKENS)["input_ids"]

    @torch.no_grad()
    def vectors(self, texts: Sequence[str]) -> Tensor:
        rows = map_batched(
            lambda batch: mean_vectors(self.backbone, batch).unbind(), self.tokenize(texts), len
        )
        return torch.stack(rows).float()

    def unit_vectors(self, texts: Sequence[str]) -> Tensor:
        return torch.nn.functional.normalize(self.vectors(texts), dim=-1)


@loaded_once
def sentence_encoder(base: Pretrained, target: Target) -> SentenceEncoder:
    """The base model as published, shared within the process."""
    return SentenceEncoder(target.encoder(Backbone(base)), base.tokenizer())
