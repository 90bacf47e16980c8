"""The gap between the lips: the one place where the face's warp tears, and so the one part that is not smooth.

The texture has its lips parted by a fixed amount, to leave room for teeth. Coordinates here are u, from -1 at the left
corner to 1 at the right, and v, in face widths down from the line on which the lips would meet.
"""

from copy import copy
from typing import NamedTuple

import numpy as np

from reenact.face.landmarks import as_complex, as_points
from reenact.face.layout import INNER_CORNERS, LOWER_LIP, MOUTH_CORNERS, UPPER_LIP
from reenact.lfc.head.pixels import Grid, Pixels
from reenact.plumbing.arrays import Array

PARTED = 0.07  # face widths
_TOUCHING = 0.003
_UPPER = 0.25  # the upper lip's share of the gap
_ABOVE, _BELOW = 0.14, 0.26  # how far from each lip the skin is moved, in face widths


def _fuller(parabola: Grid) -> Grid:
    """To the power of 3/4, which lies between a parabola and an ellipse. Square roots are much quicker than a power."""
    return (parabola * parabola**0.5) ** 0.5


class _Mouth(NamedTuple):
    """What is needed at every pixel, each as (batch, 1, 1). The pairs are the two parts of complex numbers."""

    middle_x: Grid
    middle_y: Grid
    to_u_x: Grid  # a place from the middle, times this, has u for its real part
    to_u_y: Grid
    to_v_x: Grid
    to_v_y: Grid
    down_x: Grid  # one face width, in pixels
    down_y: Grid
    bow: Grid  # of the line on which the lips meet
    skew: Grid
    narrowness: Grid  # a face width over half of the mouth's
    opening: Grid


class Lips:
    def __init__(self, faces: Array, head: Array, opening: Array) -> None:
        """For a batch of faces, with the `head` and `opening` of their `Cues`."""
        points, self._xp = as_complex(faces), Pixels.xp
        left, right = ((points[:, MOUTH_CORNERS] + points[:, INNER_CORNERS]) / 2).T
        self.middle, self._half, self._unit = (left + right) / 2, (right - left) / 2 + 1e-6, np.abs(head)
        self.down = 1j * self._half / np.abs(self._half) * self._unit  # one face width
        meeting = (points[:, UPPER_LIP] + points[:, LOWER_LIP]) / 2 - self.middle[:, None]
        self._at = (meeting / self._half[:, None]).real.clip((-0.7, -0.45, -0.1), (0.1, 0.45, 0.7))
        drop = (meeting / self.down[:, None]).real
        drop -= (0.5 - _UPPER) * opening[:, None] * self._outline(self._at)
        terms = (1 - self._at**2)[..., None] * np.stack([np.ones_like(self._at), self._at], -1)
        normal = terms.swapaxes(1, 2) @ terms + 1e-2 * np.diag([0.01, 1])
        self._bow = np.linalg.solve(normal, terms.swapaxes(1, 2) @ drop[..., None])[..., 0]
        across, down = 1 / self._half, 1 / self.down
        numbers = [f(z) for z in (self.middle, across, down, self.down) for f in (np.real, np.imag)]
        numbers += [*self._bow.T, self._unit / np.abs(self._half), np.maximum(_TOUCHING, opening)]
        self._numbers = np.array(numbers, np.float32)[..., None, None]  # one array, so that a GPU gets it in one copy
        self._mouth = _Mouth(*self._numbers)

    def on(self, pixels: Pixels) -> "Lips":
        """The same lips, for places that are held where `pixels` works."""
        moved = copy(self)
        moved._xp, moved._mouth = pixels.xp, _Mouth(*pixels.put(self._numbers))
        return moved

    @staticmethod
    def _outline(u: Grid) -> Grid:
        return _fuller((1 - u * u).clip(0))

    def edges(self) -> Array:
        """(batch, 6, 2): three points on the edge of each lip, were they parted as the texture's are."""
        line = (1 - self._at**2) * (self._bow[:, :1] + self._bow[:, 1:] * self._at)
        v = [line + share * PARTED * self._outline(self._at) for share in (-_UPPER, 1 - _UPPER)]
        return as_points(
            self.middle[:, None] + np.tile(self._at, 2) * self._half[:, None] + np.hstack(v) * self.down[:, None]
        )

    def gap(self, x: Grid, y: Grid, opening: float | None = None) -> tuple[Grid, Grid, Grid]:
        """For (batch, h, w) places: u, and how far each is below the upper lip and above the lower, in face widths."""
        mouth = self._mouth
        x, y = x - mouth.middle_x, y - mouth.middle_y
        u = x * mouth.to_u_x - y * mouth.to_u_y
        v = x * mouth.to_v_x - y * mouth.to_v_y - (1 - u * u).clip(0) * (mouth.bow + mouth.skew * u)
        height = (mouth.opening if opening is None else opening) * self._outline(u)
        return u, v + _UPPER * height, (1 - _UPPER) * height - v

    def _following(self, u: Grid, distance: Grid, reach: Grid) -> Grid:
        """The share of a lip's movement that skin at a distance makes. Further off, it is wider and softer."""
        spread = u / (1 + 0.7 * distance * self._mouth.narrowness)
        bump, soft = (1 - spread * spread).clip(0), (distance / 0.06).clip(0, 1)
        near = (1 - distance / reach).clip(0)
        return (_fuller(bump) * (1 - soft) + bump * bump * soft) * near * near * (3 - 2 * near)

    def parted(self, x: Grid, y: Grid, *, undo: bool = False) -> tuple[Grid, Grid]:
        """Where (batch, h, w) places would be with the lips parted as the texture's are; or, to undo, the reverse."""
        u, under, over = self.gap(x, y, PARTED if undo else None)
        side = (under / (under + over + 1e-6)).clip(0, 1)
        reach, travel = _ABOVE + side * (_BELOW - _ABOVE), (side - _UPPER) * (PARTED - self._mouth.opening)
        distance = found = (-self._xp.minimum(under, over)).clip(0)
        for _ in range(3 * undo):
            error = found + self._xp.sign(side - _UPPER) * travel * (
                self._following(u, found, reach) - self._outline(u)
            )
            found = self._xp.where(distance > 0, (found + 0.6 * (distance - error)).clip(0), distance)
        shift = travel * self._following(u, found, reach) * (-1 if undo else 1)
        return x + shift * self._mouth.down_x, y + shift * self._mouth.down_y
