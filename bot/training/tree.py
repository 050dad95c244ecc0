"""A dialogue as a tree of tokens, so that all its replies are trained in one pass over its history."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor, nn

from convline.generation.difference import LossWeights
from convline.generation.model import ChatHead
from convline.runtime.batching import padded

ROOT = -1
_CONTRAST, _SHARPNESS = 0.2, 2.0  # the preference loss's weight, and SimPO's beta


@dataclass
class Tree:
    """Each token sees only its ancestors, exactly what it would see when the bot is serving."""

    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    targets: list[tuple[int, int]] = field(default_factory=list)  # a token to predict, the turn it answers
    contrasts: list[tuple[slice, slice]] = field(default_factory=list)  # targets: a reply's, a worse one's
    turn_ends: list[int] = field(default_factory=list)
    shuffled_ends: list[int] = field(default_factory=list)  # for the order loss; empty in the second stage
    true_places: list[int] = field(default_factory=list)

    def grow(self, parent: int, tokens: Sequence[int], learn: bool = False) -> int:
        """Hang `tokens` under `parent` and return the last one's index."""
        for token in tokens:
            self.tokens.append(token)
            self.parents.append(parent)
            self.positions.append(0 if parent == ROOT else self.positions[parent] + 1)
            parent = len(self.tokens) - 1
            if learn:
                self.targets.append((parent, len(self.turn_ends) - 1))
        return parent

    def visibility(self, size: int) -> Tensor:
        visible = torch.eye(size, dtype=torch.bool)
        for index, parent in enumerate(self.parents):
            if parent != ROOT:
                visible[index] |= visible[parent]
        return visible


class TreeLearner(ChatHead):
    def __init__(self, backbone: Any, difference: str, weights: LossWeights) -> None:
        super().__init__(backbone.config.hidden_size, difference)
        self.backbone, self.weights = backbone, weights

    def token_losses(self, trees: Sequence[Tree]) -> tuple[Tensor, Tensor]:
        """Each target's negative log-likelihood (DiSCoL's equations 1 and 2), and the auxiliary loss."""
        device, dtype = self.backbone.device, self.backbone.dtype
        tokens = padded([tree.tokens for tree in trees]).to(device)
        visible = torch.stack([tree.visibility(tokens.shape[1]) for tree in trees])[:, None].to(device)
        mask = torch.zeros_like(visible, dtype=dtype).masked_fill(~visible, torch.finfo(dtype).min)
        positions = padded([tree.positions for tree in trees]).to(device)
        states = self.backbone.base_model(
            tokens, attention_mask=mask, position_ids=positions, use_cache=False
        )[0]
        before, shifts, labels = [], [], []
        auxiliary = torch.zeros((), device=device)
        for tree, row in zip(trees, states, strict=True):
            before.append(row[[tree.parents[index] for index, _ in tree.targets]])
            shifts.append(self.shifts(row[tree.turn_ends])[[turn for _, turn in tree.targets]])
            labels += [tree.tokens[index] for index, _ in tree.targets]
            if tree.shuffled_ends and self.difference is not None:
                places = torch.tensor(tree.true_places, device=device)
                turns = row[tree.turn_ends].float()
                order = self.difference.order_term(row[tree.shuffled_ends].float(), places)
                similarity = self.difference.similarity_term(turns[:-1], turns[1:])
                auxiliary = auxiliary + self.weights.total(order, similarity) / len(trees)
        logits = self.backbone.get_output_embeddings()(torch.cat(before) + torch.cat(shifts)).float()
        targets = torch.tensor(labels, device=device)
        return nn.functional.cross_entropy(logits, targets, reduction="none"), auxiliary

    def split_losses(self, trees: Sequence[Tree], losses: Tensor) -> tuple[Tensor, Tensor]:
        """The losses of the tokens to be learnt, and by how much each reply leads a rejected one."""
        wanted = torch.ones_like(losses, dtype=torch.bool)
        sizes = [len(tree.targets) for tree in trees]
        leads = [losses[:0]]
        for tree, own, flags in zip(trees, losses.split(sizes), wanted.split(sizes), strict=True):
            for better, worse in tree.contrasts:
                flags[worse] = False
                leads.append((own[worse].mean() - own[better].mean())[None])
        return losses[wanted], torch.cat(leads)

    def forward(self, trees: Sequence[Tree]) -> Tensor:
        """The difference-aware paper's equation 11, and SimPO's preference loss (Meng et al. 2024)."""
        losses, auxiliary = self.token_losses(trees)
        wanted, leads = self.split_losses(trees, losses)
        preference = -nn.functional.logsigmoid(_SHARPNESS * leads).sum() / max(len(leads), len(trees))
        return wanted.mean() + auxiliary + _CONTRAST * preference
