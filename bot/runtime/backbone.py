"""A base model with a checkpoint's adapters merged in: the part of a model that does the heavy work."""

from dataclasses import dataclass
from typing import Any

import safetensors.torch
import torch
import transformers

from convline.errors import ModelError
from convline.runtime.pretrained import Pretrained

ENCODER, CLASSIFIER, CAUSAL = "AutoModel", "AutoModelForSequenceClassification", "AutoModelForCausalLM"
SEQ2SEQ = "AutoModelForSeq2SeqLM"
_CAUSAL_TYPES = ("llama", "mistral", "qwen2", "qwen3")


@dataclass(frozen=True)
class Backbone:
    """`kind` names one of transformers' Auto classes. `adapters` is a checkpoint's weights file."""

    base: Pretrained
    kind: str = ENCODER
    adapters: str | None = None

    @classmethod
    def parse(cls, fields: dict[str, Any]) -> "Backbone":
        return cls(**{**fields, "base": Pretrained(**fields["base"])})

    def module(self) -> Any:
        """In float32, on the CPU."""
        model = self.base.model(getattr(transformers, self.kind)).eval().requires_grad_(False)
        self._check_architecture(model.config)
        parameters = dict(model.named_parameters(prefix="backbone"))
        tensors = safetensors.torch.load_file(self.adapters) if self.adapters else {}
        for name, down in tensors.items():
            layer, is_adapter, _ = name.partition(".lora_A.")
            if is_adapter:
                update = torch.mm(tensors[name.replace("lora_A", "lora_B")].float(), down.float())
                weight = parameters.get(f"{layer}.weight")
                if weight is None or weight.shape != update.shape:
                    raise ModelError(f"{self.adapters} does not fit {self.base.name}: see {name}")
                weight += update
        return model

    def _check_architecture(self, config: Any) -> None:
        """The decoders supply their own attention, so they would get a variant of it wrong."""
        if self.kind == SEQ2SEQ and (config.model_type != "bart" or config.scale_embedding):
            raise ModelError(f"{self.base.name} is not a BART model, which the paper profile needs")
        unusual = config.model_type not in _CAUSAL_TYPES or getattr(config, "sliding_window", None)
        if self.kind == CAUSAL and unusual:
            raise ModelError(
                f"{self.base.name} is a {config.model_type} model; a generator's backbone must be one of "
                f"{', '.join(_CAUSAL_TYPES)}, with no sliding window"
            )
