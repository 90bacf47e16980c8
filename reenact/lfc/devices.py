"""Choosing where the networks run."""

import torch

from reenact.errors import ReenactError


def choose_device(name: str | None) -> torch.device:
    """The named device, checked; or the best present of CUDA, Apple's MPS and the CPU."""
    present = ["cuda", *(f"cuda:{i}" for i in range(torch.cuda.device_count()))] if torch.cuda.is_available() else []
    present += ["mps"] * torch.backends.mps.is_available() + ["cpu"]
    if name is not None and name not in present:
        raise ReenactError(f"There is no device {name!r} here. Choose from: {', '.join(present)}.")
    return torch.device(name or present[0])
