"""The mesh that carries the prior's texture: the face at rest with its lips parted, inside a ring that stays put."""

from itertools import pairwise

import cv2
import numpy as np

from reenact.arrays import Array, Picture, Points
from reenact.face.landmarks import LOWER_LIP, UPPER_LIP, inverse, lip_gap, transform, uncrossed, upright, width
from reenact.face.warp import delaunay

_RING = np.array([(0.85 * np.cos(a), 0.12 + 0.95 * np.sin(a)) for a in np.linspace(0, 2 * np.pi, 14, endpoint=False)])
# The lips are meshed by hand: a Delaunay edge that crossed from one lip to the other would smear both.
_LIPS = [(48, 49, 60), (49, 61, 60), (49, 50, 61), (50, 51, 61), (51, 62, 61), (51, 63, 62), (51, 52, 63), (52, 53, 63)]
_LIPS += [(53, 64, 63), (53, 54, 64), (54, 55, 64), (55, 65, 64), (55, 56, 65), (56, 57, 65), (57, 66, 65)]
_LIPS += [(57, 67, 66), (57, 58, 67), (58, 59, 67), (59, 60, 67), (59, 48, 60)]
# Between the lips lie two more rows of three vertices, the edges of the upper and the lower teeth.
_ROWS = [UPPER_LIP, 68 + len(_RING) + np.arange(3), 68 + len(_RING) + np.arange(3, 6), LOWER_LIP]
_INSIDE = [
    triangle
    for a, b in pairwise(_ROWS)
    for triangle in (
        (60, a[0], b[0]),
        *zip(a, a[1:], b, strict=False),
        *zip(a[1:], b, b[1:], strict=False),
        (64, a[2], b[2]),
    )
]
_BITE = 0.55  # where the teeth meet, from the upper lip (0) to the lower (1)
_THROAT = np.array([0.22, 0.12, 0.13])  # its colour, as a share of the lips'
_LEAST_GAP = 0.002  # face widths between lids or lips
_TEMPLE = 0.55  # the least share of its width that a temple keeps
_PARTED = 0.07  # face widths; the texture needs room between the lips for teeth


def rest_mesh(neutral: Points) -> tuple[Points, Array]:
    """The vertices (68 landmarks, the ring, the edges of the teeth) and the triangles."""
    level = upright(neutral, 1.0, np.zeros(2))
    face = uncrossed(transform(level, neutral), 0.012)
    drop = _PARTED - lip_gap(face)
    for points, share in (([56, 57, 58, 65, 66, 67], 1), ([55, 59, 7, 8, 9], 0.7), ([48, 54, 60, 64, 6, 10], 0.4)):
        face[points, 1] += share * drop
    vertices = np.vstack([face, _RING, _teeth(face, np.inf)])

    outer = np.r_[0:60, 68 : 68 + len(_RING)]
    triangles = outer[delaunay(vertices[outer])]
    lips = face[48:60].astype(np.float32)
    outside = [cv2.pointPolygonTest(lips, vertices[t].mean(0).tolist(), False) < 0 for t in triangles]
    return transform(inverse(level), vertices), np.vstack([_INSIDE, triangles[outside], _LIPS]).astype(np.int32)


def posed_mesh(face: Points, rest: Points, widest: float) -> Points:
    """The vertices for a face whose head has been put where the resting one's is."""
    level = upright(rest[:68], 1.0, np.zeros(2))
    face, resting = uncrossed(transform(level, face), _LEAST_GAP), transform(level, rest)
    # In a strong turn the far brow and eye would pass the outline and fold the temple, so they push it ahead of them.
    for outline, inner, side in ((np.arange(5), [17, 36], -1), (16 - np.arange(5), [26, 45], 1)):
        margin, usual = (side * (points[outline[0], 0] - points[inner, 0].mean()) for points in (face, resting))
        face[outline, 0] += side * max(0, _TEMPLE * usual - margin) * np.array([1, 0.9, 0.7, 0.45, 0.2])
    face = transform(inverse(level), face)
    return np.vstack([face, rest[68:-6], _teeth(face, widest)])


def opening(face: Points) -> float:
    """How far the mouth is open, in face widths."""
    return float(np.linalg.norm(face[LOWER_LIP] - face[UPPER_LIP], axis=1).mean()) / width(face)


def _teeth(face: Points, widest: float) -> Points:
    """The edges of the teeth. They touch until the mouth opens past `widest`; then each row stays with its lip."""
    across = (face[LOWER_LIP] - face[UPPER_LIP]) * min(1, widest / (opening(face) + 1e-9))
    return np.vstack([face[UPPER_LIP] + _BITE * across, face[LOWER_LIP] - (1 - _BITE) * across])


def darken_throat(picture: Picture, face: Points, widest: float) -> None:
    """Paint the gap between the teeth, of which the footage shows nothing, in place."""
    if opening(face) <= widest:
        return
    teeth, blur = _teeth(face, widest), 0.008 * width(face)
    left, right = (
        face[corner] + 0.3 * (teeth[row].mean(0) - face[corner]) for corner, row in ((60, [0, 3]), (64, [2, 5]))
    )
    outline = np.vstack([left, teeth[:3], right, teeth[:2:-1]])
    low, high = (np.maximum(0, edge).astype(int) for edge in (face[48:].min(0) - 2 * blur, face[48:].max(0) + 2 * blur))
    mouth = picture[low[1] : high[1], low[0] : high[0]]
    if mouth.size:
        fine = np.zeros((4 * mouth.shape[0], 4 * mouth.shape[1]), np.float32)
        cv2.fillPoly(fine, [np.round(4 * (outline - low) + 1.5).astype(np.int32)], (1,))
        cover = cv2.GaussianBlur(cv2.resize(fine, mouth.shape[1::-1], interpolation=cv2.INTER_AREA), (0, 0), blur)
        cover = cover * min(1, (opening(face) - widest) / 0.02)  # so that it fades in
        mouth[:] = mouth + cover[..., None] * (_THROAT * mouth.mean((0, 1)) - mouth)
