"""The head as a mesh: where each vertex lies on the texture, and where a pose and an expression put it.

The vertices form a grid over the picture of the person at rest, with two of its rows on the edges of the lips. The face
is solid, so a turn hides its far side. The outline of the skull and of the neck is `rounded`: it stays an outline, with
the photo's own soft edge, as a closed head's would.
"""

from functools import cached_property

import cv2
import numpy as np

from reenact.face.landmarks import as_complex, as_points, box, eye_middles, mouth_width, ramp, transform, width
from reenact.face.layout import (
    BROWS,
    CHEEK,
    EYE_CORNERS,
    LOWER_LIP,
    LOWER_LIP_BOTTOM,
    LOWER_LIP_SIDES,
    NOSE,
    UPPER_LIP,
    UPPER_LIP_SIDES,
    UPPER_LIP_TOP,
)
from reenact.face.solid import Solid
from reenact.face.warp import pixel_grid
from reenact.lfc.head import lips as lip_line
from reenact.lfc.head.lips import PARTED, TOUCHING, UPPER, Lips
from reenact.lfc.head.pixels import sampled
from reenact.lfc.head.posing import Stance
from reenact.lfc.head.raster import rasterised
from reenact.lfc.head.relief import Relief
from reenact.plumbing.arrays import Array, Points

GRID = 64  # cells across a drift
# The face widths between the grid's lines, at so many face widths from the lips: across; upward; and downward.
_COLUMNS, _ROWS_UP, _ROWS_DOWN = (
    ((0, 0.6, 1.0), (0.016, 0.022, 0.08)),
    ((0, 0.1, 0.7, 1.5), (0.012, 0.02, 0.025, 0.06)),
    ((0, 0.1, 0.5, 0.8), (0.012, 0.02, 0.025, 0.08)),
)
_LEAST_SPACING = 3.0  # pixels; a small face gains nothing from more lines
_ACROSS_LIPS = np.sin(np.linspace(0, np.pi / 2, 15))  # closer toward a corner, where the gap's outline is steep
_ROWS_BEND = 0.2  # face widths from the lips, within which the rows follow their line
_BEYOND_PICTURE, _MIRRORED = 0.6, 0.05  # face widths that the mesh reaches past the picture, and that it mirrors of it

# A smooth field takes each guide to its place. It is a sum of Gaussians, of these widths in face widths and weights.
_GAUSSIANS = ((0.3, 1.0), (0.14, 0.4), (0.06, 0.08), (0.03, 0.015))
_LOWER_LIP = np.r_[LOWER_LIP_BOTTOM, LOWER_LIP_SIDES]
_LANDMARKS = np.r_[CHEEK, _LOWER_LIP, UPPER_LIP_TOP, UPPER_LIP_SIDES, BROWS, NOSE, EYE_CORNERS.ravel()]
_FOREHEAD = np.array([(-0.32, -0.5), (0, -0.56), (0.32, -0.5)])  # the hairline, which stays with the skull
# How loosely each guide is followed: those landmarks; the eyeballs; the line of the lips; the hairline.
_SLACK = np.repeat(
    [0.02, 0.003, 0.006, 0.02, 0.002, 0.004, 0.001, 0.05],
    [CHEEK.size, 2 * _LOWER_LIP.size, BROWS.size, NOSE.size, EYE_CORNERS.size, 2, 5, len(_FOREHEAD)],
)
_JAW_REACH = 1.5  # face widths below the lips: the whole chin drops with them
_ROUND, _ROUND_FROM = 0.62, (0.2, 0.6)  # the gap's fullness in an O, which it nears as its height does its width
_LONGER_THAN_WIDE = 0.2  # by this share a skull is, so it widens as it turns
_SEEN_FROM = (0.15, 0.5)  # of its area at rest, over which a cell that turns away comes to be worth learning from
_ROUND_LIPS, _ROUND_GAP = 0.015, 0.04  # face widths
_GAP_EDGE, _GAP_CORNERS = (-0.006, 0.004), (1, 0.85)  # over which the gap fades in: face widths from a lip, and u
_SAME_DEPTH = 0.04  # face widths


def _lines(start: float, stop: float, spacing: tuple[tuple[float, ...], ...], least: float) -> Array:
    lines = [start]
    while lines[-1] < stop:
        lines.append(lines[-1] + max(least, np.interp(lines[-1], spacing[0], spacing[1])))
    return np.array(lines)


def _grid(lips: Lips, size: int) -> tuple[Array, Array]:
    """(rows, columns): the vertices at rest, as complex places; and (rows, 1): which rows go with the lower lip."""
    u, v = lips.local(np.array([0, 1, 1j, 1 + 1j]) * size)
    half, least = abs(lips.half / lips.down), _LEAST_SPACING / abs(lips.down)
    beside = _lines(half, half * np.abs(u).max() + _BEYOND_PICTURE, _COLUMNS, least)[1:] / half
    right = np.r_[_ACROSS_LIPS, beside]
    u = np.r_[-right[:0:-1], right]
    up, down = (
        _lines(0, _BEYOND_PICTURE - v.min(), _ROWS_UP, least),
        _lines(0, v.max() + _BEYOND_PICTURE, _ROWS_DOWN, least),
    )
    v, lower = np.r_[-up[::-1], down][:, None], (np.arange(len(up) + len(down)) >= len(up))[:, None]
    edge = lips.line(u) + (lower - UPPER) * TOUCHING * lip_line.outline(u)
    return lips.at(u, v + edge * ramp(np.abs(v), _ROWS_BEND, 0)), lower


def _triangles(rows: int, columns: int) -> Array:
    corner = (np.arange(rows - 1)[:, None] * columns + np.arange(columns - 1)).reshape(-1, 1, 1)
    return (corner + np.array([(0, 1, columns), (1, columns + 1, columns)])).reshape(-1, 3).astype(np.int32)


def _guides(face: Points) -> Points:
    """All but the hairline, for a face or for its movements."""
    meeting = (1 - UPPER) * face[UPPER_LIP] + UPPER * face[LOWER_LIP]
    return np.vstack([face[_LANDMARKS], eye_middles(face), lip_line.corners(face), meeting])


class Surface:
    def __init__(self, size: int, solid: Solid, relief: Array, cover: Array | None = None) -> None:
        """`cover` is the texture's. Where it is nothing, nothing is drawn."""
        self.size, self.solid, self.lips, self.unit = size, solid, Lips(solid.neutral), width(solid.neutral)
        places, lower = _grid(self.lips, size)
        self.shape = places.shape
        edges = np.isin(np.arange(len(lower))[:, None] - lower.argmax(), (-1, 0))
        self._on_lips = np.flatnonzero(edges & (np.abs(self.lips.local(places)[0]) < 1.01))
        self._home = as_points(places + (PARTED - TOUCHING) * self.lips.parting(places, lower) * self.lips.down)
        self._relief = Relief(*(x.ravel() for x in Relief.at(relief, as_points(places), size)))
        level = transform(self.solid.to_level, as_points(places.ravel()))
        self._rest = np.vstack([level.T, self._relief.depth]).astype(np.float32)  # (3, vertices)

        inside = self._home.clip(0, size - 1)
        mirrored = _MIRRORED * self.unit * np.tanh((self._home - inside) / (_MIRRORED * self.unit))
        self.at = (inside - mirrored).reshape(-1, 2).astype(np.float32)  # each vertex's place on the texture
        self.triangles = _triangles(*self.shape)
        if cover is not None:
            near = cv2.dilate(sampled(cover, self.at.reshape(*self.shape, 2)), np.ones((3, 3), np.uint8))
            self.triangles = self.triangles[near.ravel()[self.triangles].any(1)]
        self._supple = np.flatnonzero(self._relief.supple > 0)
        self._moves = self._expression_weights(places, lower)

    def _expression_weights(self, places: Array, lower: Array) -> Array:
        """(guides + 2, supple vertices): how they move with each guide, with the opening, and with its roundness."""
        guides = np.vstack([_guides(self.solid.points[:, :2]), _FOREHEAD + self.solid.facing.position])

        def kernel(points: Array) -> Array:
            squares = np.square(np.abs(as_complex(points)[:, None] - as_complex(guides)))
            return np.sum([weight * np.exp(-squares / (2 * wide**2)) for wide, weight in _GAUSSIANS], 0)

        pulls = np.linalg.solve(kernel(guides) + np.diag(_SLACK), kernel(self._rest[:2, self._supple].T).T)
        pulls = pulls[: -len(_FOREHEAD)]
        landmarks = as_complex(self.solid.neutral[_LANDMARKS])
        below = self.lips.local(landmarks)[1] > 0
        below[CHEEK.size :] = np.isin(_LANDMARKS[CHEEK.size :], _LOWER_LIP)
        openings = []
        for fullness in (lip_line.FULLNESS, _ROUND):  # less what the guides' own movements already do of each
            skin = self.lips.parting(places, lower, _JAW_REACH, fullness).ravel()[self._supple]
            openings.append(skin - self.lips.parting(landmarks, below, _JAW_REACH, fullness) @ pulls[: len(landmarks)])
        weights = np.vstack([pulls, openings[0], openings[1] - openings[0]]) * self._relief.supple[self._supple]
        return weights.astype(np.float32)

    def posed(self, stance: Stance, opening: float, drift: Array | None = None) -> Array:
        """(vertices, 3): their places in the picture, and their depths, in pixels.

        `opening` is between the lips, in face widths. `drift` is (GRID, GRID, 2): further shifts, in pixels.
        """
        pose, expression, rest = stance.pose, stance.expression, self._rest
        opening = max(0.0, opening - TOUCHING)
        roundness = ramp(opening / mouth_width(self.solid.points[:, :2] + expression).clip(TOUCHING), *_ROUND_FROM)
        moves = np.vstack([_guides(expression), (0, opening), (0, opening * roundness)])
        worn = rest.copy()
        worn[:2, self._supple] += moves.T.astype(np.float32) @ self._moves
        if drift is not None:
            shifts = sampled(drift, (self.at.reshape(*self.shape, 2) + 0.5) * (GRID / self.size) - 0.5)
            worn[:2] -= self.solid.to_level[:, :2].astype(np.float32) @ shifts.reshape(-1, 2).T

        rotation = pose.scale * pose.rotation
        turned = rotation.astype(np.float32) @ worn
        turned[:2] += pose.position[:, None].astype(np.float32)
        wider = np.sqrt(1 + _LONGER_THAN_WIDE * np.sin(pose.yaw) ** 2)
        cos, sin = pose.scale * np.cos(pose.roll), pose.scale * np.sin(pose.roll)
        unturned = np.array([[cos * wider, -sin], [sin * wider, cos]]) - rotation[:2, :2]
        from_neck = worn[:2] - self.solid.neck[:2, None].astype(np.float32)
        turned[:2] += self._relief.rounded * (unturned.astype(np.float32) @ from_neck)
        turned[2] += self.solid.neck[2] - rotation[2] @ self.solid.neck
        level = worn + self._relief.follows * (turned - worn)
        into = np.diag([0, 0, self.unit]).astype(np.float32)
        into[:2, :2] = self.solid.into_picture[:, :2]
        return np.ascontiguousarray(
            (into @ level + np.r_[self.solid.into_picture[:, 2], 0].astype(np.float32)[:, None]).T
        )

    def round_lips(self, places: Array) -> tuple[slice, slice]:
        """The rows and the columns of a picture that hold the gap between its lips."""
        return box(places[self._on_lips, :2], _ROUND_LIPS * self.unit)

    @cached_property
    def gap(self) -> Array:
        """(size, size, 3): `Lips.gap` at each pixel of the texture."""
        rows, columns = box(self._home.reshape(-1, 2)[self._on_lips], _ROUND_GAP * self.unit)
        gap = np.full((self.size, self.size, 3), -1, np.float32)
        gap[rows, columns] = np.dstack(self.lips.gap(as_complex(pixel_grid(self.size)[rows, columns])))
        return gap

    @cached_property
    def between_lips(self) -> Array:
        """(size, size): how much of each pixel of the texture is in the gap."""
        u, under, over = cv2.split(self.gap)
        return ramp(np.minimum(under, over), *_GAP_EDGE) * ramp(np.abs(u), *_GAP_CORNERS)

    @cached_property
    def _cells(self) -> Array:
        """(size, size, 2): the column and the row of the grid at each pixel of the texture."""
        rows, columns = np.indices(self.shape, np.float32).reshape(2, -1)
        flat = np.column_stack([self._home.reshape(-1, 2), 0 * rows]).astype(np.float32)
        return rasterised(flat, np.column_stack([columns, rows]), _triangles(*self.shape), self.size)[0]

    def places_of_texture(self, places: Array) -> Array:
        """(size, size, 2): where each pixel of the texture is in a picture whose vertices are at these places."""
        return sampled(np.ascontiguousarray(places[:, :2]).reshape(*self.shape, 2), self._cells)

    def unwrap(self, picture: Array, places: Array) -> Array:
        """The reverse of drawing: the float32 texture of a picture whose vertices are at these places."""
        return sampled(np.asarray(picture, np.float32), self.places_of_texture(places), cv2.INTER_CUBIC)

    def seen(self, places: Array) -> Array:
        """(size, size), from 0 to 1: how well such a picture shows each pixel of the texture."""
        grid = places.reshape(*self.shape, 3)
        nearest = sampled(rasterised(places, self.at, _triangles(*self.shape), self.size)[1], grid[..., :2])
        widths = (np.diff(x[..., :2], axis=1, append=x[:, -2:-1, :2]) for x in (grid, self._home))
        now, at_rest = map(as_complex, widths)
        shown = ramp((now * at_rest.conj()).real / np.square(np.abs(at_rest)), *_SEEN_FROM)
        shown *= ramp((nearest - grid[..., 2]) / self.unit, 2 * _SAME_DEPTH, _SAME_DEPTH)
        shown = cv2.GaussianBlur(cv2.erode(shown.astype(np.float32), np.ones((3, 3), np.uint8)), (0, 0), 1)
        return sampled(shown, self._cells)
