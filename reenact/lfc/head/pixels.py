"""The few operations on pixels that drawing needs."""

import cv2
import numpy as np

from reenact.plumbing.arrays import Array


def sampled(picture: Array, at: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """A picture read at (height, width, 2) places, and held beyond its edges."""
    return cv2.remap(picture, np.asarray(at, np.float32), None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def mixed(a: Array, b: Array, share: Array) -> Array:
    """Pictures `a` with a share of `b`, which is given for each pixel."""
    return a + share[..., None] * (b - a)


def as_bytes(picture: Array) -> Array:
    return np.clip(picture + 0.5, 0, 255).astype(np.uint8)
