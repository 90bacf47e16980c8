"""The few operations on pixels that the prior needs, for NumPy and OpenCV. `pixels_torch` has the same for a GPU.

Everything else in the prior is arithmetic that reads the same in NumPy and torch, so it is written once.
"""

from typing import Any, TypeAlias

import cv2
import numpy as np

from reenact.plumbing.arrays import Array

Grid: TypeAlias = Any  # a float32 array of either library, with the batch first


class Pixels:
    xp: Any = np

    def put(self, array: Array) -> Grid:
        """The array where this library works: whole numbers as they are, and the rest as float32."""
        return np.ascontiguousarray(array, None if array.dtype.kind == "i" else np.float32)

    def fetch(self, grid: Grid) -> Array:
        return grid

    def sample(self, pictures: Grid, x: Grid, y: Grid, *, cubic: bool = False) -> Grid:
        """(batch or 1, height, width, channels) pictures read at (batch, h, w) places, and held beyond their edges."""
        result = np.empty((*x.shape, pictures.shape[-1]), np.float32)
        how = cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR
        for i, into in enumerate(result):
            cv2.remap(pictures[i % len(pictures)], x[i], y[i], how, into, cv2.BORDER_REPLICATE)
        return result

    def enlarge(self, planes: Grid, size: int) -> Grid:
        """(batch, side, side) smoothly enlarged to (batch, size, size)."""
        result = np.empty((len(planes), size, size), np.float32)
        for plane, into in zip(planes, result, strict=True):
            cv2.resize(plane, (size, size), into, interpolation=cv2.INTER_CUBIC)
        return result

    def over(self, layers: Grid, background: Grid) -> Grid:
        """uint8 RGB pictures: RGBA layers of 0 to 255, which this may change, on a uint8 background."""
        result = np.empty((*layers.shape[:3], 3), np.uint8)
        for layer, into in zip(layers, result, strict=True):
            rgba = cv2.convertScaleAbs(cv2.threshold(layer, 0, 0, cv2.THRESH_TOZERO, layer)[1])
            cover = cv2.cvtColor(cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
            front = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cover, scale=1 / 255)
            cv2.add(front, cv2.multiply(background, cv2.bitwise_not(cover), scale=1 / 255), into)
        return result

    def picture(self, picture: Array) -> Grid:
        """A uint8 picture where this library works."""
        return np.ascontiguousarray(picture)


def mixed(a: Grid, b: Grid, share: Grid) -> Grid:
    """Pictures `a` with a (batch, h, w) share of `b`."""
    return a + share[..., None] * (b - a)


def as_bytes(picture: Array) -> Array:
    return np.clip(picture + 0.5, 0, 255).astype(np.uint8)
