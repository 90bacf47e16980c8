"""Giving one face's expression to another, in proportion to its eyes and mouth."""

import numpy as np

from reenact.face.landmarks import eye_middles, gaze, lid_gaps
from reenact.face.layout import EYE_CORNERS, LOWER_LIDS, MOUTH, PUPILS, UPPER_LIDS
from reenact.face.mesh_layout import mesh_model
from reenact.plumbing.arrays import Points

_WINK = 0.25  # a smaller difference between how far the two eyes are open is taken for noise
_NARROWEST = 0.02  # face widths between the lids; a ratio to less would be noise
_MOUTHS = (0.85, 1.15)  # the limits of one mouth's width over another's


def average_face() -> Points:
    """The face that the units, and so every `Motion`, are made for."""
    return mesh_model().head[:, :2]


def in_proportion(expression: Points, theirs: Points, ours: Points) -> Points:
    """The movements of our level face for those of theirs. A blink then closes large eyes and small ones alike."""
    result = expression.copy()
    wider = np.clip(np.ptp(ours[MOUTH, 0]) / np.ptp(theirs[MOUTH, 0]), *_MOUTHS)
    result[MOUTH, 0] += (wider - 1) * (result[MOUTH, 0] - result[MOUTH, 0].mean())

    their_gaps, our_gaps = lid_gaps(theirs).clip(_NARROWEST), lid_gaps(ours).clip(_NARROWEST)
    opened = (lid_gaps(expression) / their_gaps).clip(-1)
    apart = opened[1] - opened[0]
    opened = opened.mean() + np.array([-0.5, 0.5]) * apart * np.interp(abs(apart), (_WINK, 2 * _WINK), (0, 1))
    opened = np.where(opened > 0, opened * their_gaps / our_gaps, opened)  # all eyes widen by about as much
    result[UPPER_LIDS, 0] = result[LOWER_LIDS, 0]
    result[UPPER_LIDS, 1] = result[LOWER_LIDS, 1] + (ours[UPPER_LIDS] - ours[LOWER_LIDS])[:, 1] * np.repeat(opened, 2)

    longer = np.diff(ours[EYE_CORNERS, 0]).sum() / np.diff(theirs[EYE_CORNERS, 0]).sum()
    result[PUPILS] = eye_middles(result) + longer * (gaze(expression)).mean(0)
    return result
