"""Parting a person from what is behind them, so that the background can stand still.

A mistake is gentle either way: hair that is missed stays with the background, and background that is taken moves
with the head.
"""

import cv2
import numpy as np

from reenact.face.landmarks import outline, ramp, transform, upright, width
from reenact.face.layout import CHIN_TIP
from reenact.face.warp import pixel_grid
from reenact.lfc.fitting.flow import reduced
from reenact.lfc.head.pixels import as_bytes
from reenact.plumbing.arrays import Array, Picture, Points

_SIDE = 160  # pixels, at which the cut is made
# Face widths of background that go with the person, for stray hairs. A plain one hides a wider, softer margin.
_MARGIN, _FEATHER = 0.012, 0.03
_PLAIN_MARGIN, _PLAIN_SPREAD, _FAR = 0.04, 3.5, 0.17


def distance_outside(mask: Array) -> Array:
    """Each pixel's distance to the mask's outline: positive outside it, and negative within."""
    out, within = (cv2.distanceTransform(side.astype(np.uint8), cv2.DIST_L2, 5) for side in (~mask, mask))
    return (out - within).clip(-len(mask), len(mask))


def hull(points: Points, size: int) -> Array:
    outline = cv2.convexHull(np.round(points).astype(np.int32))
    return cv2.fillConvexPoly(np.zeros((size, size), np.uint8), outline, (1,)) > 0


def soft_hull(points: Points, size: int, margin: float, fade: float) -> Array:
    """1 up to `margin` pixels outside the points' hull, and 0 from `fade` pixels further."""
    return ramp(distance_outside(hull(points, size)), margin + fade, margin)


def person_in(picture: Picture, face: Points) -> Array:
    """GrabCut, from where a head and shoulders can be expected."""
    size, scale = len(picture), _SIDE / len(picture)
    x, y = transform(upright(face * scale, 1.0, np.zeros(2)), pixel_grid(_SIDE)).transpose(2, 0, 1)
    upright_x, upright_y = ((pixel_grid(_SIDE) / scale - face[CHIN_TIP]) / width(face)).transpose(
        2, 0, 1
    )  # from the chin
    head, aside = np.hypot(x / 0.64, (y + 0.1) / 0.86), np.abs(upright_x)
    seeds = np.full((_SIDE, _SIDE), cv2.GC_PR_BGD, np.uint8)
    seeds[(np.hypot(x / 1.1, np.minimum(0, y) / 1.35) > 1) & (upright_y < -0.15)] = cv2.GC_BGD
    seeds[(head < 1) | (upright_y > 0.55 * (aside - 0.45))] = cv2.GC_PR_FGD
    skull = np.hypot(x / 0.42, (y + 0.12) / 0.6) < 1
    body = (upright_y > -0.1) & (aside < 0.25) | (upright_y > 0.35 + 0.3 * aside) & (aside < 0.8)
    seeds[hull(scale * outline(face), _SIDE) | skull | body] = cv2.GC_FGD
    sure = seeds == cv2.GC_FGD
    if np.isin(seeds, (cv2.GC_BGD, cv2.GC_PR_BGD)).sum() < 100:  # the head fills the picture
        return np.ones((size, size), bool)
    cv2.setRNGSeed(0)
    cv2.grabCut(
        reduced(picture, _SIDE), seeds, (0, 0, 0, 0), np.zeros((1, 65)), np.zeros((1, 65)), 3, cv2.GC_INIT_WITH_MASK
    )
    found: Array = np.isin(seeds, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.uint8)
    found = cv2.morphologyEx(found, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    pieces = cv2.connectedComponents(found)[1]
    ours = np.isin(pieces, pieces[sure]).astype(np.float32)
    return cv2.resize(cv2.GaussianBlur(ours, (0, 0), 1), (size, size)) > 0.5


def _spread(picture: Array, known: Array) -> Array:
    """The known pixels' colours, spread smoothly over the others."""
    weighted = np.dstack([picture * known[..., None], known]).astype(np.float32)
    levels: list[Array] = [weighted]
    while len(levels[-1]) > 1:
        levels.append(cv2.pyrDown(levels[-1]))
    filled = levels[-1][..., :3] / (levels[-1][..., 3:] + 1e-9)
    for level in levels[-2::-1]:
        share = np.minimum(1, 3 * level[..., 3:])
        filled = share * level[..., :3] / (level[..., 3:] + 1e-9) + (1 - share) * cv2.pyrUp(
            filled, dstsize=level.shape[1::-1]
        )
    return filled


def separated(picture: Picture, person: Array, face: Points) -> tuple[Array, Picture]:
    """How much of each pixel is the person, from 0 to 255; and the background, continued behind them."""
    outside = distance_outside(person) / width(face)
    if (far := outside > _FAR).sum() < 16:
        return np.full(outside.shape, 255, np.uint8), picture
    fine, broad = (
        cv2.GaussianBlur(picture.astype(np.float32), (0, 0), share * width(face)) for share in (0.008, 0.025)
    )
    busy = _spread(np.abs(fine - broad), far).mean(2)
    plain = ramp(cv2.GaussianBlur(busy, (0, 0), 0.05 * width(face)), 1.6, 0.6)
    outside = (outside - plain * _PLAIN_MARGIN) / (1 + plain * _PLAIN_SPREAD)
    behind = _spread(picture, far | (outside > _MARGIN + _FEATHER))
    hidden = ramp(outside, _MARGIN + _FEATHER, _MARGIN)[..., None]
    cover = 255 * ramp(outside, _MARGIN + 1.5 * _FEATHER, _MARGIN + 0.5 * _FEATHER)
    return as_bytes(cover), as_bytes(picture + hidden * (behind - picture))
