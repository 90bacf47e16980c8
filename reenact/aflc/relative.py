"""The default converter: the source's departure from their own neutral face, added to the target's."""

from dataclasses import replace

import numpy as np

from reenact.aflc.converter import kept_in_frame
from reenact.aflc.neutral import smile_shown
from reenact.face.landmarks import (
    eased,
    eye_middles,
    flipped,
    inverse,
    lid_gaps,
    mouth_width,
    transform,
    uncrossed,
    upright,
)
from reenact.face.layout import BROWS, CHEEK, COUNT, EYE_CORNERS, EYES, LOWER_LIDS, MOUTH, NOSE, PUPILS, UPPER_LIDS
from reenact.face.pose import split_pose
from reenact.face.shapes import shapes
from reenact.plumbing.arrays import Array, Picture, Points

# Radians of yaw and of pitch. One picture takes the first pair without tearing; footage extends it.
_LEAST_TURN, _MOST_TURN = (0.36, 0.18), (0.6, 0.4)
_BEYOND_SHOWN = 1.3  # a limit is only eased toward, so it lies past the largest turn that is to be shown
_NEARLY_FRONTAL, _LEAST_YAW_ASIDE = 0.16, 0.15

# How far an expression may move each landmark, in face widths, sideways and up or down. On the outline and the nose
# a larger move is nearly always the tracker slipping, or a turn hiding the far cheek.
_REACH = np.empty((COUNT, 2))
_REACH[CHEEK] = np.column_stack([np.full(17, 0.03), np.interp(CHEEK, (0, 3, 8, 13, 16), (0.01, 0.03, 0.3, 0.03, 0.01))])
_REACH[BROWS] = 0.03, 0.12
_REACH[NOSE] = 0.03, 0.03
_REACH[EYES] = 0.006, 0.012
_REACH[np.r_[UPPER_LIDS, LOWER_LIDS], 1] = 0.08
_REACH[MOUTH] = 0.2, 0.4
_REACH[PUPILS] = 0.1, 0.06
_SMILE_ROOM = 0.27  # face widths by which a mouth that does not smile at rest may widen
_RAISED = np.r_[0.3, 0.2, 0.1, 0.2, 0.3, 1, 0.7, 0.5, 0.4, 0.5, 0.7, 1, 1, 0.5, 0.4, 0.5, 1]  # nostrils and upper lip
_JAW = np.sin(np.linspace(0, np.pi, 17)) ** 4  # how far each point of the outline drops with the chin
_NEAR = np.interp(np.abs(CHEEK - 8), (4, 8), (0.35, -0.2))
_WINK = 0.25  # a smaller difference between how far the two eyes are open is taken for noise


def turns_shown(track: Array, neutral: Points) -> Array:
    """(2, 2): how far a person turns in their footage. The rows are the two directions, the columns yaw and pitch."""
    head = shapes().head(neutral)
    poses = [split_pose(points, head)[0] for points in track]
    return np.quantile([(pose.yaw, pose.pitch) for pose in poses], (0.02, 0.98), axis=0) * [[-1], [1]]


def _plausible(expression: Points, turned: float) -> Points:
    """Much of an expression's lopsidedness is the error in splitting it from a turn, and more so in a larger turn."""
    lopsided = (expression - flipped(expression)) / 2
    result = expression - np.interp(turned, (0.05, 0.3), (0.3, 0.7)) * lopsided
    result[PUPILS] += (expression[PUPILS] - eye_middles(expression)) - (result[PUPILS] - eye_middles(result))
    result[UPPER_LIDS, 1] = result[LOWER_LIDS, 1] + (expression[UPPER_LIDS] - expression[LOWER_LIDS])[:, 1]
    # dlib leaves the chin behind when a mouth opens wide, which would crush the skin between them.
    result[CHEEK, 1] += max(0, 0.65 * result[57, 1] - result[8, 1] - 0.01) * _JAW
    return result


def _smile_within(expression: Points, room: float) -> Points:
    """A smile that widens the mouth by less than `room`. A target who smiles at rest has little left."""
    wider = mouth_width(expression)
    if wider <= room / 2:
        return expression
    excess, result = 1 - eased(wider, room) / wider, expression.copy()
    result[MOUTH, 0] -= excess * (expression[MOUTH, 0] - expression[MOUTH, 0].mean())
    result[np.r_[31:36, 48:55, 60:65], 1] -= excess * np.minimum(0, expression[np.r_[48, 54], 1].mean()) * _RAISED
    return result


def _with_eyes(face: Points, worn: Points, theirs: Points, expression: Points) -> Points:
    """The target's `face` with `worn` added, but its lids and pupils moved in proportion to its own eyes.

    A blink then closes large eyes and small ones alike.
    """
    result = face + worn
    openness = (lid_gaps(theirs + expression) / lid_gaps(theirs).clip(0.02)).clip(0)
    apart = np.diff(openness)[0]
    openness = openness.mean() + np.array([-0.5, 0.5]) * apart * np.interp(abs(apart), (_WINK, 2 * _WINK), (0, 1))
    # Narrow eyes widen by as much as the source's do, which is more than in proportion.
    openness += (openness - 1).clip(0) * (lid_gaps(theirs) / lid_gaps(face).clip(0.02) - 1).clip(0)
    lids = result[LOWER_LIDS] + (face[UPPER_LIDS] - face[LOWER_LIDS]) * np.column_stack(
        [np.ones(4), np.repeat(openness, 2)]
    )
    result[UPPER_LIDS] = lids
    gaze = (expression[PUPILS] - eye_middles(expression)).mean(0) * np.ptp(face[EYE_CORNERS, 0], axis=1).sum()
    result[PUPILS] = face[PUPILS] + eye_middles(worn) + gaze / np.ptp(theirs[EYE_CORNERS, 0], axis=1).sum()
    return result


def turns_allowed(track: Array, neutral: Points, *, photos: bool) -> Array:
    """What a target keeps of `turns_shown`. Video, which is softer, takes more stretching than a photo does."""
    return np.maximum(turns_shown(track, neutral), 0 if photos else (0.415, 0.17))


def _turn_limits(target: Points, turns: Array | float) -> Array:
    """(2, 2) radians that the target's head never passes, laid out as `turns_shown` is."""
    limits = np.clip(_BEYOND_SHOWN * np.broadcast_to(turns, (2, 2)), _LEAST_TURN, _MOST_TURN)
    # A target seen from the side has little left to show on its far side, and nothing to turn back with.
    aside = split_pose(target, shapes().head(shapes().mean))[0].yaw * np.array([-1, 1])
    spent = np.maximum(1.3 * aside, -0.8 * aside)  # turning further costs more than turning back
    limits[:, 0] = np.maximum(_LEAST_YAW_ASIDE, limits[:, 0] - (spent - _NEARLY_FRONTAL).clip(0))
    return limits


class Relative:
    """Splits the source's departure from their neutral face into pose and expression, and gives the target both."""

    def __init__(self, target: Points, turns: Array | float = 0.0) -> None:
        """`turns` is what `turns_allowed` gave for the target's footage. Without it, a photo's limits hold."""
        self._limits = _turn_limits(target, turns)
        self._smile_room = max(0.07, _SMILE_ROOM - 2.2 * smile_shown(target))
        self._target = target
        self._head = shapes().head(target)
        self._into_picture = inverse(upright(target, 1.0, np.zeros(2)))

    def convert(self, source: Points, neutral: Points, picture: Picture | None) -> Points:
        level = upright(neutral, 1.0, np.zeros(2))
        theirs = np.column_stack([transform(level, neutral), self._head[:, 2]])
        pose, expression = split_pose(transform(level, source), theirs)
        angles = np.array([pose.yaw, pose.pitch])
        yaw, pitch = eased(angles, np.where(angles < 0, self._limits[0], self._limits[1]))
        # Leaning toward the camera makes a head larger, and its movements with it. Neither is carried over.
        pose = replace(pose, yaw=yaw, pitch=pitch, scale=1.0, position=pose.position / pose.scale)
        expression = _plausible(expression, float(np.hypot(*angles)))
        face = self._head[:, :2]
        wider = np.clip(np.ptp(face[MOUTH, 0]) / np.ptp(theirs[MOUTH, 0]), 0.85, 1.15)  # a wide mouth has a wide smile
        expression[MOUTH, 0] += (wider - 1) * (expression[MOUTH, 0] - expression[MOUTH, 0].mean())
        expression = _smile_within(expression, self._smile_room)
        expression = uncrossed(_with_eyes(face, eased(expression, _REACH), theirs[:, :2], expression), 0) - face
        # On the far side the outline is no longer the ear but the cheek, which is much nearer the front.
        # The depths are an average of both sides, so the near ear lies a little deeper; but its jaw must not bulge.
        far = np.sign(yaw) * np.sign(face[CHEEK, 0]) > 0
        expression[CHEEK, 0] += np.where(far, 0.45, _NEAR) * np.sin(yaw) * np.maximum(0, -self._head[CHEEK, 2])
        return kept_in_frame(transform(self._into_picture, pose.project(self._head, expression)), self._target)
