"""Running a transformers causal model on several streams at once, each with its own cache and length.

The streams' new tokens are laid end to end in one row, so the matrix products are shared and nothing is
padded. Only attention is done stream by stream.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AttentionInterface

from convline.runtime.key_values import KeyValues


class Extension(NamedTuple):
    cache: KeyValues
    tokens: Sequence[int]


class CausalRunner:
    def __init__(self, backbone: Any) -> None:
        AttentionInterface.register("convline", _attend)
        backbone.set_attn_implementation("convline")
        self.backbone = backbone

    def empty_cache(self) -> KeyValues:
        config, weight = self.backbone.config, self.backbone.get_input_embeddings().weight
        head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        pairs = weight.new_empty(config.num_hidden_layers, 2, config.num_key_value_heads, 0, head_size)
        return KeyValues([], pairs, weight.new_empty(0, config.hidden_size))

    def extend(self, extensions: Sequence[Extension]) -> None:
        """Append each extension's tokens, with their keys, values and states, to its cache."""
        ids: list[int] = []
        positions: list[int] = []
        for cache, tokens in extensions:
            cache.reserve(len(tokens))
            ids += tokens
            positions += range(len(cache.tokens), len(cache.tokens) + len(tokens))
        row = torch.tensor([ids, positions], device=self.backbone.device)
        states = self.backbone.base_model(
            input_ids=row[:1], position_ids=row[1:], use_cache=False, extensions=extensions
        ).last_hidden_state[0]
        for (cache, tokens), own in zip(
            extensions, states.split([len(e.tokens) for e in extensions]), strict=True
        ):
            cache.states[len(cache.tokens) : len(cache.tokens) + len(tokens)] = own
            cache.tokens += tokens


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: None,
    extensions: Sequence[Extension],
    **options: Any,
) -> tuple[Tensor, None]:
    """transformers' attention interface; the tensors are (1, heads, tokens, head size)."""
    outputs, start = [], 0
    for cache, tokens in extensions:
        past, new = len(cache.tokens), len(tokens)
        own = slice(start, start + new)
        keys, values = cache.pairs[module.layer_idx, :, None, :, : past + new]
        keys[:, :, past:], values[:, :, past:] = key[:, :, own], value[:, :, own]
        visible = None if new == 1 else query.new_ones(new, past + new, dtype=torch.bool).tril(past)
        outputs.append(
            torch.nn.functional.scaled_dot_product_attention(
                query[:, :, own], keys, values, visible, scale=options.get("scaling"), enable_gqa=True
            )
        )
        start += new
    return torch.cat(outputs, dim=2).transpose(1, 2), None
