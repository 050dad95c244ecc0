"""An exported decoder, which reads and writes the static cache in place."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy
import torch
from torch import Tensor

from convline.runtime.graphs.store import Graphs
from convline.runtime.memory import Memory


class GraphDecoder:
    def __init__(self, graphs: Graphs, with_memory: bool = False) -> None:
        self._graphs, self._body, self._head = graphs, graphs.open("model.onnx"), graphs.open("head.onnx")
        self._states, *self._written = (output.name for output in self._body.get_outputs())
        self._read = [item for item in self._body.get_inputs() if item.name.startswith("cache")]
        self.memory = Memory(partial(_apply, graphs.open("memory.onnx"))) if with_memory else None
        _, heads, _, head_size = self._read[0].shape
        self.width, self.vocabulary = graphs.width, self._head.get_outputs()[0].shape[-1]
        self.use(torch.empty(len(self._read) // 2, 2, 0, heads, 0, head_size))

    def use(self, pairs: Tensor) -> None:
        self.pairs = pairs
        self._bindings: dict[range, Any] = {}
        if self.memory:
            self.memory.fit(pairs)

    def run(self, slots: range, lengths: Sequence[int], tokens: Tensor) -> Tensor:
        binding = self._bindings.get(slots) or self._bind(slots)
        last = numpy.array(lengths, numpy.int32) + (tokens.shape[1] - 1)
        states = torch.empty(*tokens.shape, self.width)
        binding.bind_cpu_input("states", self._graphs.embed(tokens).numpy())
        binding.bind_cpu_input("last", last)
        binding.bind_cpu_input("longest", numpy.array(last.max() + 1, numpy.int32))
        binding.bind_output(self._states, *_place(states))
        self._body.run_with_iobinding(binding)
        return states

    def logits(self, states: Tensor) -> Tensor:
        return _apply(self._head, states)

    def _bind(self, slots: range) -> Any:
        """Giving the kernel one buffer as its input and its output makes it append in place."""
        binding = self._bindings[slots] = self._body.io_binding()
        parts = self.pairs.flatten(0, 1)[:, slots.start : slots.stop]
        for read, written, part in zip(self._read, self._written, parts, strict=True):
            binding.bind_input(read.name, *_place(part))
            binding.bind_output(written, *_place(part))
        if self.memory:
            binding.bind_input("bias", *_place(self.memory.bias[slots.start : slots.stop]))
            for index, part in enumerate(self.memory.pairs[:, slots.start : slots.stop]):
                binding.bind_input(f"memory_{index}", *_place(part))
        return binding


def _apply(layer: Any, rows: Tensor) -> Tensor:
    return torch.from_numpy(layer.run(None, {"rows": rows[None].numpy()})[0][0])


def _place(tensor: Tensor) -> tuple[Any, ...]:
    return "cpu", 0, numpy.float32, tuple(tensor.shape), tensor.data_ptr()
