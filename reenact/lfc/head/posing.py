"""The target's landmarks for a `Motion`, within what a flat picture of them can show."""

from dataclasses import replace

import numpy as np

from reenact.aflc.motion import Motion
from reenact.face.in_frame import kept_in_frame
from reenact.face.landmarks import eased, eye_middles, gaze, inverse, mouth_width, transform, uncrossed, upright
from reenact.face.layout import (
    BROWS,
    CHEEK,
    CHIN_TIP,
    COUNT,
    EACH_BROW,
    EYES,
    LOWER_LIDS,
    LOWER_LIP_BOTTOM,
    MOUTH,
    MOUTH_CORNERS,
    NOSE_BASE,
    PUPILS,
    UPPER_LIDS,
    WHOLE_UPPER_LIP,
)
from reenact.face.pose import split_pose
from reenact.face.proportion import average_face, in_proportion
from reenact.face.shapes import shapes, smile_shown
from reenact.plumbing.arrays import Array, Points

# Radians of yaw and of pitch. One picture takes the first pair without tearing; footage extends it.
_LEAST_TURN, _MOST_TURN = (0.36, 0.18), (0.6, 0.4)
_LEAST_SHOWN_BY_VIDEO = (0.415, 0.17)  # it is softer than a photo, and takes more stretching
_BEYOND_SHOWN = 1.3  # a limit is only eased toward, so it lies past the largest turn that is to be shown
_NEARLY_FRONTAL, _LEAST_YAW_ASIDE = 0.16, 0.15

_FROM_CHIN = np.abs(CHEEK - CHIN_TIP) / CHIN_TIP  # along the outline: 0 at the chin, and 1 at the ears
# How far an expression may move each landmark, in face widths, sideways and up or down. On the outline and the nose
# a larger move is nearly always the tracker slipping, or a turn hiding the far cheek.
_REACH = np.full((COUNT, 2), 0.03)
_REACH[CHEEK, 1] = np.interp(_FROM_CHIN, (0, 0.625, 1), (0.3, 0.03, 0.01))
_REACH[BROWS] = 0.03, 0.12
_REACH[EYES] = 0.006, 0.012
_REACH[np.r_[UPPER_LIDS, LOWER_LIDS], 1] = 0.08
_REACH[MOUTH] = 0.2, 0.4
_REACH[PUPILS] = 0.1, 0.06
_SMILE_ROOM, _LEAST_SMILE_ROOM = 0.27, 0.07  # face widths by which a mouth may widen: from rest, and from a smile
_BROW_ROOM, _LEAST_BROW_ROOM = 0.55, 0.01  # of the way from a brow to its lid, or it would fold over; face widths
_ROOM_PER_SMILE = 2.2
# The share of the corners' rise in a smile that the nostrils and the upper lip make.
_RAISED = np.zeros(COUNT)
_RAISED[NOSE_BASE] = 0.3, 0.2, 0.1, 0.2, 0.3
_RAISED[WHOLE_UPPER_LIP] = 1, 0.7, 0.5, 0.4, 0.5, 0.7, 1, 1, 0.5, 0.4, 0.5, 1
_JAW = np.cos(np.pi / 2 * _FROM_CHIN) ** 4  # how far each point of the outline drops with the chin
_CHIN_FOLLOWS, _CHIN_SLACK = 0.65, 0.01  # the least share of the lower lip's drop, beyond so many face widths
# The share of the outline's depth that a turn does not move. On the far side the outline is no longer the ear but the
# cheek, which is much nearer the front. The depths are an average of both sides, so the near ear lies a little deeper;
# but its jaw must not bulge.
_FAR, _NEAR = 0.45, np.interp(_FROM_CHIN, (0.5, 1), (0.35, -0.2))


def turns_shown(track: Array, neutral: Points) -> Array:
    """(2, 2): how far a person turns in their footage. The rows are the two directions, the columns yaw and pitch."""
    head = shapes().head(neutral)
    poses = [split_pose(points, head)[0] for points in track]
    return np.quantile([(pose.yaw, pose.pitch) for pose in poses], (0.02, 0.98), axis=0) * [[-1], [1]]


def turns_allowed(track: Array, neutral: Points, *, photos: bool) -> Array:
    """What a target keeps of `turns_shown`."""
    return np.maximum(turns_shown(track, neutral), 0 if photos else _LEAST_SHOWN_BY_VIDEO)


def _turn_limits(target: Points, turns: Array | float) -> Array:
    """(2, 2) radians that the target's head never passes, laid out as `turns_shown` is."""
    limits = np.clip(_BEYOND_SHOWN * np.broadcast_to(turns, (2, 2)), _LEAST_TURN, _MOST_TURN)
    # A target seen from the side has little left to show on its far side, and nothing to turn back with.
    aside = split_pose(target, shapes().head(shapes().mean))[0].yaw * np.array([-1, 1])
    spent = np.maximum(1.3 * aside, -0.8 * aside)  # turning further costs more than turning back
    limits[:, 0] = np.maximum(_LEAST_YAW_ASIDE, limits[:, 0] - (spent - _NEARLY_FRONTAL).clip(0))
    return limits


def _smile_within(expression: Points, room: float) -> Points:
    """A smile that widens the mouth by less than `room`. A target who smiles at rest has little left."""
    wider = mouth_width(expression)
    if wider <= room / 2:
        return expression
    excess, result = 1 - eased(wider, room) / wider, expression.copy()
    result[MOUTH, 0] -= excess * (expression[MOUTH, 0] - expression[MOUTH, 0].mean())
    result[:, 1] -= excess * np.minimum(0, expression[MOUTH_CORNERS, 1].mean()) * _RAISED
    return result


class Posing:
    def __init__(self, target: Points, turns: Array | float = 0.0) -> None:
        """`turns` is what `turns_allowed` gave for the target's footage. Without it, a photo's limits hold."""
        self._limits = _turn_limits(target, turns)
        self._smile_room = max(_LEAST_SMILE_ROOM, _SMILE_ROOM - _ROOM_PER_SMILE * smile_shown(target))
        self._target, self._head = target, shapes().head(target)
        self._into_picture = inverse(upright(target, 1.0, np.zeros(2)))

    def landmarks(self, motion: Motion) -> Points:
        if motion.exact:
            return motion.projected(self._target)
        angles = np.array([motion.pose.yaw, motion.pose.pitch])
        yaw, pitch = eased(angles, np.where(angles < 0, self._limits[0], self._limits[1]))
        expression = self._worn(motion.expression)
        far = np.sign(yaw) * np.sign(self._head[CHEEK, 0]) > 0
        expression[CHEEK, 0] += np.where(far, _FAR, _NEAR) * np.sin(yaw) * np.maximum(0, -self._head[CHEEK, 2])
        level = replace(motion.pose, yaw=yaw, pitch=pitch).project(self._head, expression)
        return kept_in_frame(transform(self._into_picture, level), self._target)

    def _worn(self, expression: Points) -> Points:
        face = self._head[:, :2]
        wanted = _smile_within(in_proportion(expression, average_face(), face), self._smile_room)
        # dlib leaves the chin behind when a mouth opens wide, which would crush the skin between them.
        behind = _CHIN_FOLLOWS * wanted[LOWER_LIP_BOTTOM[1], 1] - wanted[CHIN_TIP, 1] - _CHIN_SLACK
        wanted[CHEEK, 1] += max(0, behind) * _JAW
        worn = eased(wanted, _REACH)
        worn[UPPER_LIDS] = worn[LOWER_LIDS] + wanted[UPPER_LIDS] - wanted[LOWER_LIDS]  # or a blink would not close
        room = _BROW_ROOM * (face[UPPER_LIDS, 1].reshape(2, 2).mean(1) - face[EACH_BROW[:, 1:-1], 1].mean(1))
        drop = worn[EACH_BROW, 1].clip(0)
        worn[EACH_BROW, 1] += eased(drop, room.clip(_LEAST_BROW_ROOM)[:, None]) - drop
        worn[PUPILS] = eye_middles(worn) + gaze(wanted)
        return uncrossed(face + worn, 0) - face
