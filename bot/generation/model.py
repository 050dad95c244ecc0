"""What each profile adds to its language model."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from convline.generation.difference import DifferenceModule
from convline.generation.paper_prompt import Source
from convline.runtime.batching import padded


class ChatHead(nn.Module):
    """The difference is added after the last layer, so the key-value cache stays valid from turn to turn."""

    def __init__(self, hidden: int, difference: str) -> None:
        super().__init__()
        self.difference = None if difference == "none" else DifferenceModule(hidden, difference)

    def shifts(self, turn_states: Tensor) -> Tensor:
        """From a vector for each turn, the shift for a reply to each turn, (turns, hidden)."""
        return turn_states * 0 if self.difference is None else self.difference(turn_states.float())


class PaperHead(ChatHead):
    """The difference is added to the encoder's output, so each of the decoder's layers reads it."""

    def __init__(self, hidden: int, difference: str) -> None:
        super().__init__(hidden, difference)
        self.roles = nn.Parameter(torch.zeros(2, hidden))

    def encode(self, encoder: Any, sources: Sequence[Source]) -> tuple[Tensor, Tensor]:
        """The states, (sources, tokens, hidden), and the mask. The encoder adds the position embeddings."""
        device = self.roles.device
        mask = padded([[1] * len(source.tokens) for source in sources]).to(device)
        words = encoder.get_input_embeddings()(padded([source.tokens for source in sources]).to(device))
        roles = self.roles[padded([source.roles for source in sources]).to(device)]
        return encoder(inputs_embeds=words + roles.to(words.dtype), attention_mask=mask)[0], mask

    def memory(self, states: Tensor, sources: Sequence[Source]) -> Tensor:
        """What the decoder attends to."""
        shifts = [self.shifts(row[source.markers])[-1] for row, source in zip(states, sources, strict=True)]
        return states + torch.stack(shifts)[:, None]
