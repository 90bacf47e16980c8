"""Keeping what is drawn on a black and white photo black and white."""

import numpy as np

from reenact.face.landmarks import box, ramp
from reenact.plumbing.arrays import Array, Points

_SATURATIONS = (0.02, 0.12)  # a scan's cast, and the palest face in colour


def colourfulness(picture: Array, face: Points) -> float:
    """1 for a face in colour, and 0 for one in black and white."""
    seen = picture[box(face)][::4, ::4, :3].astype(np.float32)
    return float(ramp(np.mean(np.ptp(seen, axis=2) / (seen.max(2) + 8)), *_SATURATIONS))


def toned(colours: Array, colour: float) -> Array:
    return colours + (1 - colour) * (colours.mean(-1, keepdims=True) - colours)
