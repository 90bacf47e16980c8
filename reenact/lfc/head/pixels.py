"""The few operations on pixels that drawing needs."""

import cv2
import numpy as np

from reenact.plumbing.arrays import Array, Picture


def sampled(picture: Array, at: Array, interpolation: int = cv2.INTER_LINEAR) -> Array:
    """A picture read at (height, width, 2) places, and held beyond its edges."""
    return cv2.remap(picture, np.asarray(at, np.float32), None, interpolation, borderMode=cv2.BORDER_REPLICATE)


def over(layer: Array, background: Picture) -> Picture:
    """A float RGBA layer of 0 to 255, which this may change, on a background."""
    rgba = cv2.convertScaleAbs(cv2.threshold(layer, 0, 0, cv2.THRESH_TOZERO, layer)[1])
    cover = cv2.cvtColor(cv2.extractChannel(rgba, 3), cv2.COLOR_GRAY2RGB)
    front = cv2.multiply(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), cover, scale=1 / 255)
    return cv2.add(front, cv2.multiply(background, cv2.bitwise_not(cover), scale=1 / 255))


def mixed(a: Array, b: Array, share: Array) -> Array:
    """Pictures `a` with a share of `b`, which is given for each pixel."""
    return a + share[..., None] * (b - a)


def as_bytes(picture: Array) -> Array:
    return np.clip(picture + 0.5, 0, 255).astype(np.uint8)
