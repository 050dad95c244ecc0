"""Detoxify's classifier for abusive, obscene and hateful text."""

from collections.abc import Sequence

import torch

from convline.analysis.sentences import run_encoder
from convline.runtime.backbone import CLASSIFIER, Backbone
from convline.runtime.pretrained import Pretrained
from convline.runtime.shelf import loaded_once
from convline.runtime.target import Target

TOXICITY = Pretrained("unitary/toxic-bert", "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94")


class ToxicityClassifier:
    def __init__(self, target: Target) -> None:
        self.model, self.tokenizer = target.encoder(Backbone(TOXICITY, CLASSIFIER)), TOXICITY.tokenizer()

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> float:
        """The highest probability that any of its labels has for any of `texts`."""
        logits, _ = run_encoder(self.model, [self.tokenizer.encode(text)[:512] for text in texts])
        return logits.max().sigmoid().item()


toxicity_classifier = loaded_once(ToxicityClassifier)
