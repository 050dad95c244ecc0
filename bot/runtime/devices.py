"""Choosing where models run, and in what precision."""

import torch

from convline.errors import InputError


def pick_device(name: str = "auto") -> torch.device:
    """`auto` prefers CUDA, then MPS, then the CPU."""
    counts = {"cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available()), "cpu": 1}
    if name == "auto":
        return torch.device(next(kind for kind, count in counts.items() if count))
    kind, _, index = name.partition(":")
    if kind not in counts or (index and not index.isdecimal()):
        raise InputError(f"unknown device '{name}'; use auto, cpu, mps, cuda or cuda:N")
    if int(index or 0) >= counts[kind]:
        raise InputError(f"device '{name}' is not available on this machine")
    return torch.device(name)


def has_fast_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies bfloat16 itself. Emulated, it is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def cast_for_decoding(model: torch.nn.Module, device: torch.device) -> None:
    """Decoding reads every weight for each token, so half the bytes is nearly half the time."""
    dtype = torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
    for parameter in model.parameters():  # not the buffers: rotary frequencies need float32
        parameter.data = parameter.data.to(dtype)
