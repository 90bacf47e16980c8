"""A person's face at rest, estimated from a photo, a clip or a live stream."""

import math
from collections import deque

import numpy as np

from reenact.arrays import Array, Points
from reenact.face.landmarks import aligned, centre, lip_gap, normalised, roll, similarity, transform, width
from reenact.face.shapes import shapes

_MOST_FRAMES = 3000  # more change nothing
_CALM_SHARE = 0.15
_PARTED = (0.025, 0.05)  # face widths of lip gap: surely closed, and surely not at rest


def _without_motion(shape: Points) -> Points:
    """A normalised face less the part of it that faces in general owe to expression and pose."""
    model = shapes()
    shape = aligned(shape, model.mean)
    return shape - (model.motion @ (shape - model.mean).ravel()).reshape(68, 2)


def photo_neutral(points: Points) -> Points:
    """The likeliest neutral face behind a single picture: upright, where the face is."""
    return transform(
        similarity(width(points), 0, np.zeros(2), centre(points)), normalised(_without_motion(normalised(points)))
    )


def clip_neutral(track: Array) -> Points:
    """The neutral face of (n, 68, 2) landmarks: the median of the calmest frames, at the head's usual place."""
    track = track[:: math.ceil(len(track) / _MOST_FRAMES)]
    faces = np.array([aligned(points, shapes().mean) for points in track])
    mouth = faces[:, 54, 0] - faces[:, 48, 0]
    nose = faces[:, 30] - faces[:, [0, 16]].mean(1)
    unrest = (
        np.maximum(0, lip_gap(faces))
        + 0.7 * np.abs(mouth - np.quantile(mouth, 0.3))  # narrower than usual, as most faces smile more than they pout
        + 0.5 * np.linalg.norm(nose - np.median(nose, 0), axis=1)
    )
    shape = np.median(faces[unrest <= np.quantile(unrest, _CALM_SHARE)], 0)
    # Someone who never closes their lips has shown no neutral face, so it is inferred as for a photo.
    shape += np.interp(lip_gap(shape), _PARTED, (0, 1)) * (_without_motion(shape) - shape)
    size, tilt = np.median([(width(points), roll(points)) for points in track], 0)
    return transform(similarity(size, tilt, np.zeros(2), np.median(centre(track), 0)), normalised(shape))


class RunningNeutral:
    """The neutral face of a live source. It starts as a photo's and drifts to that of the last minute."""

    _SAMPLE_EVERY, _RENEW_EVERY, _SETTLE = 0.25, 1.0, 1.5  # seconds

    def __init__(self, points: Points, time: float) -> None:
        self._neutral = self._goal = photo_neutral(points)
        self._seen = deque([points], maxlen=240)
        self._time = self._sampled = self._renewed = time
        self._held = False

    def hold(self, points: Points) -> None:
        """Take this face as the neutral one, and stop estimating."""
        self._neutral, self._held = points, True

    def update(self, points: Points, time: float) -> Points:
        if self._held:
            return self._neutral
        if abs(time - self._sampled) >= self._SAMPLE_EVERY:
            self._seen.append(points)
            self._sampled = time
        if abs(time - self._renewed) >= self._RENEW_EVERY:
            self._goal, self._renewed = clip_neutral(np.array(self._seen)), time
        self._neutral = self._goal + math.exp(-abs(time - self._time) / self._SETTLE) * (self._neutral - self._goal)
        self._time = time
        return self._neutral
