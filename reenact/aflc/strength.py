"""Turning a face's expression and pose up or down."""

import numpy as np

from reenact.face.landmarks import inverse, transform, upright
from reenact.face.pose import Pose, split_pose
from reenact.face.shapes import shapes
from reenact.plumbing.arrays import Points


def strengthened(points: Points, neutral: Points, expression: float, pose: float) -> Points:
    """The face with its departures from `neutral` multiplied: 1 leaves one as it is, and 0 removes it."""
    if expression == pose == 1:
        return points
    level, head = upright(neutral, 1.0, np.zeros(2)), shapes().head(neutral)
    seen, worn = split_pose(transform(level, points), head)
    held = Pose(pose * seen.yaw, pose * seen.pitch, pose * seen.roll, seen.scale**pose, pose * seen.position)
    return transform(inverse(level), held.project(head, expression * worn))
