"""The target's face at rest, as it lies in their footage. It keeps the pose and the look that they have there."""

import math

import numpy as np

from reenact.aflc.held import SMILE
from reenact.face import units
from reenact.face.landmarks import (
    as_complex,
    as_points,
    centre,
    head_turns,
    lid_gaps,
    lip_gap,
    mouth_width,
    nose_offset,
    ramp,
    similarity,
    transform,
    with_lips_closed,
)
from reenact.face.layout import LOWER_LIP, MOUTH, MOUTH_CORNERS, UPPER_LIP
from reenact.face.shapes import shapes, smile_shown
from reenact.face.solid import Solid
from reenact.plumbing.arrays import Array, Matrix, Points
from reenact.settings import DEFAULT_TRACKER, TrackerName

_MOST_FRAMES = 3000  # more change nothing
_CALM_SHARE = 0.15
_PARTED, _TOUCHING = 0.025, 0.004  # face widths between the lips: more than any tracker's closed ones, and the usual
# Of the London Set, in face widths: `smile_shown` at rest and for a smile's weight of 1; the corners over the lips.
_RESTING_WIDTH, _WIDTH_PER_SMILE, _RESTING_LIFT = {"mesh": 0.017, "dlib": 0.002}, 0.065, -0.014
_MOST_SMILE, _SURELY_SMILING = 1.4, (0.0, 0.15)  # weights
_MIDDLE_RISES = 0.25  # of the way that the corners are lowered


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


def target_neutral(track: Array, tracker: TrackerName = DEFAULT_TRACKER) -> Points:
    """From (n, 70, 2) landmarks. Lips that never close are closed, and a smile that never goes is taken away."""
    shape, place = _calmest(track)
    smile = float(np.clip((smile_shown(shape) - _RESTING_WIDTH[tracker]) / _WIDTH_PER_SMILE, 0, _MOST_SMILE))
    if lip_gap(shape) > _PARTED or smile > 0:
        shape = with_lips_closed(shape, _TOUCHING)
    shape = shape - smile * units.movements()[SMILE].sum(0)
    return transform(place, _levelled(with_lips_closed(shape, _TOUCHING) if smile else shape, smile))


def _levelled(shape: Points, smile: float) -> Points:
    """With the corners of the mouth as high as a resting face's. People's smiles lift them unequally."""
    solid, result = Solid(shape), shape.copy()
    front = solid.points @ solid.facing.rotation
    lifts = (front[UPPER_LIP, 1] + front[LOWER_LIP, 1]).mean() / 2 - front[MOUTH_CORNERS, 1]
    excess = (lifts - _RESTING_LIFT) * ramp(np.array(smile), *_SURELY_SMILING)
    across = np.interp(shape[MOUTH, 0], shape[MOUTH_CORNERS, 0], (-1, 1))
    result[MOUTH, 1] += (np.square(across) - _MIDDLE_RISES) * np.where(across < 0, *excess)
    return result
