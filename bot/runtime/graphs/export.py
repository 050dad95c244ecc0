"""Exporting a backbone. It runs as a process of its own, whose memory the bot does not inherit."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from convline.runtime.backbone import CAUSAL, Backbone
from convline.runtime.graphs.kernels import Int8Linear, rotary_tables, use_kernels

_ROWS = {0: "batch", 1: "tokens"}


class _Encoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        model.set_attn_implementation("eager")
        use_kernels(next(part for part in model.modules() if isinstance(part, nn.ModuleList)))

    def forward(self, embeddings: Tensor, mask: Tensor) -> Tensor:
        bias = (mask[:, None, None].float() - 1) * 1e9
        return self.model(inputs_embeds=embeddings, attention_mask=bias)[0]


class _Decoder(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.cos, self.sin = map(nn.Buffer, rotary_tables(model))
        use_kernels(model)
        self.layers, self.norm = model.layers, model.norm

    def forward(self, states: Tensor, last: Tensor, longest: Tensor, cache: list[Tensor]) -> list[Tensor]:
        """`last` is the position of each row's last token, and `longest` the longest row's length."""
        cache = cache[:]
        for layer in self.layers:
            states = layer(states, cache=cache, shared=(last, longest, self.cos, self.sin))
        return [self.norm(states), *cache]


def export(backbone: Backbone, folder: Path) -> None:
    model = backbone.module()
    folder.mkdir()
    table = model.get_input_embeddings().weight
    (folder / "embeddings.safetensors").write_bytes(safetensors.torch.save({"table": table.half()}))
    rows = torch.zeros(2, 3, table.shape[1])
    if backbone.kind != CAUSAL:
        mask = torch.ones(2, 3, dtype=torch.long)
        _write(_Encoder(model), (rows, mask), (_ROWS, _ROWS), folder / "model.onnx")
        return
    _write(Int8Linear(model.get_output_embeddings()), (rows,), (_ROWS,), folder / "head.onnx")
    layers = model.base_model.layers
    shape = 2, model.config.num_key_value_heads, 5, layers[0].self_attn.head_dim
    cache = [torch.zeros(shape) for _ in range(2 * len(layers))]
    inputs = rows, torch.zeros(2, dtype=torch.int32), torch.tensor(3, dtype=torch.int32), cache
    axes = _ROWS, {0: "batch"}, None, [{0: "batch", 2: "capacity"}] * len(cache)
    _write(_Decoder(model.base_model), inputs, axes, folder / "model.onnx")


def _write(module: nn.Module, inputs: tuple, axes: tuple, path: Path) -> None:
    torch.onnx.export(module.eval(), inputs, path, dynamic_shapes=axes, opset_version=20, verbose=False)


def main(backbone: str, folder: str) -> None:
    export(Backbone.parse(json.loads(backbone)), Path(folder))
