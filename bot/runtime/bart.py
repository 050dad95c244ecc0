"""A step of BART's decoder on the static cache. Torch runs it as it is; the CPU path exports it."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor, nn


class BartStep(nn.Module):
    """transformers' own step would project the encoder's states again, and gives all rows one position."""

    def __init__(self, decoder: Any) -> None:
        super().__init__()
        self.layers, self.norm = decoder.layers, decoder.layernorm_embedding
        table = decoder.embed_positions
        self.positions = nn.Buffer(table.weight.detach()[table.offset :].clone())

    def memory_layers(self) -> list[nn.Linear]:
        """Side by side, they give the keys and values of `Memory`."""
        attentions = (layer.encoder_attn for layer in self.layers)
        return [part for attention in attentions for part in (attention.k_proj, attention.v_proj)]

    def forward(
        self, states: Tensor, positions: Tensor, memory: Sequence[Tensor], bias: Tensor, **cache: Any
    ) -> Tensor:
        """`states` are embeddings. `cache` goes to the self-attention, which the caller has replaced."""
        states = self.norm(states + nn.functional.embedding(positions, self.positions))
        for layer, keys, values in zip(self.layers, memory[::2], memory[1::2], strict=True):
            states = layer.self_attn_layer_norm(states + layer.self_attn(states, **cache)[0])
            states = states + _cross_attend(layer.encoder_attn, states, keys, values, bias)
            states = layer.encoder_attn_layer_norm(states)
            states = layer.final_layer_norm(states + layer.fc2(layer.activation_fn(layer.fc1(states))))
        return states


def _cross_attend(attention: Any, states: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
    query = attention.q_proj(states).unflatten(-1, (-1, attention.head_dim)).transpose(1, 2)
    weights = (query @ keys.mT * attention.scaling + bias).softmax(-1)
    return attention.out_proj((weights @ values).transpose(1, 2).flatten(2))
