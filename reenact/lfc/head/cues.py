"""What a batch of landmarks says about a face, measured against the same face at rest."""

import cmath
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reenact.face.landmarks import (
    as_complex,
    as_points,
    centre,
    eye_middles,
    head_turns,
    lid_gaps,
    lip_gap,
    mouth_width,
    roll,
    width,
)
from reenact.face.layout import BROWS, CHEEK, CHIN, EYE_CORNERS, MOUTH, NOSE, PUPILS, TEMPLES
from reenact.lfc.head.lids import EYE_WIDTH
from reenact.lfc.head.lips import Lips
from reenact.plumbing.arrays import Array, Points

PARTS = ("face", "eyes", "mouth")  # each has its own texture, so that a blink combines with any mouth
POSE = 7  # the face's first features: shift (2), size, tilt, turn, nod and the drop of the chin
PLAIN = 2  # each part's last features: the smile and the turn
BROAD_SMILE = 0.1  # face widths by which it widens the mouth
HIDING_TURN = 0.26  # of `Cues.turn`, from which the far side of the face is hidden
_ROUND_EYES = np.r_[BROWS, EYE_CORNERS.ravel()]
_SKIN = np.r_[CHEEK, BROWS, NOSE, EYE_CORNERS.ravel(), MOUTH]


@dataclass(frozen=True)
class Cues:
    points: Array  # (batch, 70, 2)
    head: Array  # (batch,) complex: a face width to the right, along the line of the eyes, in pixels
    opening: Array  # between the lips, in face widths; 0 when they touch, though their landmarks never quite do
    smile: Array  # 0 at rest, 1 for a broad one
    turn: Array  # (batch, 2): how far the nose has slid across the skull, in face widths
    openness: Array  # (batch, 2): of each eye, 1 at rest
    gaze: Array  # (batch, 2): the pupils' shift, in eye widths
    features: dict[str, Array]  # what each part's texture is regressed on

    @cached_property
    def lips(self) -> Lips:
        return Lips(self.points, self.head, self.opening)

    @cached_property
    def generic(self) -> Array:
        """(batch, 1): how much of the generic smile each face shows."""
        return self.smile[:, None].clip(0, 1.25)


def cues_of(points: Array, neutral: Points) -> Cues:
    unit = cmath.rect(width(neutral), roll(neutral))
    turns = head_turns(neutral, points)
    rest = as_points(as_complex(neutral - centre(neutral)) / unit)
    level = as_points(as_complex(points - centre(points)[:, None]) / (unit * turns[:, None]))
    moved = level - rest

    parted = lip_gap(moved).clip(0)
    opening = parted + max(0, float(lip_gap(rest))) * (1 - np.exp(-parted / 0.02))
    turn = moved[:, NOSE].mean(1) - moved[:, TEMPLES].mean(1)
    narrowed = (1 - 1.1 * turn[:, 0] ** 2).clip(0.5)  # the mouth, by that turn
    smile = (mouth_width(level) / narrowed - mouth_width(rest)) / BROAD_SMILE
    usual = lid_gaps(rest)
    openness = (lid_gaps(level) / usual.clip(0.01)).clip(0)
    openness[:, usual < 0.01] = 1  # photographed shut, so there is nothing to open
    gaze = (moved[:, PUPILS] - eye_middles(moved)).mean(1) / (EYE_WIDTH * np.diff(rest[EYE_CORNERS, 0]).mean())

    def shape(numbers: Array) -> Array:
        return (moved[:, numbers] - moved[:, numbers].mean(1, keepdims=True)).reshape(len(points), -1)

    shift = (centre(points) - centre(neutral)) / abs(unit)
    pose = shift, np.abs(turns) - 1, np.angle(turns), 2 * turn, moved[:, CHIN, 1].mean(1)
    plain = 0.06 * smile, 0.6 * turn[:, 0]
    # Lids and lips move in each person's own way, but how far they are open means the same in everyone.
    features = {
        "face": np.column_stack([*pose, shape(_SKIN), *plain]),
        "eyes": np.column_stack([0.2 * openness, 0.8 * gaze, 0.6 * turn[:, 1], shape(_ROUND_EYES), *plain]),
        "mouth": np.column_stack([3.5 * opening, 0.6 * turn[:, 1], shape(MOUTH), *plain]),
    }
    return Cues(points, unit * turns, opening, smile, turn, openness, gaze, features)
