"""Exporting a backbone. It runs as a process of its own, whose memory the bot does not inherit."""

import json
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from convline.runtime.backbone import CAUSAL, SEQ2SEQ, Backbone
from convline.runtime.bart import BartStep
from convline.runtime.graphs.kernels import Int8Linear, rotary_tables, use_kernels
from convline.runtime.memory import SOURCE_TOKENS

_BATCH, _ROWS = {0: "batch"}, {0: "batch", 1: "tokens"}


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


class _BartDecoder(nn.Module):
    def __init__(self, step: BartStep) -> None:
        super().__init__()
        use_kernels(step)
        self.step = step

    def forward(
        self,
        states: Tensor,
        last: Tensor,
        longest: Tensor,
        cache: list[Tensor],
        memory: list[Tensor],
        bias: Tensor,
    ) -> list[Tensor]:
        cache = cache[:]
        positions = last[:, None] + torch.arange(1 - states.shape[1], 1)
        return [self.step(states, positions, memory, bias, cache=cache, shared=(last, longest)), *cache]


def export(backbone: Backbone, folder: Path) -> None:
    model = backbone.module()
    folder.mkdir()
    table = model.get_input_embeddings().weight
    (folder / "embeddings.safetensors").write_bytes(safetensors.torch.save({"table": table.half()}))
    rows = torch.zeros(2, 3, table.shape[1])
    if backbone.kind not in (CAUSAL, SEQ2SEQ):
        _write_encoder(model, rows, folder / "model.onnx")
        return
    _write(Int8Linear(model.get_output_embeddings()), (rows,), (_ROWS,), folder / "head.onnx")
    decoder = model.get_decoder()
    attention, parts = decoder.layers[0].self_attn, range(2 * len(decoder.layers))
    heads = attention.k_proj.out_features // attention.head_dim
    cache = [torch.zeros(2, heads, 5, attention.head_dim) for _ in parts]
    inputs = rows, torch.full([2], 2, dtype=torch.int32), torch.tensor(3, dtype=torch.int32), cache
    axes = _ROWS, _BATCH, None, [{**_BATCH, 2: "capacity"} for _ in parts]
    if backbone.kind == CAUSAL:
        _write(_Decoder(decoder), inputs, axes, folder / "model.onnx")
        return
    step = BartStep(decoder)
    _write_encoder(model.get_encoder(), rows, folder / "encoder.onnx")
    _write(Int8Linear(*step.memory_layers()), (rows,), (_ROWS,), folder / "memory.onnx")
    memory = [torch.zeros(2, heads, SOURCE_TOKENS, attention.head_dim) for _ in parts]
    more = memory, torch.zeros(2, 1, 1, SOURCE_TOKENS)
    more_axes = [_BATCH for _ in parts], _BATCH
    _write(_BartDecoder(step), (*inputs, *more), (*axes, *more_axes), folder / "model.onnx")


def _write_encoder(model: Any, rows: Tensor, path: Path) -> None:
    _write(_Encoder(model), (rows, torch.ones(rows.shape[:2], dtype=torch.long)), (_ROWS, _ROWS), path)


def _write(module: nn.Module, inputs: tuple, axes: tuple, path: Path) -> None:
    torch.onnx.export(module.eval(), inputs, path, dynamic_shapes=axes, opset_version=20, verbose=False)


def main(backbone: str, folder: str) -> None:
    export(Backbone.parse(json.loads(backbone)), Path(folder))
