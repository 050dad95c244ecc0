"""DiSCoL's learnt measures (section 4.2): is a reply relevant, and is it engaging?"""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from convline.analysis.sentences import SentenceEncoder, sentence_encoder
from convline.generation.paper_prompt import closed_up
from convline.runtime.checkpoint import Checkpoint
from convline.runtime.target import Target
from convline.words import word_keys

SCORERS = ("relevance", "engagement")
_USUAL_LENGTH, _LENGTH_SCALE = 2.5, 20  # Adam moves each weight alike, so one input among 384 needs scaling


class ScorerNetwork(nn.Module):
    """As in Ghazarian et al. (2019, 2020), a small network on a frozen encoder's sentence vectors."""

    def __init__(self, width: int, kind: str) -> None:
        super().__init__()
        self.paired = kind == "relevance"
        self.layers = (
            nn.Sequential(nn.Linear(4 * width, 128), nn.GELU(), nn.Linear(128, 1))
            if self.paired
            else nn.Linear(width, 1)  # there are few ratings to learn from
        )

    def logits(self, turns: Tensor, replies: Tensor) -> Tensor:
        parts = [turns, replies, turns * replies, (turns - replies).abs()]
        return self.layers(torch.cat(parts, dim=-1) if self.paired else replies)[:, 0].float()

    def forward(self, turns: Tensor, replies: Tensor, targets: Tensor) -> Tensor:
        return nn.functional.binary_cross_entropy_with_logits(self.logits(turns, replies), targets)


class Scorer:
    def __init__(self, model: ScorerNetwork, encoder: SentenceEncoder) -> None:
        self.model, self.encoder = model, encoder

    @classmethod
    def load(cls, folder: Path, target: Target) -> "Scorer":
        checkpoint = Checkpoint.read(folder, "scorer")
        encoder = sentence_encoder(checkpoint.manifest.base, target)
        model = ScorerNetwork(encoder.backbone.config.hidden_size + 1, **checkpoint.manifest.config)
        checkpoint.fill(model)
        return cls(model, encoder)

    @torch.no_grad()
    def score(self, turns: Sequence[str], replies: Sequence[str]) -> list[float]:
        """From 0 to 1, for each reply to its turn."""
        return (
            self.model.logits(*(features(self.encoder, side) for side in (turns, replies))).sigmoid().tolist()
        )


def features(encoder: SentenceEncoder, texts: Sequence[str]) -> Tensor:
    """Each text's sentence vector, whose entries have unit variance, and the length that pooling loses."""
    vectors = encoder.unit_vectors([closed_up(text) for text in texts]).cpu()
    lengths = torch.tensor([[len(word_keys(text))] for text in texts]).log1p()
    return torch.cat([vectors * vectors.shape[1] ** 0.5, _LENGTH_SCALE * (lengths - _USUAL_LENGTH)], dim=1)
