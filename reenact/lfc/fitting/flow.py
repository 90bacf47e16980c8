"""Optical flow between textures: what moves beyond the landmarks, and sharp averages in spite of it."""

from collections.abc import Iterable

import cv2
import numpy as np

from reenact.face.warp import pixel_grid, sample
from reenact.lfc.head.surface import GRID
from reenact.plumbing.arrays import Array


def reduced(picture: Array, size: int) -> Array:
    return cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)


def flow(reference: Array, texture: Array, coarseness: int = 0) -> Array:
    """(size, size, 2): how far each point of the reference has moved in the texture."""
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    finder.setFinestScale(coarseness)
    finder.setVariationalRefinementIterations(1)  # most of the time goes there, and every use smooths the flow anyway
    finder.setGradientDescentIterations(12)
    finder.setPatchStride(4)
    before, after = (cv2.convertScaleAbs(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)) for picture in (reference, texture))
    return finder.calc(before, after, None)  # type: ignore[call-overload]


def coarse_flow(reference: Array, texture: Array, *, fine: bool) -> Array:
    """The same on the grid of a drift. A `fine` one takes three times as long."""
    return reduced(flow(reference, texture, len(texture) // 256 - fine), GRID)


def matched(reference: Array, texture: Array, *, coarseness: int = 0, stiffness: float = 0.0) -> Array:
    """The texture bent to lie as the reference does. `stiffness` blurs the flow by so many pixels."""
    found = flow(reference, texture, coarseness)
    found = cv2.GaussianBlur(found, (0, 0), stiffness) if stiffness else found
    return sample(
        texture, pixel_grid(max(texture.shape[:2]))[: len(texture), : texture.shape[1]] + found, cv2.INTER_LANCZOS4
    )


def agreed_mean(reference: Array, textures: Iterable[Array]) -> Array:
    """The mean of the textures wherever they agree with the reference, so that nothing shows twice."""
    total, weights = 1e-3 * reference, np.full(reference.shape[:2], 1e-3, np.float32)
    for texture in textures:
        difference = cv2.GaussianBlur(cv2.absdiff(texture, reference) @ np.full(3, 1 / 3, np.float32), (0, 0), 2)
        weight = np.exp(-np.square(difference / 10).clip(0, 20))
        total += weight[..., None] * texture
        weights += weight
    return total / weights[..., None]
