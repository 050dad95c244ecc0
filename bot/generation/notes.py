"""Finding the passages that bear on a turn."""

from collections.abc import Sequence

import torch

from convline.analysis.sentences import SentenceEncoder
from convline.generation.passages import Passage

MOST = 3
_RELEVANT = 0.26  # cosine similarity
_MARGIN = 0.08  # how far behind the best passage another may be


class NoteIndex:
    """A question is about one fact, so a passage's best sentence counts as much as its whole."""

    def __init__(self, passages: Sequence[Passage], encoder: SentenceEncoder) -> None:
        self.passages, self._encoder = passages, encoder
        self._owners = torch.tensor([i for i, passage in enumerate(passages) for _ in passage.sentences])
        self._wholes = encoder.unit_vectors([passage.text for passage in passages]).cpu()
        self._sentences = encoder.unit_vectors([line for item in passages for line in item.sentences]).cpu()

    def ranked(self, query: str) -> list[tuple[Passage, float]]:
        """The nearest passages, however far they are."""
        vector = self._encoder.unit_vectors([query])[0].cpu()
        best = torch.zeros(len(self.passages)).scatter_reduce(
            0, self._owners, self._sentences @ vector, "amax"
        )
        scores, indices = ((self._wholes @ vector + best) / 2).topk(min(MOST, len(self.passages)))
        return [
            (self.passages[index], score)
            for index, score in zip(indices.tolist(), scores.tolist(), strict=True)
        ]

    def search(self, query: str) -> list[Passage]:
        ranked = self.ranked(query)
        return [passage for passage, score in ranked if score >= max(_RELEVANT, ranked[0][1] - _MARGIN)]
