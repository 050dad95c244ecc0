"""Finding the passages that bear on a turn."""

from collections.abc import Sequence

from convline.analysis.sentences import SentenceEncoder
from convline.generation.passages import Passage

MOST = 3
_RELEVANT = 0.3  # cosine similarity
_MARGIN = 0.1  # how far behind the best passage another may be


class NoteIndex:
    def __init__(self, passages: Sequence[Passage], encoder: SentenceEncoder) -> None:
        self.passages, self._encoder = passages, encoder
        self._vectors = encoder.unit_vectors([passage.text for passage in passages])

    def ranked(self, query: str) -> list[tuple[Passage, float]]:
        """The nearest passages, however far they are."""
        scores, indices = (self._vectors @ self._encoder.unit_vectors([query])[0]).topk(
            min(MOST, len(self.passages))
        )
        return [
            (self.passages[index], score)
            for index, score in zip(indices.tolist(), scores.tolist(), strict=True)
        ]

    def search(self, query: str) -> list[Passage]:
        ranked = self.ranked(query)
        return [passage for passage, score in ranked if score >= max(_RELEVANT, ranked[0][1] - _MARGIN)]
