"""The landmark map: the picture of a face's landmarks that the generator is conditioned on."""

import cv2
import numpy as np

from reenact.face.layout import CHEEK, EACH_BROW, EACH_EYE, INNER_LIPS, NOSE_BASE, NOSE_BRIDGE, OUTER_LIPS
from reenact.plumbing.arrays import Picture, Points

# Each line: its landmarks, whether it is closed, and its colour. The colours let a small network tell a lid from a lip
# without looking far.
_LINES = (
    (CHEEK, False, (255, 255, 255)),
    *((brow, False, (255, 160, 0)) for brow in EACH_BROW),
    *((part, False, (0, 96, 255)) for part in (NOSE_BRIDGE, NOSE_BASE)),
    *((eye, True, (0, 255, 0)) for eye in EACH_EYE),
    (OUTER_LIPS, True, (255, 0, 64)),
    (INNER_LIPS, True, (0, 255, 255)),
)
_SUBPIXEL_BITS = 4


def landmark_map(points: Points, size: int, thickness: int | None = None) -> Picture:
    """(size, size, 3) RGB uint8: the outlines of a face's parts, in colours on black."""
    picture = np.zeros((size, size, 3), np.uint8)
    thickness = thickness or max(1, size // 256)
    fixed = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
    for line, closed, colour in _LINES:
        cv2.polylines(picture, [fixed[line]], closed, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return picture
