"""Detoxify's classifier for abusive, obscene and hateful text."""

from collections.abc import Sequence

import torch
import transformers

from convline.runtime.pretrained import Pretrained
from convline.runtime.shelf import loaded_once

TOXICITY = Pretrained("unitary/toxic-bert", "4d6c22e74ba2fdd26bc4f7238f50766b045a0d94")


class ToxicityClassifier:
    def __init__(self, device: torch.device) -> None:
        self.model = TOXICITY.model(transformers.AutoModelForSequenceClassification).to(device)
        self.tokenizer = TOXICITY.tokenizer()

    @torch.no_grad()
    def score(self, texts: Sequence[str]) -> float:
        """The highest probability that any of its labels has for any of `texts`."""
        rows = [self.tokenizer.encode(text)[:512] for text in texts]
        return max(
            self.model(torch.tensor([row], device=self.model.device)).logits.sigmoid().max().item()
            for row in rows
        )


toxicity_classifier = loaded_once(ToxicityClassifier)
