"""Taking the shake out of landmarks without adding lag.

The predictor is right on average but jumps about; optical flow is smooth but drifts. So the flow carries the last
landmarks into the new frame, and they are then pulled toward the predictor's: slowly where the flow is reliable, and
at once where the two plainly disagree.
"""

import cv2
import numpy as np

from reenact.face.landmarks import width
from reenact.face.layout import BROWS, CHEEK, EYE_CORNERS, LOWER_LIDS, MOUTH, NOSE, UPPER_LIDS
from reenact.plumbing.arrays import Array, Points

# Each part: its points, the seconds over which it is pulled to the predictor, and the disagreement, in face widths,
# from which the predictor is believed outright. Lips and lids cover and uncover things, which misleads the flow.
_PARTS = (
    (CHEEK, 0.40, 0.050),
    (BROWS, 0.20, 0.030),
    (np.r_[NOSE, EYE_CORNERS.ravel()], 0.40, 0.030),
    (np.r_[UPPER_LIDS, LOWER_LIDS], 0.10, 0.012),
    (MOUTH, 0.10, 0.016),
)
_FLOW_NOISE = 0.004  # face widths
_EYE_SECONDS, _EYE_JUMP = 0.2, 0.008


def carried(before: Array, points: Points, after: Array, guess: Points) -> Points:
    """Where `points` of the patch `before` have moved to in the patch `after`. Points that are lost become NaN.

    The patches are at half the points' scale.
    """
    moved, found, _ = cv2.calcOpticalFlowPyrLK(
        before,
        after,
        (points / 2).astype(np.float32),
        (guess / 2).astype(np.float32),
        winSize=(11, 11),
        maxLevel=1,
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return np.where(found, 2.0 * moved, np.nan)


def steadied(last: Points, expected: Points, measured: Points, seconds: float) -> Points:
    """Blend the landmarks that the flow expects with those measured `seconds` after the `last` ones."""
    moves, unit = np.nan_to_num(expected - last), width(measured)
    # On smooth skin the flow is mostly noise, so a point's small departure from the head's own movement is dropped.
    own = moves - np.median(moves, 0)
    moves -= own * np.exp(-np.square(own).sum(1, keepdims=True) / (_FLOW_NOISE * unit) ** 2)
    error = np.where(np.isnan(expected), 0, measured - last - moves)
    disagreement = np.square(error).sum(1) / unit**2
    kept = np.empty((len(measured), 1))
    for points, time_constant, limit in _PARTS:
        surprise = (disagreement[points].mean() + disagreement[points]) / 2 / limit**2
        kept[points, 0] = np.exp(-seconds / time_constant - surprise**2)
    return measured - kept * error


def steadied_eyes(before: Array, measured: Array, seconds: float) -> Array:
    """The same for what `read_eyes` gives. Eyes rest and then jump, so they are expected to stay as they were."""
    error = measured - before
    surprise = np.square(error.mean(0) / _EYE_JUMP) + np.square(error / (2 * _EYE_JUMP))
    return measured - np.exp(-seconds / _EYE_SECONDS - surprise) * error
