"""Placing the square that a target draws in each frame of its footage, and choosing how many pixels it gets.

Lengths are in face widths unless a comment says pixels. A reach is (2, 2): how far something extends from the face's
centre to the left and upward, then to the right and downward.
"""

from dataclasses import dataclass

import numpy as np

from reenact.face.landmarks import centre, eased, similarity, width
from reenact.plumbing.arrays import Array, Matrix
from reenact.settings import Size

_SIDE = 2.6  # room for tall hair above, and for the shoulders below
_FACE_AT = np.array([0.5, 0.54])  # where the face's centre goes in the square
_WANDER, _ZOOM = 0.2, 0.1  # how far the head may stray or grow before the square follows it
_NUDGE = 0.25  # how far a square may leave the common layout to suit its own frame

# Ears end at 0.6, the crown at 0.9 to 1.15 and the chin at 0.7, from where the jaw drops.
_HEAD = np.array([(0.7, 1.15), (0.7, 0.85)])
_MOST_MADE_UP = 0.25  # of the side, to hold the head. With more, a close-up would look like a strip between bars.
# In a picture that is kept whole, all that moves must stay in the square. A tilt of 20 degrees takes full hair 1.4 to
# the side, and the neck and long hair come to rest 1.4 below.
_MOVING = np.array([(1.5, 1.6), (1.5, 1.4)])
# There the square also keeps this clear of the face, past the picture's edge if need be. A head that moves away from
# the square's edge draws in what lies beyond it, which would otherwise be a copy of the ear.
_CLEARANCE = 1.0

# 512 px takes three times as long to draw. That pays once 256 px would drop a sixth of the footage's pixels each way.
_GAINS_FROM = 1.2 * 256  # pixels of footage along the square's side: a face of 118 in a square of `_SIDE`


@dataclass(frozen=True)
class Squares:
    """One for each frame, in that frame's pixels."""

    corners: Array  # (n, 2): the top left, where the frame's own is (0, 0)
    sides: Array  # (n,)

    def fitting_size(self) -> Size:
        """512 px if the footage has the detail to gain from it."""
        return 512 if np.median(self.sides) >= _GAINS_FROM else 256

    def crops(self, size: int) -> list[Matrix]:
        """For each frame, the map from it to a square of `size` pixels."""
        edge = np.full(2, -0.5)  # pixel 0 is centred on 0
        pairs = zip(self.corners, self.sides, strict=True)
        return [similarity(size / side, 0, corner + edge, edge) for corner, side in pairs]


def place_squares(rows: Array, *, full_frame: bool = False) -> Squares:
    """A square round the head for each row of a track, with one layout for all clips.

    It keeps within the frame, unless that would cut off a crown or a chin. With `full_frame` it holds all of the frame
    that can move, however far past the frame's edges that takes it.
    """
    centres, widths = _steadied(rows)
    shown = np.stack([centres, rows["extent"] - centres], 1) / widths[:, None, None]  # each frame's reach
    if full_frame:  # any of the frames may be the one that is kept
        held = np.clip(shown.max(0, keepdims=True), _CLEARANCE, _MOVING)
        sides = np.full(len(rows), held.sum(1).max())
    else:
        held = np.minimum(shown, _HEAD)
        room = shown.sum(1).min(1)
        room = np.clip(held.sum(1).max(1), room, room / (1 - _MOST_MADE_UP))
        usual = min(_SIDE, np.quantile(room, 0.25))
        sides = np.clip(room, usual * np.exp(-_ZOOM), usual)

    across = sides[:, None]
    layout = np.median(_suited(_FACE_AT * across, across, shown, held) / across, 0) * across
    before = np.clip(_suited(layout, across, shown, held), layout - _NUDGE, layout + _NUDGE)
    return Squares(centres - before * widths[:, None], sides * widths)


def _steadied(rows: Array) -> tuple[Array, Array]:
    """The faces' centres and widths in pixels, held still within a clip until the head strays.

    So the square stands still, and the background does too.
    """
    centres = centre(rows["points"]).astype(float) + 0.5
    widths = np.array([width(points) for points in rows["points"]])
    for clip in np.unique(rows["clip"]):
        these = rows["clip"] == clip
        usual = np.median(widths[these])
        centres[these] -= eased(centres[these] - np.median(centres[these], 0), _WANDER * usual)
        widths[these] /= np.exp(eased(np.log(widths[these] / usual), _ZOOM))
    return centres, widths


def _suited(before: Array, sides: Array, shown: Array, held: Array) -> Array:
    """How far squares reach left and up, moved from `before` to show the most of the frame and then to hold `held`.

    A square that is too small for `held` gives up the crown and keeps the chin, and is centred between the ears.
    """
    flush = shown[:, 0], sides - shown[:, 1]  # with the frame's near edge, and with its far one
    before = np.clip(before, np.minimum(*flush), np.maximum(*flush))
    least, most = held[:, 0], sides - held[:, 1]
    return np.clip(before, least, most) + np.maximum(least - most, 0) * (0.5, 0)
