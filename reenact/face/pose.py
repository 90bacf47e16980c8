"""Telling a head's pose from its expression, with a rough depth for each landmark."""

import math
from dataclasses import dataclass

import numpy as np

from reenact.face.layout import RIGID
from reenact.plumbing.arrays import Array, Points


@dataclass(frozen=True)
class Pose:
    """A head seen from afar: turned by `yaw`, then `pitch`, then `roll` (radians), scaled, and moved to `position`."""

    yaw: float
    pitch: float
    roll: float
    scale: float
    position: Array

    @property
    def camera(self) -> Array:
        """(2, 3): from the head's x, y and depth to the picture."""
        (cy, cp, cr), (sy, sp, sr) = (f([self.yaw, self.pitch, self.roll]) for f in (np.cos, np.sin))
        return self.scale * np.array([[cr, -sr], [sr, cr]]) @ np.array([[cy, 0, sy], [-sp * sy, cp, sp * cy]])

    def project(self, head: Array, expression: Points) -> Points:
        """The landmarks of a (70, 3) head that wears an expression."""
        camera = self.camera
        return head @ camera.T + expression @ camera[:, :2].T + self.position


def split_pose(points: Points, head: Array) -> tuple[Pose, Points]:
    """The pose of a (70, 3) head that explains the rigid landmarks, and the expression that explains the remainder."""
    middle = head[RIGID].mean(0)
    rigid = head[RIGID] - middle
    u, scales, vt = np.linalg.svd(np.linalg.solve(rigid.T @ rigid, rigid.T @ points[RIGID]).T, full_matrices=False)
    x, y = (u @ vt).tolist()  # the rotation nearest to the best affine camera
    z = [x[i] * y[j] - x[j] * y[i] for i, j in ((1, 2), (2, 0), (0, 1))]
    yaw, pitch, roll = math.atan2(-z[0], z[2]), math.atan2(-z[1], math.hypot(z[0], z[2])), math.atan2(-x[1], y[1])
    camera = scales.mean() * np.array([x, y])
    pose = Pose(yaw, pitch, roll, scales.mean(), points[RIGID].mean(0) - camera @ middle)
    # The small ridge keeps a face seen almost edge-on from getting a huge expression.
    plane = camera[:, :2]
    back = np.linalg.solve(plane.T @ plane + 1e-4 * pose.scale**2 * np.eye(2), plane.T)
    return pose, (points - head @ camera.T - pose.position) @ back.T
