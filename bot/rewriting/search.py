"""Beam search over valid pointer sequences."""

from typing import NamedTuple

import torch

from convline.rewriting.encoding import NOTHING, Batch
from convline.rewriting.model import POINTERS, Memory, PointerNetwork, finished

_BEAMS = 8
_NEGLIGIBLE = -7.0  # a log-probability, against the best path's; paths below it are dropped
_CERTAIN = 0.995  # a turn that is this likely to stand alone is not searched


class Hypothesis(NamedTuple):
    pointers: list[int]
    probability: float


class Beam(NamedTuple):
    unchanged: float  # the probability that the turn needs no edit
    edited: list[Hypothesis]


def search(model: PointerNetwork, batch: Batch, max_edits: int) -> list[Beam]:
    """A turn leaves the batch once its paths have ended."""
    memory = model.read(batch)
    state = model.start(memory)
    size, slots = memory.regions.shape
    path, scores = memory.regions.new_zeros(size, 1, 0), state.new_zeros(size, 1)
    options = model.point(memory, state, path)
    unchanged = options[:, 0, NOTHING].exp()
    beams = [Beam(chance, []) for chance in unchanged.tolist()]
    options[:, 0, NOTHING] = torch.where(unchanged < _CERTAIN, -1e9, 1e9)
    options, turns = options.log_softmax(-1), torch.arange(size, device=path.device)
    for step in range(1, max_edits * POINTERS + 1):
        totals = (scores[..., None] + options).flatten(1)
        scores, best = totals.topk(min(_BEAMS, totals.shape[1]))
        live = scores >= scores[:, :1] + _NEGLIGIBLE
        scores, best, live = (part[:, : int(live.sum(1).max())] for part in (scores, best, live))
        scores = scores.masked_fill(~live, -1e9)  # kept only for the sake of other turns
        parent = (best // slots)[..., None]
        state = state.take_along_dim(parent, dim=1)
        path = torch.cat([path.take_along_dim(parent, dim=1), (best % slots)[..., None]], dim=-1)
        last = step == max_edits * POINTERS
        if (last or step % POINTERS == 1) and (ended := (finished(path) | ~live).all(1) | last).any():
            for turn, paths, own, kept in zip(
                turns[ended], path[ended], scores[ended], live[ended], strict=True
            ):
                beams[turn].edited.extend(
                    map(Hypothesis, paths[kept].tolist(), own[kept].double().exp().tolist())
                )
            if ended.all():
                break
            turns, path, scores, state, *rest = (
                part[~ended] for part in (turns, path, scores, state, *memory)
            )
            memory = Memory(*rest)
        state = model.advance(memory, state, path)
        options = model.point(memory, state, path)
    return beams
