"""LoRA adapters, and how fast each kind of parameter learns."""

from typing import Any

import peft
from torch import nn

from convline.runtime.checkpoint import Checkpoint

_B_RATIO = 4  # LoRA+ (Hayou et al. 2024): the zero-initialised matrix needs the higher rate
_HEAD_RATIO = 3


def add_adapters(backbone: Any, rank: int) -> Any:
    """Freeze `backbone` and adapt the linear layers of its blocks.

    Alpha equals the rank, so a checkpoint's update is plainly B @ A. Dropout is turned off: it is slow on
    a CPU, and runs this short do not gain from it.
    """
    targets = [
        name
        for name, module in backbone.named_modules()
        if isinstance(module, nn.Linear) and any(part.isdigit() for part in name.split("."))
    ]
    for module in backbone.modules():
        if isinstance(module, nn.Dropout):
            module.p = 0.0
        for name in ("dropout", "activation_dropout"):  # BART keeps the rates as plain numbers
            if isinstance(getattr(module, name, None), float):
                setattr(module, name, 0.0)
    peft.inject_adapter_in_model(peft.LoraConfig(r=rank, lora_alpha=rank, target_modules=targets), backbone)
    for module in backbone.modules():
        if isinstance(module, peft.tuners.lora.LoraLayer):
            module.cast_input_dtype_enabled = False  # autocast does it, without a detour through float32
    return backbone


def trainable(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: value for name, value in model.named_parameters() if value.requires_grad}


def continue_from(checkpoint: Checkpoint, model: nn.Module) -> list[dict[str, Any]]:
    """Load an earlier run's weights, but for a head of another size or a layer that is cut.

    Returns that run's data, for credit.
    """
    shapes = {name: value.shape for name, value in trainable(model).items()}
    fitting = {name: value for name, value in checkpoint.tensors.items() if value.shape == shapes.get(name)}
    model.load_state_dict(fitting, strict=False)
    earlier = checkpoint.manifest
    return [
        {**item, "use": f"{item['use']} (an earlier run, of {earlier.steps} steps)"} for item in earlier.data
    ]


def parameter_groups(model: nn.Module, learning_rate: float) -> list[dict[str, Any]]:
    groups: dict[int, list[nn.Parameter]] = {}
    for name, value in trainable(model).items():
        ratio = 1 if ".lora_A." in name else _B_RATIO if ".lora_B." in name else _HEAD_RATIO
        groups.setdefault(ratio, []).append(value)
    return [{"params": values, "lr": learning_rate * ratio} for ratio, values in groups.items()]
