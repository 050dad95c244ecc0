"""Stand-ins for a transformers model's layers that export as ONNX Runtime's fast kernels.

They exist only to be exported: called in torch, they return placeholders.
"""

from functools import cache
from math import gcd
from typing import Any

import torch
from torch import Tensor, nn
from torch.onnx.ops import symbolic, symbolic_multi_out

_BLOCK = 64
_WEIGHT_RANGE = 112  # at 127, x86 CPUs without VNNI would often overflow their 16-bit sums of two products
_POSITIONS = 8192
_UNIT, _ZERO = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)  # from [-1, 1] to a byte


@cache  # layers that share the tensor, and an input, are exported with one rotation between them
def hadamard(size: int) -> Tensor:
    """An orthogonal matrix whose entries all have one magnitude. `size` is a power of two."""
    matrix = torch.ones(1, 1)
    while len(matrix) < size:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / size**0.5


class Rotation(nn.Module):
    """Spreads each channel over its block (QuaRot; Ashkboos et al. 2024).

    A few channels of a transformer's states are far larger than the rest, and would leave the others no
    precision in 8 bits. Rotating the states and the weights alike changes no product, and needs no data.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.width, self.matrix = width, hadamard(gcd(width, _BLOCK))

    def forward(self, rows: Tensor) -> Tensor:
        blocks = _reshape(rows, self.width // len(self.matrix), len(self.matrix))
        return _reshape(blocks @ self.matrix, self.width)


class Int8Linear(nn.Module):
    """One or more linear layers side by side, with a scale for each output channel and for each token.

    A token's result does not depend on the others in its batch.
    """

    def __init__(self, *layers: Any) -> None:
        super().__init__()
        weight = torch.cat([layer.weight.detach() for layer in layers])
        self.rotation = Rotation(weight.shape[1])
        weight = (weight.unflatten(1, (-1, len(self.rotation.matrix))) @ self.rotation.matrix).flatten(1)
        step = weight.abs().amax(1).clamp(min=1e-12) / _WEIGHT_RANGE
        self.weight = nn.Buffer((weight / step[:, None]).round().to(torch.int8).T.contiguous())
        self.scale = nn.Buffer(step / 127)
        biased = layers[0].bias is not None
        self.bias = nn.Buffer(torch.cat([layer.bias.detach() for layer in layers])) if biased else None

    def forward(self, rows: Tensor) -> Tensor:
        """(batch, tokens, channels)"""
        rows = self.rotation(rows)
        peak = rows.abs().amax(-1, keepdim=True)
        small = symbolic("QuantizeLinear", (rows / peak, _UNIT, _ZERO), dtype=torch.uint8, shape=rows.shape)
        product = symbolic(
            "com.microsoft::MatMulIntegerToFloat",
            (small, self.weight, peak, self.scale, _ZERO),
            dtype=torch.float32,
            shape=(*rows.shape[:-1], len(self.scale)),
            version=1,
        )
        return product if self.bias is None else product + self.bias


class RootMeanSquareNorm(nn.Module):
    def __init__(self, norm: Any) -> None:
        super().__init__()
        self.weight, self.epsilon = norm.weight, norm.variance_epsilon

    def forward(self, rows: Tensor) -> Tensor:
        options = {"epsilon": self.epsilon, "axis": -1}
        return symbolic(
            "SimplifiedLayerNormalization", (rows, self.weight), options, dtype=rows.dtype, shape=rows.shape
        )


class CachedAttention(nn.Module):
    """A decoder's self-attention, with any rotary embedding and the cache update in one kernel."""

    def __init__(self, attention: Any) -> None:
        super().__init__()
        self.layer, self.head_size = attention.layer_idx, attention.head_dim
        parts = attention.q_proj, attention.k_proj, attention.v_proj
        self.heads = [part.out_features // self.head_size for part in parts]
        self.q_norm, self.k_norm = getattr(attention, "q_norm", None), getattr(attention, "k_norm", None)
        # The kernel has a faster path for one token if its own scale is 1, so the queries bring theirs.
        for parameter in (self.q_norm or attention.q_proj).parameters():
            parameter.data *= attention.scaling
        self.options = {"num_heads": self.heads[0], "kv_num_heads": self.heads[1], "scale": 1.0}
        self.inputs = Int8Linear(*parts)
        self.output = Int8Linear(getattr(attention, "o_proj", None) or attention.out_proj)

    def forward(self, hidden_states: Tensor, cache: list[Tensor], shared: tuple, **unused: Any) -> tuple:
        """`cache`, each layer's keys and values, is updated. `shared`: lengths, then any rotary tables."""
        packed = self.inputs(hidden_states)
        if self.q_norm and self.k_norm:
            query, key, value = packed.unflatten(-1, (-1, self.head_size)).split(self.heads, dim=-2)
            packed = torch.cat([self.q_norm(query), self.k_norm(key), value], dim=-2).flatten(-2)
        own = slice(2 * self.layer, 2 * self.layer + 2)
        attended, *cache[own] = symbolic_multi_out(
            "com.microsoft::GroupQueryAttention",
            (packed, None, None, *cache[own], *shared),
            {**self.options, "do_rotary": int(len(shared) > 2)},
            dtypes=[torch.float32] * 3,
            shapes=[(*packed.shape[:-1], self.heads[0] * self.head_size), *(t.shape for t in cache[own])],
            version=1,
        )
        return self.output(attended), None


def rotary_tables(model: Any) -> tuple[Tensor, Tensor]:
    """The cosines and sines that `model` gives each position, (positions, head size / 2)."""
    cos, sin = model.rotary_emb(torch.zeros(1), torch.arange(_POSITIONS)[None])
    return cos[0].chunk(2, dim=-1)[0].contiguous(), sin[0].chunk(2, dim=-1)[0].contiguous()


def use_kernels(blocks: nn.Module) -> None:
    for name, child in blocks.named_children():
        if getattr(child, "is_causal", False):
            setattr(blocks, name, child := CachedAttention(child))
        if isinstance(child, nn.Linear):
            setattr(blocks, name, Int8Linear(child))
        elif type(child).__name__.endswith("RMSNorm"):
            setattr(blocks, name, RootMeanSquareNorm(child))
        else:
            use_kernels(child)


def _reshape(rows: Tensor, *last: int) -> Tensor:
    """Keeps the batch and token axes with a constant shape, which costs no work at run time."""
    shape = torch.tensor([0, 0, *last])
    return symbolic("Reshape", (rows, shape), dtype=rows.dtype, shape=(*rows.shape[:2], *last))
