"""Running a transformers causal model on the static cache, in torch: the GPU path, and the exact one."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from transformers import AttentionInterface

from convline.runtime.cuda_graphs import CudaGraphs
from convline.runtime.key_values import BLOCK

_CAPTURED_TOKENS = 8  # longer steps read a prompt, once, and would not repay their capture


class TorchDecoder:
    def __init__(self, backbone: Any) -> None:
        AttentionInterface.register("convline", _attend)
        backbone.set_attn_implementation("convline")
        self._backbone, config = backbone, backbone.config
        self.width, self.vocabulary = config.hidden_size, config.vocab_size
        head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        shape = config.num_hidden_layers, 2, 0, config.num_key_value_heads, 0, head_size
        self.use(backbone.get_input_embeddings().weight.new_empty(shape))

    def use(self, pairs: Tensor) -> None:
        self.pairs = pairs
        self._graphs = CudaGraphs(pairs.device) if pairs.is_cuda else None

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
        return self._backbone.base_model(
            input_ids=tokens, attention_mask=visible, position_ids=positions, use_cache=False, cache=cache
        )[0].float()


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
