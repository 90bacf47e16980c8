"""Noticing a hand over the face. dlib's predictor would follow its edge, and drag the target into a grimace.

Two signs must come together: the detector likes the face much less than it lately did, and the predictor's two
opinions part. A moderate turn of the head gives only the first, and a noisy camera only the second.
"""

import math

import numpy as np

from reenact.face.landmarks import normalised, nose_offset
from reenact.face.layout import FEATURES, OUTLINED
from reenact.plumbing.arrays import Array, Points
from reenact.tracking import dlib_faces

_DROP = 0.7  # of the detector's score. Speech and smiles move it by under 0.5.
_DISSENT = 0.009  # face widths; on faces in plain view the opinions are 0.004 to 0.008 apart
_TURNED = 0.2  # face widths of the nose from the middle. Further round, both signs come without any hand.
_GET_USED = 2.5  # seconds. A hand that stays becomes the usual sight, and the rest of the face is followed again.


class Occlusion:
    def __init__(self) -> None:
        self.covered = False
        self._usual, self._time = 0.0, -math.inf

    def look(self, patch: Array, score: float, last: Points, time: float) -> None:
        """Set `covered` from a patch, the detector's score for it, and the landmarks last seen."""
        kept, self._time = math.exp(-abs(time - self._time) / _GET_USED), time
        self._usual = score + kept * max(0, self._usual - score)
        if score >= self._usual - _DROP:
            self.covered = False
        elif not self.covered:
            self.covered = abs(nose_offset(normalised(last))[0]) < _TURNED and _dissent(patch) > _DISSENT


def _dissent(patch: Array) -> float:
    plain, mirrored = (
        dlib_faces.predict(patch, mirrored=side)[FEATURES[FEATURES < OUTLINED]] for side in (False, True)
    )
    return float(np.linalg.norm(plain - mirrored, axis=1).mean()) / dlib_faces.PATCH_FACE
