"""The processes that `torchrun` starts to train one target together. Without it, the team is this process alone.

The first process does everything but the adversarial stage by itself, and it alone touches files. So the others need
no shared disk.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from importlib import import_module
from typing import TypeVar

import torch
from torch import distributed, nn

from reenact.plumbing.errors import ReenactError

Value = TypeVar("Value")

_PATIENCE = timedelta(hours=12)  # the others wait while the first tracks the footage


def rank() -> int:
    return distributed.get_rank() if distributed.is_available() and distributed.is_initialized() else 0


def members() -> int:
    return distributed.get_world_size() if distributed.is_available() and distributed.is_initialized() else 1


@contextmanager
def joined(device: torch.device) -> Iterator[torch.device]:
    """Meet the other processes. Yields this one's own device."""
    if device.type == "cuda":
        if (own := int(os.environ["LOCAL_RANK"])) >= torch.cuda.device_count():
            raise ReenactError(f"There are {torch.cuda.device_count()} GPUs here. Lower torchrun's --nproc-per-node.")
        torch.cuda.set_device(device := torch.device("cuda", own))
    # Imported later, as the optimiser would, this keeps the group in its default arguments. The group's threads then
    # outlive it, and can abort the process as it exits.
    import_module("torch.distributed.nn")
    distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo", timeout=_PATIENCE)
    try:
        yield device
    except RuntimeError as error:
        if rank() and "closed by peer" in str(error):  # the first has said why it stopped, and that should be seen
            sys.exit(1)
        raise
    finally:
        distributed.destroy_process_group()


def from_first(value: Value) -> Value:
    """The first process's value, in every process."""
    if members() == 1:
        return value
    box = [value]
    distributed.broadcast_object_list(box, device=torch.device("cpu"))
    return box[0]


def together(network: nn.Module) -> nn.Module:
    """The network, with its gradients averaged over the team."""
    return network if members() == 1 else nn.parallel.DistributedDataParallel(network)
