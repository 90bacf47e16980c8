"""Running a trained generator on batches of pictures."""

from collections.abc import Callable
from contextlib import nullcontext
from threading import Lock

import torch
from torch import nn

from reenact.lfc.devices import mixed_precision
from reenact.lfc.gan.networks import Generator, from_network, to_network
from reenact.plumbing.arrays import Array
from reenact.plumbing.model_files import require
from reenact.settings import Preset


def loaded(make: Callable[[], nn.Module], tensors: dict[str, Array], device: torch.device) -> nn.Module:
    """A network with these weights, ready to run. If they do not fit it, nothing is allocated: Misfit is raised."""
    with torch.device("meta"):
        network = make()
    wanted = {name: tuple(value.shape) for name, value in network.state_dict().items()}
    require(wanted == {name: value.shape for name, value in tensors.items()})
    network.load_state_dict({name: torch.tensor(value).float() for name, value in tensors.items()}, assign=True)
    return network.eval().to(device).to(memory_format=torch.channels_last)


class Inference:
    def __init__(self, preset: Preset, tensors: dict[str, Array], device: torch.device) -> None:
        self._generator, self._device = loaded(lambda: Generator(preset), tensors, device), device
        self._turn = Lock() if device.type == "mps" else nullcontext()  # that backend is not safe to share

    def __call__(self, maps: Array, prior: Array | None = None, share: Array | None = None) -> Array:
        """uint8 pictures for landmark maps and, if it corrects one, the prior's pictures.

        `share` is how much of the correction each pixel takes.
        """
        with self._turn, torch.inference_mode():
            given = [torch.as_tensor(x, device=self._device) for x in (maps, prior) if x is not None]
            condition = to_network(torch.cat(given, 3))
            with mixed_precision(self._device):
                made = self._generator(condition).float()
            if share is not None:
                made = torch.lerp(condition[:, 3:], made, torch.as_tensor(share, device=self._device)[:, None])
            return from_network(made).contiguous().cpu().numpy()
