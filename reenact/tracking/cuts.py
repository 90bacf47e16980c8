"""Noticing a cut from one frame to the next: in the whole picture, or in the head alone."""

import cv2
import numpy as np

from reenact.face.landmarks import upright
from reenact.plumbing.arrays import Array, Picture, Points

# Grey levels by which a thumbnail changes at a cut. From frame to frame the head's changes by about 1, and between two
# people in one studio and the same clothes by 8 or more.
CUT = 8
_SIDE, _FINE = 12, 72  # pixels of a thumbnail, and of the samples that it is averaged from
_FACE, _FACE_AT = 40, np.array([36, 39])  # the face's width and centre in the second


def _averaged(fine: Picture) -> Array:
    return cv2.resize(fine, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)


def head_thumbnail(picture: Picture, face: Points) -> Array:
    """Hair, face and collar in a few colours, with the head's movement taken out."""
    matrix = upright(face, _FACE, _FACE_AT)
    return _averaged(cv2.warpAffine(picture, matrix, (_FINE, _FINE), borderMode=cv2.BORDER_REPLICATE))


def scene_thumbnail(picture: Picture) -> Array:
    return _averaged(cv2.resize(picture, (_FINE, _FINE), interpolation=cv2.INTER_NEAREST))


class Watch:
    """Compares each thumbnail with the one before."""

    def __init__(self) -> None:
        self._last: Array | None = None

    def changed(self, thumbnail: Array) -> bool:
        last, self._last = self._last, thumbnail
        return last is not None and bool(np.abs(thumbnail - last).mean() > CUT)
