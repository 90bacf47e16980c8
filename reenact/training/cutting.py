"""Cutting a square out of a picture, and making up whatever of it lies past the picture's edges."""

import cv2
import numpy as np

from reenact.face.landmarks import transform
from reenact.face.warp import resample
from reenact.plumbing.arrays import Matrix, Picture

_BLUR_PER_DISTANCE = 0.5  # pixels of blur for each pixel from the edge: hair carries on a little, and no streak forms
_FINEST_BLUR = 1.0  # pixels


def cut_square(picture: Picture, crop: Matrix, size: int) -> Picture:
    """Past an edge, the colours along it carry on and grow softer. Nothing is mirrored, so no ear is there twice."""
    square = resample(picture, crop, size, cv2.INTER_CUBIC)
    low, high = transform(crop, np.array([(0, 0), picture.shape[1::-1]]) - 0.5)
    steps = np.arange(size, dtype=np.float32)[:, None]
    beyond_x, beyond_y = np.maximum(low - steps, steps - high).clip(0).astype(np.float32).T
    blur = _BLUR_PER_DISTANCE * np.hypot(beyond_x, beyond_y[:, None])
    # Each level is twice as soft as the last, and takes over as the wanted blur goes from half its own to all of it.
    level, smaller = _FINEST_BLUR, square
    while level / 2 < blur.max() and len(smaller) > 1:
        smaller = cv2.pyrDown(smaller)
        softer = cv2.resize(cv2.GaussianBlur(smaller, (3, 3), 0), (size, size))
        share = (2 * blur / level - 1).clip(0, 1)
        square, level = cv2.blendLinear(softer, square, share, 1 - share), 2 * level
    return square
