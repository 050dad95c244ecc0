"""DiSCoL's rules (section 3.1) for the turns of a dialogue that have no topic of their own."""

from collections import Counter
from collections.abc import Sequence

import torch

from convline.analysis.sentences import SentenceEncoder
from convline.analysis.topics import GENERAL
from convline.evaluation.analysis import TopicTurn

_GREETING_TURNS, _GREETING_WORDS = 2, 10
_CENTROID_TURNS = 200


def label_by_context(dialogue: Sequence[TopicTurn]) -> list[TopicTurn]:
    """The unlabelled turns, with their neighbours' topics or else the dialogue's most frequent.

    Short turns that open or close the dialogue are greetings, which make up the General class.
    """
    frequent = [topic for topic, _ in Counter(t for turn in dialogue for t in turn.topics).most_common(1)]
    labelled = []
    for index, turn in enumerate(dialogue):
        if turn.topics:
            continue
        at_edge = index < _GREETING_TURNS or index >= len(dialogue) - _GREETING_TURNS
        neighbours = [other.topics for other in dialogue[max(0, index - 1) : index + 2] if other.topics]
        if at_edge and len(turn.utterance.split()) <= _GREETING_WORDS:
            topics = [GENERAL]
        elif len(neighbours) == 2:
            topics = list(dict.fromkeys(neighbours[0] + neighbours[1]))
        else:
            topics = frequent
        labelled += [TopicTurn(turn.utterance, tuple(topics))] if topics else []
    return labelled


def confirmed(guessed: list[TopicTurn], known: list[TopicTurn], encoder: SentenceEncoder) -> list[TopicTurn]:
    """The guesses that a second opinion shares.

    DiSCoL asks for the nearest entity by BERT embeddings; this asks for the nearest topic centroid, which
    needs no entity list.
    """
    if not guessed:
        return []
    examples: dict[str, list[str]] = {}
    for turn in [*known, *(turn for turn in guessed if turn.topics == (GENERAL,))]:
        examples.setdefault(turn.topics[0], []).append(turn.utterance)
    samples = [texts[:: 1 + len(texts) // _CENTROID_TURNS] for texts in examples.values()]
    centroids = torch.stack([encoder.unit_vectors(texts).mean(0) for texts in samples])
    similarity = (
        encoder.unit_vectors([turn.utterance for turn in guessed]) @ centroids.T / centroids.norm(dim=1)
    )
    nearest = [list(examples)[index] for index in similarity.argmax(-1).tolist()]
    return [TopicTurn(t.utterance, (n,)) for t, n in zip(guessed, nearest, strict=True) if n in t.topics]
