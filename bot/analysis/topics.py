"""The topic classifier (DiSCoL, section 2.2)."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from convline.analysis.sentences import SentenceEncoder, mean_vectors
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.target import Target

GENERAL = "General"


class TopicNetwork(nn.Module):
    def __init__(self, backbone: Any, topics: int) -> None:
        super().__init__()
        self.backbone = backbone
        self.head = nn.Linear(backbone.config.hidden_size, topics)

    def forward(self, rows: Sequence[Sequence[int]], targets: Tensor) -> Tensor:
        logits = self.head(mean_vectors(self.backbone, rows)).float()
        return nn.functional.cross_entropy(logits, targets, label_smoothing=0.05)


class TopicClassifier:
    def __init__(self, model: TopicNetwork, tokenizer: Any, topics: Sequence[str]) -> None:
        self.model, self.topics = model, topics
        self.encoder = SentenceEncoder(model.backbone, tokenizer)

    @classmethod
    def load(cls, folder: Path, target: Target) -> "TopicClassifier":
        checkpoint = Checkpoint.read(folder, "topics")
        base, topics = checkpoint.manifest.base, checkpoint.manifest.config["topics"]
        model = TopicNetwork(target.encoder(checkpoint.backbone()), len(topics))
        checkpoint.fill(model)
        return cls(model.to(target.device), base.tokenizer(), topics)

    @torch.no_grad()
    def classify(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each text's topics with their probabilities, likeliest first."""
        rows = self.model.head(self.encoder.vectors(texts)).float().softmax(-1).tolist()
        return [dict(sorted(zip(self.topics, row, strict=True), key=lambda item: -item[1])) for row in rows]
