"""The smooth warp that moves the whole head: hair, ears and collar, which have no landmarks.

It is held on a coarse grid as the shift of each point of the resting picture. The head's own similarity moves
everything near the head and fades to nothing at the picture's sides and bottom.
"""

from functools import cache

import cv2
import numpy as np

from reenact.arrays import Array, Points
from reenact.face.landmarks import TEMPLES, fit_head, transform, upright, width
from reenact.face.warp import pixel_grid, sample

GRID = 64


@cache
def grid_points(size: int) -> Array:
    """(GRID, GRID, 2): where the grid's cells are in a picture."""
    return (pixel_grid(GRID) + 0.5) * (size / GRID) - 0.5


def edge_fade(neutral: Points, size: int) -> Array:
    """(GRID, GRID, 2): 0 for a shift across the picture's sides or bottom, rising to 1 a little way in."""
    steps = np.minimum(pixel_grid(GRID), GRID - 1 - pixel_grid(GRID))
    steps[..., 1] = GRID - 1 - pixel_grid(GRID)[..., 1]  # the top is free: the hair is too near it to take a stretch
    return np.minimum(1, steps * (size / GRID) / (np.array([0.4, 0.25]) * width(neutral))).astype(np.float32)


def following(neutral: Points, size: int) -> Array:
    """(GRID, GRID, 2): the share of the head's movement that each point follows, sideways and up or down."""
    x, y = transform(upright(neutral, 1.0, np.zeros(2)), grid_points(size)).transpose(2, 0, 1)
    beside = np.interp(np.abs(x), (0.8, 1.5), (1, 0))
    below = np.interp(y + 0.25 * np.abs(x), (0.75, 1.35), (1, 0))  # the neck bends and the shoulders stay
    return (cv2.GaussianBlur(beside * below, (0, 0), 1.5)[..., None] * edge_fade(neutral, size)).astype(np.float32)


def rigid_shift(points: Points, neutral: Points, share: Array, size: int) -> Array:
    grid, head = grid_points(size), fit_head(neutral, points)
    # In a turn the features slide across the skull. Hair must go with the temples, not with them, or it kinks there.
    sideways = (points[TEMPLES] - transform(head, neutral[TEMPLES])).mean(0)[0]
    return share * (transform(head, grid) + np.array([sideways, 0]) - grid).astype(np.float32)


def shift_at(shift: Array, points: Array, size: int) -> Array:
    """A grid of shifts read at the (h, w, 2) points of a picture."""
    return sample(shift, ((points + 0.5) * (GRID / size) - 0.5).astype(np.float32))


def reversed_shift(shift: Array, size: int) -> Array:
    """The grid of shifts that undoes this one, by fixed-point iteration. Undamped, it sparkles in a strong stretch."""
    grid, back = grid_points(size), -shift
    for _ in range(8):
        back -= 0.65 * (back + shift_at(shift, grid + back, size))
    return back


def within_top(back: Array, size: int) -> Array:
    """Reverse shifts that, when the head sinks, fill the top from a thin strip of it and never from the hair."""
    y = grid_points(size)[..., 1] + back[..., 1]
    return np.dstack([back[..., 0], back[..., 1] + np.maximum(0, -1.3 * y)])
