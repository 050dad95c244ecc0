"""The checkpoint format: a folder with a manifest, fp16 safetensors and a model card.

The weights file is named after its digest and the manifest is replaced last, so a reader sees the old
checkpoint or the new one whole, whenever a writer is killed.
"""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from convline.errors import ModelError
from convline.runtime.backbone import ENCODER, Backbone
from convline.runtime.model_card import model_card
from convline.runtime.pretrained import Pretrained

FORMAT = 1
SHIPPED = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class Manifest:
    """`config` is what the model's class needs to rebuild it; the rest says where it came from."""

    kind: str
    base: Pretrained
    config: dict[str, Any]
    data: list[dict[str, Any]] = field(default_factory=list)
    recipe: dict[str, Any] = field(default_factory=dict)
    steps: int = 0
    scores: dict[str, float] = field(default_factory=dict)
    weights: str = ""
    format: int = FORMAT


@dataclass(frozen=True)
class Checkpoint:
    manifest: Manifest
    path: Path
    tensors: Mapping[str, Tensor]

    @classmethod
    def read(cls, folder: Path, kind: str) -> "Checkpoint":
        manifest = read_manifest(folder)
        if manifest.kind != kind:
            raise ModelError(f"{folder} holds a {manifest.kind} model, where a {kind} model is needed")
        path = folder / manifest.weights
        if not path.is_file():
            raise ModelError(f"the weights file {path} is missing")
        content = path.read_bytes()
        if _weights_name(content) != manifest.weights:
            raise ModelError(f"the weights file {path} is damaged: it does not match its manifest")
        return cls(manifest, path, safetensors.torch.load(content))

    def backbone(self, kind: str = ENCODER) -> Backbone:
        return Backbone(self.manifest.base, kind, str(self.path))

    @torch.no_grad()
    def fill(self, model: nn.Module) -> None:
        """Load every part of `model` but its backbone."""
        for name, parameter in model.named_parameters():
            if name.startswith("backbone."):
                continue
            if name not in self.tensors:
                raise ModelError(f"{self.path} has no weights for {name}")
            if self.tensors[name].shape != parameter.shape:
                raise ModelError(f"{self.path} does not fit {self.manifest.base.name}: see {name}")
            parameter.copy_(self.tensors[name])
        model.eval().requires_grad_(False)


def read_manifest(folder: Path) -> Manifest:
    path = folder / "manifest.json"
    if not path.is_file():
        raise ModelError(f"{path} is missing, so {folder} is not a Convline checkpoint")
    try:
        fields = json.loads(path.read_bytes())
        if fields["format"] > FORMAT:
            raise ModelError(f"{path} is in format {fields['format']}; upgrade Convline to read it")
        return Manifest(**{**fields, "base": Pretrained(**fields["base"])})
    except (ValueError, KeyError, TypeError) as error:
        raise ModelError(f"{path} is damaged: {error!r}") from error


def write_checkpoint(folder: Path, manifest: Manifest, tensors: Mapping[str, Tensor]) -> None:
    halved = {name: value.half() if value.is_floating_point() else value for name, value in tensors.items()}
    content = safetensors.torch.save({name: value.detach().cpu() for name, value in halved.items()})
    manifest = replace(manifest, weights=_weights_name(content))
    fields = asdict(manifest)
    write_atomically(folder / manifest.weights, content)
    write_atomically(folder / "manifest.json", json.dumps(fields, indent=2, ensure_ascii=False).encode())
    write_atomically(folder / "README.md", model_card(fields).encode())
    for path in folder.glob("weights-*.safetensors"):
        if path.name != manifest.weights:
            path.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def _weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"
