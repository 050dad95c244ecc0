"""The recipe for the planner and generator of the `paper` profile."""

import random
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import torch

from convline.analysis.keywords import discol_convlines, extract_convlines
from convline.errors import InputError
from convline.generation.difference import SHUFFLED, LossWeights
from convline.generation.guesses import count_habits
from convline.generation.paper_prompt import PLANNED_PHRASES, UTTERANCES, PaperFormat, closed_up, joined
from convline.generation.prompt import Brief
from convline.runtime.backbone import SEQ2SEQ, Backbone
from convline.runtime.checkpoint import Manifest
from convline.runtime.pretrained import Pretrained
from convline.settings import Settings
from convline.training.adapters import add_adapters
from convline.training.data import Files, shuffled_batches
from convline.training.dialogues import BotTurn, parse_turns
from convline.training.paper_learner import Auxiliary, Example, PaperLearner
from convline.training.trainer import Evaluation, Schedule
from convline.understanding import Understander

_FIRST_STAGE = 0.1  # the share of training that has the order and similarity losses
# How often a reply that has a plan is learnt with none, after its own, and after one that it is given.
_PLANNING = {"none": 0.05, "own": 0.2, "given": 0.75}
_TYPED = 0.1  # the share of given plans that are a few phrases in any order, as a person's are
# Most contexts are cut to the paper's c^T, their last three utterances, which makes training faster.
_SHORT, _SHORT_UTTERANCES = 0.75, 3
_REPLY_COST = 32  # in tokens of context
_DEV_BATCH = 32


class Pair(NamedTuple):
    context: tuple[str, ...]
    reply: BotTurn
    planned: bool


class PaperRecipe:
    """Each turn but a dialogue's first is a reply, whoever speaks it."""

    def __init__(
        self,
        files: Files,
        base: Pretrained,
        schedule: Schedule,
        difference: str,
        weights: LossWeights,
        unplanned: Sequence[Path] = (),
    ) -> None:
        self.train: list[Pair] = []
        dev: list[Pair] = []
        for path in files.train:
            own, held_out = replace(files, train=[path]).read(parse_turns)
            self.train += _pairs(own, planned=path not in unplanned)
            dev += _pairs(held_out, planned=False)
        self.dev = list(dict.fromkeys(dev))
        if not self.train or not self.dev:
            raise InputError("there is nothing to learn: every reply is marked as scripted")
        self.base, self.difference, self.batch_tokens = base, difference, schedule.batch_tokens
        self.format, self.understander = PaperFormat(base.tokenizer()), Understander(Settings(device="cpu"))
        backbone = add_adapters(Backbone(base, SEQ2SEQ).module(), schedule.rank)
        self.model = PaperLearner(backbone, difference, weights)

    def epoch(self, rng: random.Random) -> list[list[tuple[Pair, int]]]:
        seeded = [(_shortened(pair, rng), rng.getrandbits(32)) for pair in self.train]
        return shuffled_batches(seeded, lambda item: self._length(item[0]), self.batch_tokens, rng)

    def inputs(self, batch: list[tuple[Pair, int]], progress: float, device: torch.device) -> tuple[Any, ...]:
        auxiliary = progress < _FIRST_STAGE and bool(self.model.difference and self.model.weights)
        return ([self.example(pair, random.Random(seed), auxiliary) for pair, seed in batch],)

    def evaluate(self) -> Evaluation:
        examples = [self.example(pair, random.Random(0)) for pair in sorted(self.dev, key=self._length)]
        batches = (examples[start : start + _DEV_BATCH] for start in range(0, len(examples), _DEV_BATCH))
        losses = torch.cat([self.model.token_losses(batch)[0] for batch in batches])
        scores = {"perplexity": losses.mean().exp().item()}
        config = {"profile": "paper", "difference": self.difference}
        manifest = Manifest("generator", self.base, config, scores=scores)
        return Evaluation(-scores["perplexity"], manifest, {"habits": self.habits})

    @cached_property
    def habits(self) -> torch.Tensor:
        return count_habits(self.format.plan(()) + self.format.reply(pair.reply.text) for pair in self.train)

    def example(self, pair: Pair, rng: random.Random, auxiliary: bool = False) -> Example:
        [planning] = rng.choices(list(_PLANNING), list(_PLANNING.values())) if pair.planned else ["none"]
        plan = () if planning == "none" else _plan(pair.reply, planning == "given", rng)
        prefix, given = self.format.start + self.format.plan(plan), plan if planning == "given" else ()
        return Example(
            self.format.source(pair.context, self._brief(pair.context) if plan else None, given),
            prefix + self.format.reply(pair.reply.text),
            len(self.format.start) if plan and not given else len(prefix),
            self._auxiliary(pair, given, rng) if auxiliary else None,
        )

    def _auxiliary(self, pair: Pair, given: Sequence[str], rng: random.Random) -> Auxiliary:
        read = len(self.format.source(pair.context, None, given).markers)
        utterances = self.format.utterances(pair.context[-read:])
        places, shuffled = list(range(read)), None
        if rng.random() < SHUFFLED:
            rng.shuffle(places)
            shuffled = joined([utterances[place] for place in places])
        return Auxiliary(shuffled, places, self.format.source([*pair.context, pair.reply.text]))

    def _brief(self, context: Sequence[str]) -> Brief:
        [found] = self.understander.analyze([(context[-1], context[:-1])])
        return Brief(found.topic, tuple(entity.text for entity in found.entities))

    def _length(self, pair: Pair) -> int:
        plan = len(self.format.line(pair.reply.text)) if pair.planned else 0  # about as long as its reply
        return len(self.format.source(pair.context).tokens) + plan + _REPLY_COST


def _plan(reply: BotTurn, given: bool, rng: random.Random) -> Sequence[str]:
    text, own = closed_up(reply.text), reply.convlines
    if own is None and given and rng.random() >= _TYPED:
        return discol_convlines(text)
    plan = extract_convlines(text, rng.randint(1, 4) if given else PLANNED_PHRASES) if own is None else own
    return rng.sample(plan, len(plan)) if given else plan


def _shortened(pair: Pair, rng: random.Random) -> Pair:
    return pair._replace(context=pair.context[-_SHORT_UTTERANCES:]) if rng.random() < _SHORT else pair


def _pairs(dialogues: list[list[BotTurn]], planned: bool) -> list[Pair]:
    return [
        Pair(tuple(earlier.text for earlier in turns[max(0, index - UTTERANCES) : index]), turn, planned)
        for turns in dialogues
        for index, turn in enumerate(turns)
        if index and not turn.scripted
    ]
