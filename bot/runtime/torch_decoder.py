"""Running a transformers model on the static cache, in torch: the GPU path, and the exact one."""

from collections.abc import Sequence
from copy import deepcopy
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from convline.runtime.bart import BartStep
from convline.runtime.cuda_graphs import CudaGraphs
from convline.runtime.key_values import BLOCK
from convline.runtime.memory import Memory

_CAPTURED_TOKENS = 8  # longer steps read a prompt, once, and would not repay their capture


class TorchDecoder:
    def __init__(self, backbone: Any) -> None:
        AttentionInterface.register("convline", _attend)
        self._backbone, config = backbone, backbone.config
        self.width, self.vocabulary = config.hidden_size, config.vocab_size
        self.memory: Memory | None = None
        layers, heads, head_size = self._adapt()
        self.use(backbone.get_input_embeddings().weight.new_empty(layers, 2, 0, heads, 0, head_size))

    def use(self, pairs: Tensor) -> None:
        self.pairs = pairs
        self._graphs = CudaGraphs(pairs.device) if pairs.is_cuda else None
        if self.memory:
            self.memory.fit(pairs)

    def run(self, slots: range, lengths: Sequence[int], tokens: Tensor) -> Tensor:
        """Every shape comes from the key below and every index from one tensor, so a step can be replayed."""
        rows, new = tokens.shape
        window = min(max(BLOCK, 1 << (max(lengths) + new).bit_length()), self.pairs.shape[4])
        inputs = torch.cat([torch.tensor([list(slots), lengths]).T, tokens], dim=1).to(self.pairs.device)
        if self._graphs and new <= _CAPTURED_TOKENS:
            return self._graphs.run((rows, new, window), partial(self._step, window), inputs)
        return self._step(window, inputs)

    def logits(self, states: Tensor) -> Tensor:
        return self._backbone.get_output_embeddings()(states.to(self.pairs.dtype)).float().cpu()

    def _step(self, window: int, inputs: Tensor) -> Tensor:
        slots, lengths, tokens = inputs[:, :1], inputs[:, 1:2], inputs[:, 2:]
        positions = lengths + torch.arange(tokens.shape[1], device=inputs.device)
        visible = (torch.arange(window, device=inputs.device) <= positions[..., None])[:, None]
        cache = self.pairs[..., :window, :], slots, positions
        return self._states(tokens, positions, attention_mask=visible, cache=cache).float()

    def _adapt(self) -> tuple[int, int, int]:
        """Make the backbone attend through the cache. Returns its layers, key heads and head size."""
        self._backbone.set_attn_implementation("convline")
        layers = self._backbone.base_model.layers
        return len(layers), self._backbone.config.num_key_value_heads, layers[0].self_attn.head_dim

    def _states(self, tokens: Tensor, positions: Tensor, **cache: Any) -> Tensor:
        return self._backbone.base_model(tokens, position_ids=positions, use_cache=False, **cache)[0]


class TorchBartDecoder(TorchDecoder):
    def _adapt(self) -> tuple[int, int, int]:
        self._bart, config = BartStep(self._backbone.get_decoder()), deepcopy(self._backbone.config)
        config._attn_implementation = "convline"  # in a copy, which leaves the encoder as it is
        for layer in self._backbone.get_decoder().layers:
            layer.self_attn.config = config
        parts = self._bart.memory_layers()
        self.memory = Memory(lambda states: torch.cat([p(states.to(p.weight.dtype)) for p in parts], dim=-1))
        heads = config.decoder_attention_heads
        return config.decoder_layers, heads, self.width // heads

    def _states(self, tokens: Tensor, positions: Tensor, **cache: Any) -> Tensor:
        assert self.memory
        slots, embeddings = cache["cache"][1][:, 0], self._backbone.get_input_embeddings()(tokens)
        return self._bart(
            embeddings, positions, self.memory.pairs[:, slots], self.memory.bias[slots], **cache
        )


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, visible: Tensor, cache: tuple, **options: Any
) -> tuple[Tensor, None]:
    """transformers' attention interface; the tensors are (rows, heads, tokens, head size)."""
    pairs, slots, positions = cache
    keys, values = pairs[module.layer_idx]
    keys[slots, :, positions], values[slots, :, positions] = key.transpose(1, 2), value.transpose(1, 2)
    # The heads that share a key become extra query rows: the fused kernels that take a mask need equal heads.
    groups = query.shape[1] // key.shape[1]
    attended = torch.nn.functional.scaled_dot_product_attention(
        query.unflatten(1, (-1, groups)).flatten(2, 3),
        keys[slots[:, 0]],
        values[slots[:, 0]],
        visible.repeat(1, 1, groups, 1),
        scale=options.get("scaling"),
    )
    return attended.reshape(query.shape).transpose(1, 2), None
