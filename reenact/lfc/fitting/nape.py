"""Making up the neck and the hair that lie behind a face, from those that show round it.

Lengths are in face widths, with x across the level face from the neck's axis, and y down it.
"""

import cv2
import numpy as np

from reenact.face.landmarks import outline, ramp, transform, width
from reenact.face.solid import Solid
from reenact.face.warp import pixel_grid, sample
from reenact.lfc.fitting.matte import distance_outside, hull
from reenact.lfc.fitting.spreading import spread
from reenact.lfc.head.pixels import as_bytes, mixed
from reenact.plumbing.arrays import Array

_SKULL = (-0.2, 0.56)  # a y, and half of the skull's width there. From it the outline curves in to the neck's.
_NECK_AT, _NECK_HALF = (0.55, 0.7), (0.25, 0.5)  # the y between which the neck is measured; and its half width's limits
_TOP, _BOTTOM = (-0.5, -0.35), (0.95, 0.8)  # the y over which the sheet fades
_BESIDE_JAW = (-0.045, 0.015), (0.26, 0.14)  # from the face: over which the head's own neck dissolves, and comes back
_BELOW_EAR, _ASIDE = (0.25, 0.35), (0.15, 0.28)  # the y and the x from which it does
_EDGE = 0.012  # its softness
_HAIRLINE, _HAIRLINE_SLOPE = (0.2, 0.36), 1.0  # the y over which hair gives way to neck, which is higher by the ear
_SHADOW = 0.15  # the share of the light that the neck has lost at the height of the skull
_NECK = (0.45, 0.85)  # the y between which the neck is seen; lower lies the collar
_HAIR = -0.2  # and above which the hair is
_JAW_SHADOW, _PAST_FOREHEAD = 0.04, 0.07  # from the face, within which neither is trusted
_USUAL_GRAIN = 1.5  # times its median. Anything stronger is a mole or a necklace, which must not repeat.
_GRAIN = 0.01  # finer detail than this is repeated from the skin and the hair that show


def fit_nape(layer: Array, solid: Solid) -> Array:
    """(size, size, 5), as `Nape` takes it, for a person's RGBA layer."""
    size, unit = len(layer), width(solid.neutral)
    x, y = (transform(solid.to_level, pixel_grid(size)) - (solid.neck[0], 0)).transpose(2, 0, 1)
    person, colours = layer[..., 3] > 127, layer[..., :3].astype(np.float32)
    away = cv2.GaussianBlur(distance_outside(hull(outline(solid.neutral), size)), (0, 0), _GRAIN * unit) / unit
    at_neck = (y > _NECK_AT[0]) & (y < _NECK_AT[1]) & (np.abs(x) < _NECK_HALF[1])
    left, right = (_NECK_HALF[1] * (person & side).sum() / max(1, side.sum()) for side in (at_neck & (x < 0), at_neck & (x > 0)))
    neck_half = np.where(x < 0, left, right).clip(*_NECK_HALF)
    upward = ramp(y, _NECK_AT[0], _SKULL[0])
    beside = np.abs(x) - neck_half - upward * (_SKULL[1] - neck_half)

    bare = person & (away > _JAW_SHADOW) & (y > _NECK[0]) & (beside < _JAW_SHADOW)
    neck = _continued(colours, bare & (y < _NECK[1]), unit)
    neck = mixed(neck * (1 - _SHADOW * upward[..., None]), colours, ramp(away, 0, 2 * _JAW_SHADOW) * ramp(y, *_NECK_AT))
    hair = _continued(colours, _least_like(colours, person & (away > _PAST_FOREHEAD) & (y < _HAIR), away < 0), unit)
    tufts = (hair - cv2.GaussianBlur(hair, (0, 0), _GRAIN * unit)).mean(2)
    made_up = ramp(beside + upward * _EDGE * (tufts / (tufts.std() + 1e-6)), _EDGE, -_EDGE)
    cover = made_up + ramp(y, *_NECK_AT) * (layer[..., 3] / 255 * ramp(beside, 3 * _JAW_SHADOW, 2 * _JAW_SHADOW) - made_up)
    cover *= ramp(y, *_TOP) * ramp(y, *_BOTTOM) * np.maximum(ramp(y, _SKULL[0], 0), cv2.blur(1.0 * person, (5, 5)))
    through = ramp(away, *_BESIDE_JAW[0]) * ramp(away, *_BESIDE_JAW[1]) * ramp(y, *_BELOW_EAR) * ramp(np.abs(x), *_ASIDE)
    through *= ramp(beside, 2 * _JAW_SHADOW, _JAW_SHADOW) * ramp(y, _BOTTOM[1], _NECK_AT[1])
    sheet = np.dstack([mixed(hair, neck, ramp(y + _HAIRLINE_SLOPE * -beside, *_HAIRLINE)), 255 * cover, 255 * through])
    return as_bytes(sheet * (cv2.dilate(cover + through, np.ones((5, 5))) > 0)[..., None])


def _least_like(colours: Array, among: Array, face: Array) -> Array:
    """The half of some pixels that is least like the face. The others may be temples, ears, or a shine on the hair."""
    if not among.any():
        return among
    unlike = np.abs(cv2.blur(colours, (5, 5)) - np.median(colours[face][::16], 0)).sum(2)
    return among & (unlike >= np.median(unlike[among]))


def _continued(colours: Array, known: Array, unit: float) -> Array:
    """The known pixels' colours everywhere, with the grain of the largest square of them."""
    if not known.any():
        return colours
    room = cv2.distanceTransform(np.pad(known, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    _, half, _, (x, y) = cv2.minMaxLoc(room)
    patch = colours[y - int(half) + 1 : y + int(half), x - int(half) + 1 : x + int(half)]
    grain = patch - cv2.GaussianBlur(patch, (0, 0), _GRAIN * unit)
    most = _USUAL_GRAIN * np.median(np.abs(grain))
    grain = sample(grain.clip(-most, most), pixel_grid(len(colours)))
    return cv2.GaussianBlur(spread(colours, known), (0, 0), _GRAIN * unit) + grain
