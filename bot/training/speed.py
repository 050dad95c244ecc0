"""Changes to a backbone that make a training step faster."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface
from transformers.masking_utils import AttentionMaskInterface, eager_mask


def halve_frozen_layers(model: nn.Module) -> None:
    """Autocast would otherwise convert every frozen matrix, and every norm's output, again at each step."""
    for module in model.modules():
        halved = isinstance(module, nn.Linear) or type(module).__name__.endswith("RMSNorm")
        if halved and not any(weight.requires_grad for weight in module.parameters()):
            module.to(torch.bfloat16)


def use_plain_attention(backbone: Any) -> None:
    """On a CPU the fused kernel's backward pass takes twice as long, and `eager` detours through float32."""
    AttentionInterface.register("plain", _attend)
    AttentionMaskInterface.register("plain", eager_mask)
    backbone.set_attn_implementation("plain")


def _attend(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scaling: float, **unused: Any
) -> tuple[Tensor, None]:
    key, value = (part.repeat_interleave(query.shape[1] // key.shape[1], dim=1) for part in (key, value))
    scores = (query * scaling) @ key.mT
    if mask is not None:
        scores += mask.clamp(min=-1e4).to(scores.dtype)
    return (scores.softmax(-1) @ value).transpose(1, 2), None
