"""What the `chat` profile adds to its causal language model: the difference module, on its output."""

from torch import Tensor, nn

from convline.generation.difference import DifferenceModule


class ChatHead(nn.Module):
    """The difference is added after the last layer, so the key-value cache stays valid from turn to turn."""

    def __init__(self, hidden: int, difference: str) -> None:
        super().__init__()
        self.difference = None if difference == "none" else DifferenceModule(hidden, difference)

    def shifts(self, turn_states: Tensor) -> Tensor:
        """From the states at the end-of-turn tokens, the shift for a reply to each turn, (turns, hidden)."""
        return turn_states * 0 if self.difference is None else self.difference(turn_states.float())
