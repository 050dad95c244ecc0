"""Where and in what precision models run, and so which form of a backbone is loaded."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any

import torch

from convline.runtime.backbone import Backbone
from convline.runtime.devices import cast_for_decoding, pick_device
from convline.runtime.graphs.decoder import GraphDecoder
from convline.runtime.graphs.encoder import GraphEncoder
from convline.runtime.graphs.store import Graphs
from convline.runtime.key_values import Decoder
from convline.runtime.threads import serial_torch
from convline.settings import Settings


@dataclass(frozen=True)
class Target:
    device: torch.device
    exact: bool = False  # float32 in torch, as trained

    @classmethod
    def of(cls, settings: Settings) -> "Target":
        device = pick_device(settings.device)
        if device.type == "mps" and settings.device == "auto":  # torch's Metal calls are not thread-safe
            device = torch.device("cpu")
        return cls(device, settings.precision == "float32")

    def running(self) -> AbstractContextManager[None]:
        """To be entered around the use of models. Beside graphs, torch has only small jobs."""
        return serial_torch() if self._quantised else nullcontext()

    def encoder(self, backbone: Backbone) -> Any:
        return GraphEncoder(Graphs(backbone)) if self._quantised else backbone.module().to(self.device)

    def decoder(self, backbone: Backbone) -> Decoder:
        if self._quantised:
            return GraphDecoder(Graphs(backbone))
        from convline.runtime.torch_decoder import TorchDecoder  # transformers' model code is slow to import

        return TorchDecoder(self._for_decoding(backbone))

    def encoder_and_decoder(self, backbone: Backbone) -> tuple[Any, Decoder]:
        if self._quantised:
            graphs = Graphs(backbone)
            return GraphEncoder(graphs, "encoder.onnx"), GraphDecoder(graphs, with_memory=True)
        from convline.runtime.torch_decoder import TorchBartDecoder

        model = self._for_decoding(backbone)
        return model.get_encoder(), TorchBartDecoder(model)

    def _for_decoding(self, backbone: Backbone) -> Any:
        model = backbone.module()
        if not self.exact:
            cast_for_decoding(model, self.device)
        return model.to(self.device)

    @property
    def _quantised(self) -> bool:
        return self.device.type == "cpu" and not self.exact
