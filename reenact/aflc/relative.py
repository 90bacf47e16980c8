"""The default converter: the source's departure from their own rest."""

import cmath
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reenact.aflc.held import BROW_DOWN, SMILE, resting_faces
from reenact.aflc.motion import Motion
from reenact.aflc.rests import Seen
from reenact.face import units
from reenact.face.landmarks import eye_middles, flipped, ramp
from reenact.face.layout import LOWER_LIDS, PUPILS, UPPER_LIDS
from reenact.face.pose import Pose
from reenact.face.proportion import average_face, in_proportion
from reenact.plumbing.arrays import Array, Points

# Much of an expression's lopsidedness is the error in telling it from a turn: these shares of it, at these radians.
_LOPSIDED_AT, _LOPSIDED = (0.05, 0.3), (0.2, 0.7)
_SNARL = 0.8  # the share of a seeming smile that, under a full frown, is only bared teeth
_OUT_OF_SIGHT = np.radians([45, 65])  # of yaw, over which an expression becomes a guess, and only what was held stays


class Relative:
    needs_picture, undetected = False, 0

    def __init__(self, portrait: Callable[[], Seen | None] = lambda: None) -> None:
        """`portrait` gives what the source's tracker sees in the target's own picture, if that is needed."""
        self._portrait = portrait

    def convert(self, seen: Seen) -> Motion:
        own = self._portrait() if seen.usual is None or seen.rest.held.any() else None
        # A photo has no usual pose, so the target is to face as it does.
        usual = seen.usual or _facing(own.reading.pose if own else None, seen.reading.pose)
        motion = Motion.of(_departure(seen.reading.pose, usual), *_expression(seen))
        if own:
            motion = replace(motion, residual=motion.residual - _shown_already(seen, own))
        return motion


def _facing(own: Pose | None, photo: Pose) -> Pose:
    return (
        replace(photo, yaw=own.yaw, pitch=own.pitch, roll=own.roll) if own else replace(photo, yaw=0, pitch=0, roll=0)
    )


def _departure(pose: Pose, usual: Pose) -> Pose:
    """Leaning toward the camera makes a head larger, and its movements with it. Neither is carried over."""
    shift = complex(*pose.position - usual.position) / cmath.rect(pose.scale, usual.roll)
    tilt = math.remainder(pose.roll - usual.roll, math.tau)
    return Pose(pose.yaw - usual.yaw, pose.pitch - usual.pitch, tilt, 1.0, np.array([shift.real, shift.imag]))


def _expression(seen: Seen) -> tuple[Points, Array]:
    """As the average face would make it; and a guess at its weights."""
    model, rest, pose = resting_faces(seen.reading.tracker), seen.rest, seen.reading.pose
    (shape,), unseen = model.shapes([seen.reading]), ramp(np.abs(pose.yaw), *_OUT_OF_SIGHT)
    moved = (1 - unseen) * (shape - rest.shape) + unseen * units.moved_by(rest.held)
    guess = rest.held + (1 - unseen) * (model.guesses(shape, seen.reading.hints) - rest.guesses)
    guess[SMILE] *= 1 - _SNARL * rest.held[BROW_DOWN].mean()
    doubted = np.interp(math.hypot(pose.yaw, pose.pitch), _LOPSIDED_AT, _LOPSIDED)
    result = moved - doubted * (moved - flipped(moved)) / 2
    result[PUPILS] += _gaze(moved) - _gaze(result)  # a glance and a wink are lopsided by nature
    result[UPPER_LIDS, 1] = result[LOWER_LIDS, 1] + (moved[UPPER_LIDS] - moved[LOWER_LIDS])[:, 1]
    return in_proportion(result, rest.shape, average_face()), guess.clip(0, 1)


def _gaze(expression: Points) -> Array:
    return expression[PUPILS] - eye_middles(expression)


def _shown_already(seen: Seen, own: Seen) -> Points:
    """What the source holds and the target's picture has too. Added again, a smile or a glance would be doubled."""
    shown = units.moved_by(np.minimum(seen.rest.held, own.rest.held))
    if seen.usual is None:
        shown[PUPILS] += _gaze(_expression(own)[0])
    return shown
