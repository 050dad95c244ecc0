"""Saving a run's place, so that it goes on after a kill exactly as it would have."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
import torch
from torch import nn

from convline.errors import InputError
from convline.progress import console
from convline.runtime.checkpoint import write_atomically
from convline.training.adapters import trainable


@dataclass
class Position:
    step: int = 0
    epoch: int = 0
    batch: int = 0
    seconds: float = 0.0
    progress: float = 0.0
    best: float | None = None


def save_position(
    path: Path, run: str, position: Position, model: nn.Module, optimizer: torch.optim.Optimizer
) -> None:
    tensors = {f"model/{name}": value.detach().cpu() for name, value in trainable(model).items()}
    for index, moments in optimizer.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": value.cpu() for name, value in moments.items()}
    metadata = {"run": run, "position": json.dumps(asdict(position))}
    write_atomically(path, safetensors.torch.save(tensors, metadata))


def load_position(path: Path, run: str, model: nn.Module, optimizer: torch.optim.Optimizer) -> Position:
    """The saved place, with `model` and `optimizer` restored to it; or the start, if none is saved."""
    if not path.exists():
        return Position()
    groups: dict[str, dict[str, torch.Tensor]] = {}
    metadata = safetensors.safe_open(path, "pt").metadata()  # type: ignore[attr-defined]
    if metadata["run"] != run:
        raise InputError(
            f"{path} is from an unfinished run with other data or settings. "
            "Repeat that run's command, choose another --out, or delete the file."
        )
    position = Position(**json.loads(metadata["position"]))
    for key, tensor in safetensors.torch.load_file(path).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = tensor.clone()
    model.load_state_dict(groups.pop("model"), strict=False)
    moments = {int(index): values for index, values in groups.items()}
    optimizer.load_state_dict({**optimizer.state_dict(), "state": moments})
    console.print(f"Resuming at step {position.step} ({position.progress:.0%}).")
    return position
