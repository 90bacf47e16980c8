"""Noticing a cut from one frame to the next: in the whole picture, or in the head alone."""

import cv2
import numpy as np

from reenact.face.landmarks import upright
from reenact.face.warp import resample
from reenact.plumbing.arrays import Array, Picture, Points

# Grey levels by which a thumbnail changes at a cut. From frame to frame the head's changes by about 1, and between two
# people in one studio and the same clothes by 8 or more.
CUT = 8
_SIDE, _FINE = 12, 48  # pixels of a thumbnail, and of the picture that it is averaged from
_FACE, _FACE_AT = 27, np.array([24, 26])  # the face's width and centre in the second


def _averaged(fine: Picture) -> Array:
    return cv2.resize(fine, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)


def head_thumbnail(picture: Picture, face: Points) -> Array:
    """Hair, face and collar in a few colours, with the head's movement taken out."""
    return _averaged(resample(picture, upright(face, _FACE, _FACE_AT), _FINE))


def scene_thumbnail(picture: Picture) -> Array:
    return _averaged(cv2.resize(picture, (2 * _FINE, 2 * _FINE), interpolation=cv2.INTER_NEAREST))


class Watch:
    """Compares each thumbnail with the one before."""

    def __init__(self) -> None:
        self._last: Array | None = None

    def changed(self, thumbnail: Array) -> bool:
        last, self._last = self._last, thumbnail
        return last is not None and bool(np.abs(thumbnail - last).mean() > CUT)
