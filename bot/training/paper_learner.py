"""BART's losses, as the difference-aware paper and DiSCoL define them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from convline.generation.difference import DifferenceModule, LossWeights
from convline.generation.model import PaperHead
from convline.generation.paper_prompt import Source
from convline.runtime.batching import length_batches, padded

_DECODER_TOKENS = 224  # replies differ far more in length than a batch's contexts, so they are regrouped


class Auxiliary(NamedTuple):
    shuffled: Source | None  # None if the context keeps its order
    places: list[int]
    following: Source  # the next context, which ends with the reply


class Example(NamedTuple):
    source: Source
    target: list[int]  # the decoder's tokens, of which the first `given` are not learnt
    given: int
    auxiliary: Auxiliary | None = None


class PaperLearner(PaperHead):
    def __init__(self, backbone: Any, difference: str, weights: LossWeights) -> None:
        super().__init__(backbone.config.hidden_size, difference)
        self.backbone, self.weights = backbone, weights

    def token_losses(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """Each learnt token's negative log-likelihood, and the encoder's states."""
        sources = [example.source for example in examples]
        states, mask = self.encode(self.backbone.get_encoder(), sources)
        memory, before, labels = self.memory(states, sources), [], []
        for group in length_batches([len(example.target) for example in examples], _DECODER_TOKENS):
            rows = self.backbone.get_decoder()(
                padded([examples[index].target[:-1] for index in group]).to(mask.device),
                encoder_hidden_states=memory[group],
                encoder_attention_mask=mask[group],
                use_cache=False,
            )[0]
            for row, (_, target, given, _) in zip(rows, (examples[index] for index in group), strict=True):
                before.append(row[given - 1 : len(target) - 1])
                labels += target[given:]
        logits = self.backbone.get_output_embeddings()(torch.cat(before)).float()
        targets = torch.tensor(labels, device=mask.device)
        return nn.functional.cross_entropy(logits, targets, reduction="none"), states

    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The difference-aware paper's equation 11."""
        losses, states = self.token_losses(examples)
        tasks = [example.auxiliary for example in examples if example.auxiliary]
        if not tasks or self.difference is None:
            return losses.mean()
        turns = [row[example.source.markers].float() for row, example in zip(states, examples, strict=True)]
        return losses.mean() + self._auxiliary_loss(self.difference, turns, tasks)

    def _auxiliary_loss(
        self, module: DifferenceModule, turns: list[Tensor], tasks: list[Auxiliary]
    ) -> Tensor:
        shuffled = iter(self._utterance_vectors([task.shuffled for task in tasks if task.shuffled]))
        with torch.no_grad():
            following = self._utterance_vectors([task.following for task in tasks])
        terms = []
        for own, task, later in zip(turns, tasks, following, strict=True):
            places = torch.tensor(task.places, device=own.device)
            order = module.order_term(next(shuffled) if task.shuffled else own, places)
            terms.append(self.weights.total(order, module.similarity_term(own, later[-1:])))
        return torch.stack(terms).mean()

    def _utterance_vectors(self, sources: Sequence[Source]) -> list[Tensor]:
        if not sources:
            return []
        states, _ = self.encode(self.backbone.get_encoder(), sources)
        return [row[source.markers].float() for row, source in zip(states, sources, strict=True)]
