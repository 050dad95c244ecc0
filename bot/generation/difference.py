"""The difference-aware module, with the order and similarity losses.

Equation numbers are the difference-aware paper's. The module takes one vector for each utterance and knows
nothing of the backbone that made them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from convline.errors import InputError

SHUFFLED = 0.6  # the share of contexts whose order is to be predicted
# The paper's table 4. Its equation 2 has a signed difference, but its best row has the absolute one.
OPERATIONS: dict[str, Callable[[Tensor, Tensor], list[Tensor]]] = {
    "concat": lambda m, n: [m, n],
    "abs": lambda m, n: [(m - n).abs()],
    "product": lambda m, n: [m * n],
    "concat-product": lambda m, n: [m, n, m * n],
    "abs-product": lambda m, n: [(m - n).abs(), m * n],
    "concat-abs": lambda m, n: [m, n, (m - n).abs()],
    "concat-abs-product": lambda m, n: [m, n, (m - n).abs(), m * n],
}


class DifferenceModule(nn.Module):
    def __init__(
        self, hidden: int, operation: str = "concat-abs", width: int = 256, lookback: int = 1
    ) -> None:
        super().__init__()
        if operation not in OPERATIONS:
            raise InputError(
                f"unknown difference operation '{operation}'; use {', '.join(OPERATIONS)} or none"
            )
        self.operation, self.lookback = OPERATIONS[operation], lookback  # the paper's K
        self._unit = width**-0.5  # scales a normalised vector to length 1
        parts = len(self.operation(torch.zeros(1), torch.zeros(1)))
        self.project = nn.Sequential(nn.Linear(hidden, width), nn.LayerNorm(width))
        self.predictor = nn.TransformerEncoderLayer(width, 4, 2 * width, dropout=0.0, batch_first=True)
        self.compare = nn.Linear(parts * width, width)
        self.attention = nn.Parameter(torch.zeros(width, width))
        self.order = nn.Parameter(torch.zeros(width, width))
        self.output = nn.Linear(width, hidden)
        self.gate = nn.Parameter(torch.zeros(hidden))  # shut, so training starts from the backbone as it is

    def predict_next(self, contexts: Tensor) -> Tensor:
        """Equation 1: at each turn, the next context as predicted from the turns so far, (turns, width)."""
        future = torch.ones(len(contexts), len(contexts), dtype=torch.bool, device=contexts.device).triu(1)
        return self.predictor(contexts[None], src_mask=future)[0]

    def differences(self, predicted: Tensor, contexts: Tensor) -> Tensor:
        """Equations 2 and 3: at each turn, the attended difference, (turns, width); zero at the first."""
        turn = torch.arange(len(contexts), device=contexts.device)[:, None]
        earlier = turn - torch.arange(self.lookback + 1, device=contexts.device)
        past = contexts[earlier.clamp(min=0)]  # (turns, K + 1, width)
        future = predicted[:, None].expand_as(past)
        compared = self.compare(torch.cat(self.operation(future, past), dim=-1)).tanh()
        weights = (future @ self.attention * past).sum(-1).masked_fill(earlier < 0, -torch.inf).softmax(-1)
        return (weights[..., None] * compared).sum(1) * (turn > 0)

    def forward(self, utterances: Tensor) -> Tensor:
        """What to add to the decoder's states when it replies to each turn, (turns, hidden)."""
        contexts = self.project(utterances)
        return self.gate * self.output(self.differences(self.predict_next(contexts), contexts))

    def order_scores(self, contexts: Tensor) -> Tensor:
        """Equation 6: each utterance's mean bilinear score against all of them, (turns,)."""
        return contexts @ self.order @ contexts.mean(0)

    def order_term(self, shuffled: Tensor, places: Tensor) -> Tensor:
        """Equation 11's second term. `places` says where each of the `shuffled` utterances truly belongs."""
        return order_loss(self.order_scores(self.project(shuffled) * self._unit).float(), places)

    def similarity_term(self, utterances: Tensor, following: Tensor) -> Tensor:
        """Equation 11's third term. `following` holds what came next after each of the last `utterances`."""
        predicted = self.predict_next(self.project(utterances).float())[-len(following) :]
        return similarity_loss(predicted * self._unit, self.project(following).float() * self._unit)


@dataclass(frozen=True)
class LossWeights:
    """Equation 11's two factors. Zero turns a loss off."""

    order: float = 1.0
    similarity: float = 1.0

    def __bool__(self) -> bool:
        return bool(self.order or self.similarity)

    def total(self, order: Tensor, similarity: Tensor) -> Tensor:
        return self.order * order + self.similarity * similarity


def order_loss(scores: Tensor, places: Tensor) -> Tensor:
    """Equations 7 to 10: ListNet's cross-entropy between the true and predicted top-one distributions."""
    truth = ((len(places) - places) / len(places)).softmax(-1)
    return -(truth * scores.log_softmax(-1)).sum()


def similarity_loss(predicted: Tensor, actual: Tensor) -> Tensor:
    """Equation 12: Euclidean distance. The true next context holds the reply, so it is only ever a target."""
    return torch.linalg.vector_norm(predicted - actual.detach(), dim=-1).mean()
