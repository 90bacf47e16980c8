"""How far a target's head may leave its rest. Further, and it would leave its frame or its shoulders."""

import numpy as np

from reenact.face.landmarks import centre, eased, fit_head, scale_and_angle, similarity, transform, width
from reenact.plumbing.arrays import Points

MAX_SHIFT = np.array([0.18, 0.09])  # face widths, sideways and up or down
MAX_ZOOM = 0.06  # the logarithm of its size
MAX_ROLL = 0.36  # radians


def kept_in_frame(points: Points, rest: Points) -> Points:
    """The same shape, with its shift, size and tilt away from `rest` eased off toward their limits."""
    scale, angle = scale_and_angle(fit_head(rest, points))
    shift = eased(centre(points) - centre(rest), MAX_SHIFT * width(rest))
    zoom, tilt = float(np.exp(eased(np.log(scale), MAX_ZOOM))), float(eased(angle, MAX_ROLL))
    return transform(similarity(zoom / scale, tilt - angle, centre(points), centre(rest) + shift), points)
