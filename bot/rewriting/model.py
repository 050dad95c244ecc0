"""The pointer network.

An edit is four pointers: where it goes, the last word it replaces, and the first and last word it copies.
These are the paper's five (its insertion position and pronoun start share the first). A recurrent state
makes each pointer depend on the earlier ones, which allows several edits; one edit is the paper's model.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from convline.rewriting.encoding import END, GLUE, NOTHING, OPENING, UTTERANCE, Batch

AT, REPLACED_END, SOURCE_START, SOURCE_END = range(4)
POINTERS = 4
MAX_SPAN = 24


class Memory(NamedTuple):
    states: Tensor  # (batch, slots, width)
    keys: Tensor  # (batch, slots, 2 * width), before their last layer
    regions: Tensor  # (batch, slots)


class PointerNetwork(nn.Module):
    def __init__(self, backbone: Any, glue_words: int, width: int = 256) -> None:
        super().__init__()
        hidden = backbone.config.hidden_size
        self.backbone = backbone
        self.turn_embedding = nn.Parameter(torch.zeros(OPENING + 1, hidden))
        self.shared_embedding = nn.Parameter(torch.zeros(2, hidden))
        self.glue = nn.Parameter(torch.randn(glue_words, width))
        self.project = nn.Sequential(nn.Linear(hidden, width), nn.LayerNorm(width))
        self.keys = nn.Sequential(nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, 4 * width))
        self.queries = nn.ModuleList(nn.Linear(width, width) for _ in range(POINTERS))
        self.length_bias = nn.Parameter(torch.zeros(POINTERS, MAX_SPAN + 1))
        self.pointer_embedding = nn.Parameter(torch.zeros(POINTERS, width))
        self.cell = nn.GRUCell(width, width)

    def read(self, batch: Batch) -> Memory:
        embeddings = (
            self.backbone.get_input_embeddings()(batch.tokens)
            + nn.functional.embedding(batch.turns, self.turn_embedding)
            + nn.functional.embedding(batch.shared, self.shared_embedding)
        )
        hidden = self.backbone(inputs_embeds=embeddings, attention_mask=batch.mask)[0]
        words = self.project(hidden).float().take_along_dim(batch.slot_tokens[..., None], dim=1)
        glue = self.glue.expand(len(words), -1, -1)
        states = torch.cat([words[:, :1], glue, words[:, 1 + len(self.glue) :]], dim=1)
        return Memory(states, self.keys[1](self.keys[0](states)).float(), batch.regions)

    def start(self, memory: Memory) -> Tensor:
        """The first decoder state, (batch, 1, width)."""
        return memory.states[:, :1].tanh()

    def point(self, memory: Memory, state: Tensor, path: Tensor) -> Tensor:
        """Log-probabilities of the next pointer, (batch, paths, slots), after `path` (batch, paths, steps).

        This is the paper's equation 5, softmax(w·x + b), with `w` computed from the decoder's state.
        """
        pointer = path.shape[-1] % POINTERS
        # The keys' last layer is applied to the few queries instead. Its bias would shift all slots alike.
        queries = self.queries[pointer](state) @ self.keys.get_parameter("2.weight").chunk(POINTERS)[pointer]
        scores = (queries @ memory.keys.mT).float() / state.shape[-1] ** 0.5
        if pointer in (REPLACED_END, SOURCE_END):
            length = torch.arange(scores.shape[-1], device=path.device) - path[..., -1:]
            scores = scores + 4 * self.length_bias[pointer, (length + 1).clamp(0, MAX_SPAN)]
        return scores.masked_fill(~allowed(memory.regions, path), -1e9).log_softmax(-1)

    def advance(self, memory: Memory, state: Tensor, path: Tensor) -> Tensor:
        """The state once the last pointer of `path` is known."""
        chosen = memory.states.take_along_dim(path[..., -1:], dim=1)
        chosen = chosen + self.pointer_embedding[(path.shape[-1] - 1) % POINTERS]
        return self.cell(chosen.flatten(0, 1), state.flatten(0, 1)).view_as(chosen)

    def forward(self, batch: Batch, pointers: Tensor) -> Tensor:
        """The mean negative log-likelihood of `pointers` (batch, steps), which is padded with NOTHING."""
        memory = self.read(batch)
        state, path = self.start(memory), pointers[:, None]
        steps = []
        with torch.autocast(pointers.device.type, enabled=False):
            for step in range(path.shape[-1]):
                steps.append(self.point(memory, state, path[..., :step]).gather(-1, path[..., step, None]))
                state = self.advance(memory, state, path[..., : step + 1])
        return -torch.stack(steps).sum(0).mean()


def finished(path: Tensor) -> Tensor:
    """Which paths have chosen to make no more edits, (batch, paths)."""
    return (path[..., AT::POINTERS] == NOTHING).any(-1)


def allowed(regions: Tensor, path: Tensor) -> Tensor:
    """The slots that keep `path` a valid list of edits, left to right, (batch, paths, slots)."""
    slot = torch.arange(regions.shape[-1], device=regions.device)
    region, nothing = regions[:, None], slot == NOTHING
    steps, previous = path.shape[-1], path[..., -1:]
    pointer = steps % POINTERS
    if pointer == AT:
        valid = (region == UTTERANCE) | (region == END)
        if steps:
            valid = valid & (slot >= path[..., -4, None]) & (slot > path[..., -3, None])
        valid = valid | nothing
    elif pointer == REPLACED_END:
        valid = (region == UTTERANCE) & (slot >= previous) & (slot < previous + MAX_SPAN) | nothing
    elif pointer == SOURCE_START:
        valid = (region > 0) | (region == GLUE) | (nothing & (previous != NOTHING))
    else:
        same_turn = (region > 0) & (region == region.take_along_dim(previous, dim=-1))
        valid = (slot == previous) | same_turn & (slot > previous) & (slot < previous + MAX_SPAN)
    return torch.where(finished(path)[..., None], nothing, valid)
