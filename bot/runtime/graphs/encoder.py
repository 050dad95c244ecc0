"""An exported encoder, which is called as the transformers model that it came from."""

from collections.abc import Callable
from types import SimpleNamespace

import torch
from torch import Tensor

from convline.runtime.graphs.store import Graphs


class GraphEncoder:
    device = torch.device("cpu")

    def __init__(self, graphs: Graphs, name: str = "model.onnx") -> None:
        self._graphs, self._session = graphs, graphs.open(name)
        self.config = SimpleNamespace(hidden_size=graphs.width)

    def get_input_embeddings(self) -> Callable[[Tensor], Tensor]:
        return self._graphs.embed

    def __call__(self, inputs_embeds: Tensor, attention_mask: Tensor) -> tuple[Tensor]:
        inputs = {"embeddings": inputs_embeds.numpy(), "mask": attention_mask.numpy()}
        return (torch.from_numpy(self._session.run(None, inputs)[0]),)
