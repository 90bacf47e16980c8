"""The target's face at rest, as it lies in their footage. It keeps the pose and the look that they have there."""

import math

import numpy as np

from reenact.face.landmarks import (
    as_complex,
    as_points,
    centre,
    head_turns,
    lid_gaps,
    lip_gap,
    mouth_width,
    nose_offset,
    similarity,
    transform,
    with_lips_closed,
)
from reenact.face.layout import MOUTH
from reenact.face.shapes import shapes, smile_shown
from reenact.plumbing.arrays import Array, Matrix, Points

_MOST_FRAMES = 3000  # more change nothing
_CALM_SHARE = 0.15
_PARTED, _TOUCHING = 0.025, 0.01  # face widths between the lips: more than any tracker's closed ones, and the usual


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


def target_neutral(track: Array) -> Points:
    """From (n, 70, 2) landmarks. Lips that never close are closed, and half of their smile stays."""
    shape, place = _calmest(track)
    if lip_gap(shape) > _PARTED:
        shape = with_lips_closed(shape, _TOUCHING)
        shape[MOUTH, 0] -= smile_shown(shape) / 2 * (shape[MOUTH, 0] - shape[MOUTH, 0].mean()) / np.ptp(shape[MOUTH, 0])
    return transform(place, shape)
