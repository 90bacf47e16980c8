"""Choosing where the networks run."""

import torch

from reenact.plumbing.errors import ReenactError


def choose_device(name: str | None) -> torch.device:
    """The named device, checked; or the best present of CUDA, Apple's MPS and the CPU."""
    present = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))] if torch.cuda.is_available() else []
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name is not None and name not in present:
        raise ReenactError(f"There is no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(name or present[0])


def mixed_precision(device: torch.device, *, training: bool = False) -> torch.autocast:
    """16-bit arithmetic on CUDA. Training takes bfloat16, which needs no loss scaling, where the card has it."""
    enabled = device.type == "cuda" and (not training or torch.cuda.is_bf16_supported(including_emulation=False))
    return torch.autocast("cuda", torch.bfloat16 if training else torch.float16, enabled=enabled)
