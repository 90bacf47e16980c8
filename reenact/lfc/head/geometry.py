"""Where each pixel of a picture lies on the texture.

The map runs backward, from the picture, so it cannot fold or leave holes. It has three parts: the gap between the lips,
the head's similarity (which fades out toward the shoulders), and a smooth field that takes each landmark the rest of
the way. That field is a sum of Gaussians, which on a grid is one small matrix product.
"""

import cmath
from functools import cached_property

import numpy as np

from reenact.face.landmarks import as_complex, as_points, centre, ramp, roll, width
from reenact.face.layout import (
    BROWS,
    CHEEK,
    EYE_CORNERS,
    LOWER_LIP,
    MOUTH_CORNERS,
    NOSE,
    OUTER_LIPS,
    RIGID,
    TEMPLES,
    UPPER_LIP,
)
from reenact.face.shapes import shapes
from reenact.lfc.head.cues import HIDING_TURN, Cues, cues_of
from reenact.lfc.head.lips import Lips
from reenact.lfc.head.pixels import Grid, Pixels
from reenact.plumbing.arrays import Array, Points

GRID = 64
_GUIDES = np.r_[CHEEK, BROWS, NOSE, EYE_CORNERS.ravel(), OUTER_LIPS]  # lids and lip edges are drawn, not warped
# Points that the landmarks leave out, in face widths: the top of the forehead, with depth, which goes with the skull;
_FOREHEAD = np.array([(-0.3, -0.42, -0.12), (0, -0.48, -0.02), (0.3, -0.42, -0.12)])
# and the outline of the hair and the collar, which the face's own movements must not drag.
_PINS = np.array([-0.8 + 0.2j, -0.8 - 0.3j, -0.5 - 0.75j, -0.9j, 0.5 - 0.75j, 0.8 - 0.3j, 0.8 + 0.2j])
_PINS = np.r_[_PINS, -0.62 + 0.75j, -0.3 + 1.05j, 0.3 + 1.05j, 0.62 + 0.75j]
_GAUSSIANS = np.array([(0.3, 1.0), (0.14, 0.4), (0.06, 0.08)])  # width in face widths, and weight
_SLACK = np.r_[
    np.full(CHEEK.size, 0.03),
    np.full(BROWS.size + NOSE.size, 0.06),
    np.full(EYE_CORNERS.size, 0.002),
    np.where(np.isin(OUTER_LIPS, MOUTH_CORNERS), 0.001, 0.006),
]
_SLACK = np.r_[
    _SLACK, np.full(UPPER_LIP.size + LOWER_LIP.size, 0.001), np.full(len(_FOREHEAD) + len(_PINS), 0.05)
]  # how loosely each is followed


class Window:
    """A square of pixels in each picture of a batch."""

    def __init__(self, middles: Array, side: float, size: int, pixels: Pixels) -> None:
        steps = np.arange(min(size, round(side)))
        left, top = np.clip(np.round(as_points(middles) - len(steps) / 2), 0, size - len(steps)).astype(int).T
        columns, rows = left[:, None, None] + steps, top[:, None, None] + steps[:, None]
        self.index = tuple(map(pixels.put, (np.arange(len(middles))[:, None, None], rows, columns)))
        self.x, self.y = pixels.put(1.0 * columns), pixels.put(1.0 * rows)


class Geometry:
    def __init__(self, size: int, neutral: Points, pixels: Pixels, *, shoulders: bool = True) -> None:
        """Without `shoulders`, the whole picture moves with the head."""
        self.size, self.neutral, self.pixels, self._shoulders = size, neutral, pixels, shoulders
        self._centre, self._unit = complex(*centre(neutral)), cmath.rect(width(neutral), roll(neutral))
        head = np.c_[shapes().head(neutral), np.ones(len(neutral))]
        forehead = np.c_[_FOREHEAD + np.array([0, 0, head[BROWS, 2].mean()]), np.ones(len(_FOREHEAD))]
        self._forehead = forehead @ np.linalg.pinv(head[RIGID])
        self.rest = cues_of(neutral[None], neutral)
        self._home = self._guides(self.rest)
        steps = (np.arange(GRID) + 0.5) * (size / GRID) - 0.5
        self._steps, self._pixels = pixels.put(steps), pixels.put(np.arange(size, dtype=float))
        self._share = pixels.put(self._following(steps + 1j * steps[:, None]))
        self._gaussians = pixels.put(np.array([-0.5 / np.square(_GAUSSIANS[:, 0] * abs(self._unit)), _GAUSSIANS[:, 1]]))
        self._slack = pixels.put(np.diag(_SLACK))

    def _following(self, places: Array) -> Array:
        """The share of the head's movement that each place follows: the neck bends, and the shoulders stay."""
        level = (places - self._centre) / self._unit
        to_bottom = ramp((self.size - 1 - places.imag) / abs(self._unit), 0, 0.3)
        share = ramp(level.imag + 0.45 * np.abs(level.real), 1.4, 0.6) * to_bottom
        return share if self._shoulders else np.ones_like(share)

    def _guides(self, cues: Cues) -> Array:
        """(batch, guides) complex: the points that the smooth field runs between, with the lips parted."""
        lips, points = cues.lips, as_complex(cues.points)
        x, y = lips.parted(*cues.points[:, None, _GUIDES].transpose(3, 0, 1, 2))
        pins = as_complex(centre(cues.points))[:, None] + _PINS * cues.head[:, None]
        forehead = (points[:, None, RIGID] * self._forehead).sum(2)
        return np.hstack([(x + 1j * y)[:, 0], as_complex(lips.edges()), forehead, pins])

    def field(self, cues: Cues, drift: Grid | None = None) -> tuple[Grid, Grid]:
        """The sideways and downward shifts, each (batch, GRID, GRID), from a picture with parted lips to the texture.

        `drift` is (batch, GRID, GRID, 2): further shifts, laid out on the texture.
        """
        xp, put, guides = self.pixels.xp, self.pixels.put, self._guides(cues)
        gain = self._unit / cues.head - 1  # the head's shift at z is gain * z + offset
        offset = self._centre - (gain + 1) * as_complex(centre(cues.points))
        # In a turn the features slide across the skull. Hair goes with the temples, not with them, or it kinks there.
        slide = (self._home[:, TEMPLES] - (gain + 1)[:, None] * guides[:, TEMPLES]).mean(1) - offset
        offset += self._unit * ((slide / self._unit).real + 0.5j * (slide / self._unit).imag)
        left = self._home - guides - self._following(guides) * (gain[:, None] * guides + offset[:, None])
        left[:, -len(_PINS) :] = 0

        x, y = put(np.array([guides.real, guides.imag]))
        narrowness, weight = self._gaussians[..., None, None]

        def gaussians(squares: Grid) -> Grid:  # (batch, widths, n, m); the floor keeps denormal numbers out
            return xp.exp((squares[:, None] * narrowness).clip(-16))

        apart = (x[..., None] - x[:, None]) ** 2 + (y[..., None] - y[:, None]) ** 2
        amounts = xp.linalg.solve((gaussians(apart) * weight).sum(1) + self._slack, put(as_points(left)))
        across, down = (gaussians((at[..., None] - self._steps) ** 2) for at in (x, y))
        down = (down * weight).reshape(len(x), -1, GRID).swapaxes(1, 2)
        dx, dy = (down @ (across * amounts[:, None, :, i, None]).reshape(len(x), -1, GRID) for i in (0, 1))

        a, b, c, d = put(np.array([gain.real, gain.imag, offset.real, offset.imag])[..., None, None])
        dx += self._share * (a * self._steps + c - b * self._steps[:, None])
        dy += self._share * (b * self._steps + d + a * self._steps[:, None])
        if drift is not None:
            more = self.on_texture(drift, (dx, dy))
            dx, dy = dx + more[..., 0], dy + more[..., 1]
        return dx, dy

    def _read(self, grids: Grid, x: Grid, y: Grid, *, cubic: bool = False) -> Grid:
        scale = GRID / self.size
        return self.pixels.sample(grids, (x + 0.5) * scale - 0.5, (y + 0.5) * scale - 0.5, cubic=cubic)

    def on_texture(self, grids: Grid, field: tuple[Grid, Grid]) -> Grid:
        """(batch or 1, GRID, GRID, channels) values that are laid out on the texture, as they lie in each picture."""
        return self._read(grids, self._steps + field[0], self._steps[:, None] + field[1])

    def _places(self, field: tuple[Grid, Grid]) -> tuple[Grid, Grid]:
        x, y = (self.pixels.enlarge(plane, self.size) for plane in field)
        x += self._pixels
        y += self._pixels[:, None]
        return x, y

    def _round_lips(self, lips: Lips, repeats: int = 1) -> Window:
        """All the skin that parting the lips moves, which reaches further below them than above."""
        return Window(np.repeat(lips.middle + 0.1 * lips.down, repeats), 0.8 * abs(self._unit), self.size, self.pixels)

    def wrap(self, textures: Grid, lips: Lips, field: tuple[Grid, Grid]) -> Grid:
        """The pictures in which the textures' faces have the landmarks that gave `lips` and `field`."""
        # Shoulders that come in from beyond the sides or the bottom are mirrored, which shows less than a smear.
        x, y, last = self._steps + field[0], self._steps[:, None] + field[1], self.size - 1
        x, y = self._places((field[0] - 2 * (x - x.clip(0, last)), field[1] - 2 * (y - last).clip(0)))
        window = self._round_lips(lips)
        parted = lips.parted(window.x, window.y)
        x[window.index], y[window.index] = (self.pixels.sample(at[..., None], *parted)[..., 0] for at in (x, y))
        return self.pixels.sample(textures, x, y, cubic=True)

    @cached_property
    def _spread(self) -> Array:
        """(GRID * GRID, guides): the weights that interpolate the guides' movements over the texture."""

        def kernel(places: Array) -> Array:
            return np.exp(-np.abs(places[:, None] - self._home) / abs(self._unit))

        cells = (self._steps + 1j * self._steps[:, None]).ravel()
        return (kernel(cells) @ np.linalg.inv(kernel(self._home[0]) + np.diag(_SLACK))).astype(np.float32)

    def unwrap(self, pictures: Array | list[Array], cues: Cues, drift: Array | None = None) -> Array:
        """The reverse, on the CPU: the float32 textures of pictures with these cues."""
        forward = self.field(cues, drift)
        both, moves = np.stack(forward, -1), as_points(self._guides(cues) - self._home).astype(np.float32)

        def missed(back: Array) -> Array:
            return back + self.on_texture(both, (back.real, back.imag)).view(np.complex64)[..., 0]

        # Fixed-point iteration from a guess that has the landmarks right. Where a turn crushes the far side it would
        # diverge, so each place keeps only the steps that help. Once that side is hidden, the guess is all there is.
        back = (self._spread @ moves).view(np.complex64).reshape(-1, GRID, GRID)
        error, frontal = missed(back), np.abs(cues.turn[:, 0, None, None]) < HIDING_TURN
        for step in (1, 1, 0.5, 1, 0.3):
            tried = missed(moved := back - step * error)
            better = (np.abs(tried) < np.abs(error)) & frontal
            back, error = np.where(better, moved, back), np.where(better, tried, error)
        x, y = self._places((np.ascontiguousarray(back.real), np.ascontiguousarray(back.imag)))
        at = self._round_lips(self.rest.lips, len(x)).index
        x[at], y[at] = cues.lips.parted(x[at], y[at], undo=True)
        return self.pixels.sample(np.asarray(pictures, np.float32), x, y, cubic=True)
