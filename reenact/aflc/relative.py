"""The default converter: the source's departure from their own neutral face, added to the target's."""

from dataclasses import replace

import numpy as np

from reenact.aflc.converter import kept_in_frame
from reenact.arrays import Array, Picture, Points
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

# Radians of yaw or pitch. A flat picture takes the first without tearing; footage of turns extends it to the second.
_LEAST_TURN, _MOST_TURN = 0.24, 0.45

# How far an expression may move each landmark, in face widths, sideways and up or down. On the outline and the nose
# a larger move is nearly always the tracker slipping, or a turn hiding the far cheek.
_REACH = np.empty((68, 2))
_REACH[CHEEK] = np.column_stack([np.full(17, 0.03), np.interp(CHEEK, (0, 3, 8, 13, 16), (0.01, 0.03, 0.3, 0.03, 0.01))])
_REACH[BROWS] = 0.03, 0.12
_REACH[NOSE] = 0.06, 0.06
_REACH[EYES] = 0.006, 0.012
_REACH[np.r_[UPPER_LIDS, LOWER_LIDS], 1] = 0.08
_REACH[MOUTH] = 0.2, 0.4


def turns_shown(track: Array, neutral: Points) -> Array:
    """(2, 2): how far a person turns in their footage. The rows are the two directions, the columns yaw and pitch."""
    head = shapes().head(neutral)
    poses = [split_pose(points, head)[0] for points in track]
    return np.quantile([(pose.yaw, pose.pitch) for pose in poses], (0.02, 0.98), axis=0) * [[-1], [1]]


class Relative:
    def __init__(self, target: Points, turns: Array | float = 0.0) -> None:
        """`turns` is what `turns_shown` gave for the target's footage."""
        self._limits = np.clip(np.broadcast_to(turns, (2, 2)), _LEAST_TURN, _MOST_TURN)
        self._target = target
        self._head = shapes().head(target)
        self._into_picture = inverse(upright(target, 1.0, np.zeros(2)))

    def convert(self, source: Points, neutral: Points, picture: Picture | None) -> Points:
        pose, expression = split_pose(transform(upright(neutral, 1.0, np.zeros(2)), source), shapes().head(neutral))
        angles = np.array([pose.yaw, pose.pitch])
        yaw, pitch = eased(angles, np.where(angles < 0, *self._limits))
        pose = replace(pose, yaw=yaw, pitch=pitch)
        face = self._head[:, :2]
        expression = uncrossed(face + eased(expression, _REACH), 0) - face
        # The side of the head that a turn brings into view is not in the picture, so that temple widens only by half.
        near = np.maximum(0, -np.sign(yaw) * np.sign(face[CHEEK, 0])) * np.abs(np.linspace(-1, 1, 17))
        expression[CHEEK, 0] += 0.5 * near * np.sin(yaw) * np.maximum(0, -self._head[CHEEK, 2])
        return kept_in_frame(transform(self._into_picture, pose.project(self._head, expression)), self._target)
