"""The mesh that carries the prior's texture: the face at rest with its lips parted, inside a ring that stays put."""

import cv2
import numpy as np

from reenact.arrays import Array, Points
from reenact.face.landmarks import LOWER_LIP, UPPER_LIP, inverse, transform, uncrossed, upright
from reenact.face.warp import delaunay

_RING = np.array([(0.85 * np.cos(a), 0.12 + 0.95 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 14, endpoint=False)])
# The lips are meshed by hand: a Delaunay edge that crossed from one lip to the other would smear both.
_LIPS = [(48, 49, 60), (49, 61, 60), (49, 50, 61), (50, 51, 61), (51, 62, 61), (51, 63, 62), (51, 52, 63), (52, 53, 63)]
_LIPS += [(53, 64, 63), (53, 54, 64), (54, 55, 64), (55, 65, 64), (55, 56, 65), (56, 57, 65), (57, 66, 65)]
_LIPS += [(57, 67, 66), (57, 58, 67), (58, 59, 67), (59, 60, 67), (59, 48, 60)]
_INSIDE = [(60, 61, 67), (61, 62, 66), (61, 66, 67), (62, 63, 66), (63, 65, 66), (63, 64, 65)]
_LEAST_GAP = 0.002  # face widths between lids or lips
_PARTED = 0.07  # face widths; the texture needs room between the lips for teeth


def rest_mesh(neutral: Points) -> tuple[Points, Array]:
    """The vertices (68 landmarks, then the ring) and the triangles."""
    level = upright(neutral, 1.0, np.zeros(2))
    face = uncrossed(transform(level, neutral), 0.012)
    drop = _PARTED - (face[LOWER_LIP, 1] - face[UPPER_LIP, 1]).mean()
    for points, share in (([56, 57, 58, 65, 66, 67], 1), ([55, 59, 7, 8, 9], 0.7), ([48, 54, 60, 64, 6, 10], 0.4)):
        face[points, 1] += share * drop
    vertices = np.vstack([face, _RING])

    outer = np.r_[0:60, 68 : len(vertices)]
    triangles = outer[delaunay(vertices[outer])]
    lips = face[48:60].astype(np.float32)
    outside = [cv2.pointPolygonTest(lips, vertices[t].mean(0).tolist(), False) < 0 for t in triangles]
    return transform(inverse(level), vertices), np.vstack([_INSIDE, triangles[outside], _LIPS]).astype(np.int32)


def posed_mesh(face: Points, rest: Points) -> Points:
    """The vertices for a face whose head has been put where the resting one's is."""
    level = upright(rest[:68], 1.0, np.zeros(2))
    return np.vstack([transform(inverse(level), uncrossed(transform(level, face), _LEAST_GAP)), rest[68:]])
