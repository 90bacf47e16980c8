"""What the converters have in common, and the simplest of them."""

from typing import Protocol

import numpy as np

from reenact.face.landmarks import centre, eased, fit_head, scale_and_angle, similarity, transform, width
from reenact.plumbing.arrays import Picture, Points

# How far the target's head may leave its rest. Further, and it would leave its frame or its shoulders.
MAX_SHIFT = np.array([0.18, 0.09])  # face widths, sideways and up or down
MAX_ZOOM = 0.06  # the logarithm of its size
MAX_ROLL = 0.36  # radians


class Converter(Protocol):
    def convert(self, source: Points, neutral: Points, picture: Picture | None) -> Points:
        """The target's landmarks, in the target's picture.

        `source` are the landmarks in the source's `picture`, and `neutral` those of the same face at rest there.
        Only the paper's converter looks at the picture.
        """


class Unconverted:
    """The paper's ablation: the source's own landmarks, moved to where the target's face is."""

    def __init__(self, target: Points) -> None:
        self._target = target

    def convert(self, source: Points, neutral: Points, picture: Picture | None) -> Points:
        return kept_in_frame(transform(fit_head(neutral, self._target), source), self._target)


def kept_in_frame(points: Points, rest: Points) -> Points:
    """The same shape, with its shift, size and tilt away from `rest` eased off toward their limits."""
    scale, angle = scale_and_angle(fit_head(rest, points))
    shift = eased(centre(points) - centre(rest), MAX_SHIFT * width(rest))
    zoom, tilt = float(np.exp(eased(np.log(scale), MAX_ZOOM))), float(eased(angle, MAX_ROLL))
    return transform(similarity(zoom / scale, tilt - angle, centre(points), centre(rest) + shift), points)
