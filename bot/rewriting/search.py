"""Beam search over valid pointer sequences."""

from typing import NamedTuple

import torch

from convline.rewriting.encoding import NOTHING, Batch
from convline.rewriting.model import POINTERS, PointerNetwork, finished

_BEAMS = 8
_NEGLIGIBLE = -9.0  # a log-probability; the search does not wait for paths below it


class Hypothesis(NamedTuple):
    pointers: list[int]
    probability: float


class Beam(NamedTuple):
    unchanged: float  # the probability that the turn needs no edit
    edited: list[Hypothesis]


def search(model: PointerNetwork, batch: Batch, max_edits: int) -> list[Beam]:
    memory = model.read(batch)
    state = model.start(memory)
    size, slots = memory.regions.shape
    path = memory.regions.new_zeros(size, 1, 0)
    scores = state.new_zeros(size, 1)
    for step in range(max_edits * POINTERS):
        options = model.point(memory, state, path)
        if step == 0:
            unchanged = options[:, 0, NOTHING].exp()
            options[:, 0, NOTHING] = -1e9
            options = options.log_softmax(-1)
        totals = (scores[..., None] + options).flatten(1)
        scores, best = totals.topk(min(_BEAMS, totals.shape[1]))
        parent = (best // slots)[..., None]
        path = torch.cat([path.take_along_dim(parent, dim=1), (best % slots)[..., None]], dim=-1)
        if step % POINTERS == 0 and (finished(path) | (scores < scores[:, :1] + _NEGLIGIBLE)).all():
            break
        state = model.advance(memory, state.take_along_dim(parent, dim=1), path)
    live = (scores >= scores[:, :1] + _NEGLIGIBLE).tolist()
    return [
        Beam(stay, [Hypothesis(*item) for *item, keep in zip(paths, chances, flags, strict=True) if keep])
        for stay, paths, chances, flags in zip(
            unchanged.tolist(), path.tolist(), scores.double().exp().tolist(), live, strict=True
        )
    ]
