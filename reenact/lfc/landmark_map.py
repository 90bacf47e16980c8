"""The landmark map: the picture of a face's landmarks that the generator is conditioned on."""

import cv2
import numpy as np

from reenact.plumbing.arrays import Picture, Points

# Each line: its first landmark, one past its last, whether it is closed, and its colour. The colours let a small
# network tell a lid from a lip without looking far.
_LINES = (
    (0, 17, False, (255, 255, 255)),
    (17, 22, False, (255, 160, 0)),
    (22, 27, False, (255, 160, 0)),
    (27, 31, False, (0, 96, 255)),
    (31, 36, False, (0, 96, 255)),
    (36, 42, True, (0, 255, 0)),
    (42, 48, True, (0, 255, 0)),
    (48, 60, True, (255, 0, 64)),
    (60, 68, True, (0, 255, 255)),
)
_SUBPIXEL_BITS = 4


def landmark_map(points: Points, size: int, thickness: int | None = None) -> Picture:
    """(size, size, 3) RGB uint8: the outlines of a face's parts, in colours on black."""
    picture = np.zeros((size, size, 3), np.uint8)
    thickness = thickness or max(1, size // 256)
    fixed = np.round(points * 2**_SUBPIXEL_BITS).astype(np.int32)
    for start, stop, closed, colour in _LINES:
        cv2.polylines(picture, [fixed[start:stop]], closed, colour, thickness, cv2.LINE_AA, _SUBPIXEL_BITS)
    return picture
