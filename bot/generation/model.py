"""The planner and generator: one causal language model with the difference module on its output."""

from typing import Any

from torch import Tensor, nn

from convline.generation.difference import DifferenceModule


class ChatNetwork(nn.Module):
    """The difference is added after the last layer, so the key-value cache stays valid from turn to turn."""

    def __init__(self, backbone: Any, difference: str) -> None:
        super().__init__()
        self.backbone = backbone
        hidden = backbone.config.hidden_size
        self.difference = None if difference == "none" else DifferenceModule(hidden, difference)

    def states(self, tokens: Tensor, **options: Any) -> Tensor:
        """(batch, tokens, hidden)"""
        return self.backbone.base_model(input_ids=tokens, **options).last_hidden_state

    def shifts(self, turn_states: Tensor) -> Tensor:
        """From the states at the end-of-turn tokens, the shift for a reply to each turn, (turns, hidden)."""
        return turn_states * 0 if self.difference is None else self.difference(turn_states.float())

    def logits(self, states: Tensor, shift: Tensor) -> Tensor:
        head = self.backbone.get_output_embeddings()
        return head((states + shift).to(head.weight.dtype)).float()
