"""The recipe for the planner and generator of the `chat` profile."""

import random
from dataclasses import replace
from functools import cached_property
from typing import Any

import torch

from convline.analysis.keywords import extract_convlines
from convline.errors import InputError
from convline.generation.difference import SHUFFLED, LossWeights
from convline.generation.guesses import count_habits
from convline.generation.paper_prompt import UTTERANCES
from convline.generation.prompt import Brief, ChatFormat
from convline.progress import tracked
from convline.runtime.backbone import CAUSAL, Backbone
from convline.runtime.checkpoint import Manifest
from convline.runtime.pretrained import Pretrained
from convline.settings import Settings
from convline.training.adapters import add_adapters
from convline.training.data import Files, shuffled_batches
from convline.training.dialogues import BotTurn, Dialogue, parse_dialogue
from convline.training.trainer import Evaluation, Schedule
from convline.training.tree import ROOT, Tree, TreeLearner
from convline.understanding import Understander

_FIRST_STAGE = 0.2  # the share of training that has the order and similarity losses

_NO_PLAN, _EXTRACTED_PLAN = 0.06, 0.1  # shares of replies whose own plan is replaced
# The shares of turns, without notes and with them, that get one beside the point, as retrieval will bring.
_STRAY_NOTES = 0.05, 0.3


class GeneratorRecipe:
    def __init__(
        self, files: Files, base: Pretrained, schedule: Schedule, difference: str, weights: LossWeights
    ) -> None:
        self.train, self.dev = ([d for parts in rows for d in parts] for rows in files.read(parse_dialogue))
        if not self.train or not self.dev:
            raise InputError("there is nothing to learn: every bot turn is marked as scripted")
        self.base, self.difference, self.batch_tokens = base, difference, schedule.batch_tokens
        self.format = ChatFormat(base.tokenizer())
        backbone = add_adapters(Backbone(base, CAUSAL).module(), schedule.rank)
        self.model = TreeLearner(backbone, difference, weights)
        self.briefs = _briefs([*self.train, *self.dev])
        self.notes = [turn.notes for dialogue in self.train for _, turn in dialogue.exchanges if turn.notes]

    def epoch(self, rng: random.Random) -> list[list[tuple[Dialogue, int]]]:
        seeded = [(dialogue, rng.getrandbits(32)) for dialogue in self.train]
        lengths = {dialogue: len(self.tree(dialogue).tokens) for dialogue in self.train}
        return shuffled_batches(seeded, lambda item: lengths[item[0]], self.batch_tokens, rng)

    def inputs(
        self, batch: list[tuple[Dialogue, int]], progress: float, device: torch.device
    ) -> tuple[Any, ...]:
        auxiliary = progress < _FIRST_STAGE and bool(self.model.difference and self.model.weights)
        return ([self.tree(dialogue, random.Random(seed), auxiliary) for dialogue, seed in batch],)

    def evaluate(self) -> Evaluation:
        trees = [self.tree(dialogue) for dialogue in self.dev]
        losses = torch.cat([self.model.token_losses([tree])[0] for tree in trees])
        wanted, leads = self.model.split_losses(trees, losses)
        scores = {"perplexity": wanted.mean().exp().item()}
        if len(leads):
            scores["likelier_than_rejected"] = 100 * (leads > 0).float().mean().item()
        manifest = Manifest("generator", self.base, {"difference": self.difference}, scores=scores)
        return Evaluation(-scores["perplexity"], manifest, {"habits": self.habits})

    @cached_property
    def habits(self) -> torch.Tensor:
        turns = [turn for dialogue in self.train for _, turn in dialogue.exchanges if not turn.scripted]
        return count_habits(self.format.plan(t.convlines or ()) + self.format.reply(t.text) for t in turns)

    def tree(self, dialogue: Dialogue, rng: random.Random | None = None, auxiliary: bool = False) -> Tree:
        """The history is the trunk and each reply a branch. `rng` varies the plans and notes."""
        tree = Tree()
        tip = opening = tree.grow(ROOT, self.format.opening(dialogue.persona))
        briefs = self.briefs[dialogue]
        for index, (message, turn) in enumerate(dialogue.exchanges):
            tip = self._add_turn(tree, tip, message, 0, tree.turn_ends)
            if not turn.scripted:
                self._add_replies(tree, tip, turn, briefs[index], None if turn.rejected else rng)
            if auxiliary or index < len(dialogue.exchanges) - 1:
                tip = self._add_turn(tree, tip, turn.text, 1, tree.turn_ends)
        if rng and auxiliary:
            self._add_order_task(tree, opening, dialogue.texts[:UTTERANCES], rng)
        return tree

    def _add_replies(
        self, tree: Tree, tip: int, turn: BotTurn, brief: Brief, rng: random.Random | None
    ) -> None:
        if rng and self.notes and rng.random() < _STRAY_NOTES[bool(brief.notes)]:
            notes = [*brief.notes, rng.choice(self.notes)[0]]
            brief = replace(brief, notes=tuple(rng.sample(notes, len(notes))))
        fork = tree.grow(tip, self.format.brief(brief))

        def add(reply: BotTurn, natural: bool, rng: random.Random | None = None) -> slice:
            """The planner learns only natural plans; the others teach the generator to obey."""
            first, (plan, own) = len(tree.targets), _plan(reply, rng)
            planned = tree.grow(fork, self.format.plan(plan), learn=own and natural)
            tree.grow(planned, self.format.reply(reply.text), learn=True)
            return slice(first, len(tree.targets))

        chosen = add(turn, not turn.steered, rng)
        tree.contrasts += [(chosen, add(reply, not turn.steered)) for reply in turn.rejected]
        for reply in turn.alternatives:
            add(reply, natural=False)

    def _add_turn(self, tree: Tree, tip: int, text: str, index: int, ends: list[int]) -> int:
        tip = tree.grow(tip, self.format.line(text))
        ends.append(len(tree.tokens))
        return tree.grow(tip, self.format.after_bot if index % 2 else self.format.after_user)

    def _add_order_task(self, tree: Tree, tip: int, texts: list[str], rng: random.Random) -> None:
        tree.true_places = list(range(len(texts)))
        if rng.random() >= SHUFFLED:
            tree.shuffled_ends = tree.turn_ends[: len(texts)]
            return
        rng.shuffle(tree.true_places)
        for index, place in enumerate(tree.true_places):
            tip = self._add_turn(tree, tip, texts[place], index, tree.shuffled_ends)


def _plan(reply: BotTurn, rng: random.Random | None) -> tuple[tuple[str, ...], bool]:
    """A plan for `reply`, and whether it is the reply's own."""
    draw = rng.random() if rng else 1
    if draw < _NO_PLAN:
        return (), False
    if reply.convlines is None or draw < _NO_PLAN + _EXTRACTED_PLAN:
        return extract_convlines(reply.text), reply.convlines is None
    return reply.convlines, True


def _briefs(dialogues: list[Dialogue]) -> dict[Dialogue, dict[int, Brief]]:
    """Each answered turn as the shipped models understand it, mistakes included, from its history alone."""
    understander = Understander(Settings(device="cpu"))
    briefs: dict[Dialogue, dict[int, Brief]] = {dialogue: {} for dialogue in dialogues}
    places = [(d, i) for d in briefs for i, (_, turn) in enumerate(d.exchanges) if not turn.scripted]
    for start in tracked(range(0, len(places), 512), "Analysing turns"):
        group = places[start : start + 512]
        found = understander.understand([(d.texts[2 * i], d.texts[: 2 * i]) for d, i in group])
        for (dialogue, index), understood in zip(group, found, strict=True):
            briefs[dialogue][index] = understood.brief(dialogue.exchanges[index][1].notes)
    return briefs
