"""The default converter: the source's departure from their own neutral face, added to the target's."""

from dataclasses import replace

import numpy as np

from reenact.aflc.converter import kept_in_frame
from reenact.arrays import Picture, Points
from reenact.face.landmarks import (
    BROWS,
    CHEEK,
    EYES,
    LOWER_LIDS,
    MOUTH,
    NOSE,
    UPPER_LIDS,
    eased,
    inverse,
    transform,
    uncrossed,
    upright,
)
from reenact.face.pose import split_pose
from reenact.face.shapes import shapes

MAX_YAW, MAX_PITCH = 0.55, 0.35  # radians; a flat picture cannot be turned further and still look like a head

# How far an expression may move each landmark, in face widths, sideways and up or down. On the outline and the nose
# a larger move is nearly always the tracker slipping, or a turn hiding the far cheek.
_REACH = np.empty((68, 2))
_REACH[CHEEK] = np.column_stack([np.full(17, 0.03), np.interp(CHEEK, (0, 3, 8, 13, 16), (0.01, 0.03, 0.3, 0.03, 0.01))])
_REACH[BROWS] = 0.03, 0.12
_REACH[NOSE] = 0.06, 0.06
_REACH[EYES] = 0.006, 0.012
_REACH[np.r_[UPPER_LIDS, LOWER_LIDS], 1] = 0.08
_REACH[MOUTH] = 0.2, 0.4


class Relative:
    def __init__(self, target: Points) -> None:
        self._target = target
        self._head = shapes().head(target)
        self._into_picture = inverse(upright(target, 1.0, np.zeros(2)))

    def convert(self, source: Points, neutral: Points, picture: Picture | None) -> Points:
        pose, expression = split_pose(transform(upright(neutral, 1.0, np.zeros(2)), source), shapes().head(neutral))
        pose = replace(pose, yaw=float(eased(pose.yaw, MAX_YAW)), pitch=float(eased(pose.pitch, MAX_PITCH)))
        face = self._head[:, :2]
        expression = uncrossed(face + eased(expression, _REACH), 0) - face
        return kept_in_frame(transform(self._into_picture, pose.project(self._head, expression)), self._target)
