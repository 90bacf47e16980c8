"""`Pixels` in torch, so that the prior and its warp stay on a GPU."""

import numpy as np
import torch
from torch.nn.functional import grid_sample, interpolate

from reenact.lfc.head.pixels import Grid, Pixels
from reenact.plumbing.arrays import Array


class TorchPixels(Pixels):
    xp = torch

    def __init__(self, device: torch.device) -> None:
        self.device = device

    def put(self, array: Array) -> Grid:
        return self.picture(super().put(array))

    def picture(self, picture: Array) -> Grid:
        tensor = torch.from_numpy(np.array(picture, order="C"))
        if self.device.type == "cuda":  # pinned, so that the copy overlaps the card's work
            return tensor.pin_memory().to(self.device, non_blocking=True)
        return tensor.to(self.device)

    def fetch(self, grid: Grid) -> Array:
        host = torch.empty(grid.shape, dtype=grid.dtype, pin_memory=self.device.type == "cuda")
        return host.copy_(grid).numpy()

    def sample(self, pictures: Grid, x: Grid, y: Grid, *, cubic: bool = False) -> Grid:
        height, width = pictures.shape[1:3]
        at = torch.stack([(2 * x + 1) / width - 1, (2 * y + 1) / height - 1], -1)
        planes = pictures.permute(0, 3, 1, 2).expand(len(x), -1, -1, -1)
        return grid_sample(planes, at, "bicubic" if cubic else "bilinear", "border", False).permute(0, 2, 3, 1)

    def enlarge(self, planes: Grid, size: int) -> Grid:
        return interpolate(planes[:, None], (size, size), mode="bicubic")[:, 0]

    def over(self, layers: Grid, background: Grid) -> Grid:
        layers = layers.clip(0, 255)
        return torch.lerp(background.float(), layers[..., :3], layers[..., 3:] / 255).round().byte()
