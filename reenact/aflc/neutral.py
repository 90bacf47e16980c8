"""A person's face at rest, estimated from a photo, a clip or a live stream."""

import math
from collections import deque

import numpy as np

from reenact.face.landmarks import (
    aligned,
    as_complex,
    as_points,
    centre,
    head_turns,
    lid_gaps,
    lip_gap,
    mouth_width,
    normalised,
    nose_offset,
    similarity,
    transform,
    width,
)
from reenact.face.layout import LOWER_LIP, MOUTH, UPPER_LIP
from reenact.face.shapes import shapes
from reenact.plumbing.arrays import Array, Matrix, Points

_MOST_FRAMES = 3000  # more change nothing
_CALM_SHARE = 0.15
_PARTED = (0.025, 0.05)  # face widths of lip gap: surely closed, and surely not at rest
_TOUCHING = 0.01
# As lips close, these points move down by a share of the gap.
_CLOSING = (
    ([50, 51, 52], 0.3),
    ([49, 53, 48, 54, 60, 64], 0.2),
    ([56, 57, 58], -0.6),
    ([55, 59], -0.35),
    ([7, 8, 9], -0.35),
    ([6, 10], -0.2),
)


def _without_motion(shape: Points) -> Points:
    """A normalised face less the part of it that faces in general owe to expression and pose."""
    model = shapes()
    shape = aligned(shape, model.mean)
    return shape - (model.motion @ (shape - model.mean).ravel()).reshape(-1, 2)


def smile_shown(face: Points) -> float:
    """How much of the width of one face's mouth is likely to be a smile, in face widths."""
    level = aligned(face, shapes().mean)
    return max(0.0, float(mouth_width(level - _without_motion(level))))


def photo_neutral(points: Points) -> Points:
    """The likeliest neutral face behind a single picture: upright, where the face is."""
    return transform(
        similarity(width(points), 0, np.zeros(2), centre(points)), normalised(_without_motion(normalised(points)))
    )


def _calmest(track: Array) -> tuple[Points, Matrix]:
    """The median of the calmest faces, aligned to the average face; and the map that puts it at its usual place."""
    track, mean = track[:: math.ceil(len(track) / _MOST_FRAMES)], shapes().mean
    turns = head_turns(mean, track)
    faces = as_points(as_complex(track - centre(track)[:, None]) / turns[:, None])
    mouth, nose, lids = mouth_width(faces), nose_offset(faces), lid_gaps(faces).min(1)
    unrest = (
        np.maximum(0, lip_gap(faces))
        + 0.7 * np.abs(mouth - np.quantile(mouth, 0.3))  # narrower than usual, as most faces smile more than they pout
        + 3 * np.maximum(0, 0.75 * np.quantile(lids, 0.75) - lids)  # a blink
        + 0.5 * np.linalg.norm(nose - np.median(nose, 0), axis=1)
    )
    usual = np.median(np.abs(turns)), np.angle(turns[0]) + np.median(np.angle(turns / turns[0]))
    place = similarity(*usual, np.zeros(2), np.median(centre(track), 0))
    return np.median(faces[unrest <= np.quantile(unrest, _CALM_SHARE)], 0), place


def clip_neutral(track: Array) -> Points:
    """The neutral face of a source's (n, 70, 2) landmarks, at the head's usual place."""
    shape, place = _calmest(track)
    # Someone who never closes their lips has shown no neutral face, so it is inferred as for a photo.
    return transform(place, shape + np.interp(lip_gap(shape), _PARTED, (0, 1)) * (_without_motion(shape) - shape))


def target_neutral(track: Array) -> Points:
    """The same for a target. It keeps the pose and the look of its footage, and only has its lips closed if need be."""
    shape, place = _calmest(track)
    if (gap := lip_gap(shape)) > _PARTED[0]:
        inner = shape[LOWER_LIP] - shape[UPPER_LIP] - (0, _TOUCHING)
        shape[UPPER_LIP] += 0.35 * inner
        shape[LOWER_LIP] -= 0.65 * inner
        for points, share in _CLOSING:
            shape[points, 1] += share * (gap - _TOUCHING)
        wide = smile_shown(shape)  # half of a smile stays, lips closed
        shape[MOUTH, 0] -= 0.5 * wide * (shape[MOUTH, 0] - shape[MOUTH, 0].mean()) / np.ptp(shape[MOUTH, 0])
    return transform(place, shape)


class ClipNeutral:
    """The neutral face of a video that is drawn while it is still being read: that of all the frames seen so far."""

    _GROWTH, _SETTLE = 1.15, 3.0  # the share of new frames at which it is renewed; seconds over which it moves there

    def __init__(self) -> None:
        self._sample: list[Points] = []
        self.seen = self._renewed = 0
        self._stride, self._time = 1, -math.inf
        self._neutral = self._goal = np.zeros_like(shapes().mean)

    def see(self, points: Points) -> None:
        if self.seen % self._stride == 0:
            self._sample.append(points)
        if len(self._sample) == _MOST_FRAMES:
            self._sample, self._stride = self._sample[::2], 2 * self._stride
        self.seen += 1

    def at(self, time: float) -> Points:
        if self.seen > self._GROWTH * self._renewed:
            self._goal, self._renewed = clip_neutral(np.array(self._sample)), self.seen
        self._neutral = self._goal + math.exp((self._time - time) / self._SETTLE) * (self._neutral - self._goal)
        self._time = time
        return self._neutral


class RunningNeutral:
    """The neutral face of a live source. It starts as a photo's and drifts to that of the last minute."""

    _SAMPLE_EVERY, _RENEW_EVERY, _SETTLE = 0.25, 1.0, 1.5  # seconds

    def __init__(self, points: Points, time: float) -> None:
        self._neutral = self._goal = photo_neutral(points)
        self._seen = deque([points], maxlen=240)
        self._time = self._sampled = self._renewed = time
        self.held = False

    def hold(self, points: Points) -> None:
        """Take this face as the neutral one, and stop estimating."""
        self._neutral, self.held = points, True

    def update(self, points: Points, time: float) -> Points:
        if self.held:
            return self._neutral
        if abs(time - self._sampled) >= self._SAMPLE_EVERY:
            self._seen.append(points)
            self._sampled = time
        if abs(time - self._renewed) >= self._RENEW_EVERY:
            self._goal, self._renewed = clip_neutral(np.array(self._seen)), time
        self._neutral = self._goal + math.exp(-abs(time - self._time) / self._SETTLE) * (self._neutral - self._goal)
        self._time = time
        return self._neutral
