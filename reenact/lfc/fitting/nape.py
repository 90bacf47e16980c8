"""Making up the neck and the hair that lie behind a face, from those that show round it.

Lengths are in face widths, with x across the level face from the neck's axis, and y down it.
"""

import cv2
import numpy as np

from reenact.face.landmarks import outline, ramp, transform, width
from reenact.face.layout import CHEEKBONES
from reenact.face.solid import Solid
from reenact.face.warp import pixel_grid, sample
from reenact.lfc.fitting.matte import distance_outside, hull
from reenact.lfc.fitting.spreading import spread
from reenact.lfc.head.pixels import as_bytes, mixed
from reenact.plumbing.arrays import Array

_SKULL = (-0.2, 0.52)  # a y, and half of the skull's width there. From it the outline curves in to the neck's.
_NECK_AT, _NECK_HALF = (0.55, 0.7), (0.3, 0.45)  # the y between which the neck is measured; and its half width's limits
_TOP, _BOTTOM = (-0.5, -0.35), (0.82, 0.7)  # the y over which the sheet fades
_EDGE = (0.01, 0.025)  # its softness, at the neck and in the hair
_BESIDE_JAW = (-0.04, 0.015), (0.2, 0.1)  # from the face: over which the head's own neck dissolves, and comes back
_BELOW_EAR, _ASIDE = (0.23, 0.3), (0.15, 0.28)  # the y and the x from which it does
_HIDDEN_SIDE = (0.25, 0.1)  # radians by which a side is turned away at rest. Past the first, its outline is the cheek.
_LONG_HAIR = (0.55, 0.4)  # the share of the space beside the jaw that it fills
_HAIRLINE = (0.2, 0.36)  # the y over which hair gives way to neck at the outline; it is higher toward the ear
_SHADOW, _HAIR_LIGHT = 0.2, 0.75  # the share of the light that the neck has lost by the skull; and that the hair keeps
_NECK = (0.45, 0.9)  # the y between which the neck is seen; lower lies the collar
_HAIR = -0.2  # and above which the hair is
_JAW_SHADOW, _PAST_FOREHEAD = 0.04, 0.07  # from the face, within which neither is trusted
_SKIN_HUE, _SKIN_LIGHT = 0.07, (0.3, 1.4)  # how far a neck's shares of each colour are from the cheeks'; and its light
_BARE = 0.15  # of what lies below the jaw. With less skin than this, a scarf or a beard goes on behind it.
_USUAL_GRAIN = 1.0  # times its median. Anything stronger is a mole or a necklace, which must not repeat.
_GRAIN = 0.01  # finer detail than this is repeated from the skin and the hair that show


def fit_nape(layer: Array, solid: Solid) -> Array:
    """(size, size, 5), as `Nape` takes it, for a person's RGBA layer."""
    size, unit = len(layer), width(solid.neutral)
    x, y = (transform(solid.to_level, pixel_grid(size)) - (solid.neck[0], 0)).astype(np.float32).transpose(2, 0, 1)
    person, colours = layer[..., 3] > 127, layer[..., :3].astype(np.float32)
    away = cv2.GaussianBlur(distance_outside(hull(outline(solid.neutral), size)), (0, 0), _GRAIN * unit) / unit
    cheeks = hull(solid.neutral[CHEEKBONES], size)
    skin = np.median(colours[cheeks][::4], 0) + 1 if cheeks.any() else np.ones(3)

    below = person & (away > _JAW_SHADOW) & (y > _NECK[0]) & (y < _NECK[1]) & (np.abs(x) < _NECK_HALF[1])
    bare = _like(colours, below, skin)
    at_neck = (y > _NECK_AT[0]) & (y < _NECK_AT[1]) & (np.abs(x) < _NECK_HALF[1])
    left, right = (
        (side & (bare | (away < _JAW_SHADOW))).sum() / max(1, side.sum())
        for side in (at_neck & (x < 0), at_neck & (x > 0))
    )
    half, upward = (_NECK_HALF[1] * np.where(x < 0, left, right)).clip(*_NECK_HALF), ramp(y, _NECK_AT[0], _SKULL[0])
    beside = np.abs(x) - half - upward * (_SKULL[1] - half)
    real = ramp(away, 0, _JAW_SHADOW) * ramp(y, _BELOW_EAR[1], _BELOW_EAR[1] + 2 * _JAW_SHADOW)

    neck = cv2.GaussianBlur(spread(colours, bare), (0, 0), _JAW_SHADOW * unit) if bare.any() else colours
    neck = (neck + _grain(colours, bare, unit)) * (1 - _SHADOW * upward[..., None])
    hair = _hair(colours, person & (away > _PAST_FOREHEAD) & (y < _HAIR), skin, unit)
    painted = mixed(mixed(hair, neck, ramp(y - beside, *_HAIRLINE)), colours, real)

    made_up = ramp(beside / (_EDGE[0] + upward * (_EDGE[1] - _EDGE[0])), 1, -1)
    cover = made_up + real * (layer[..., 3] / 255 * ramp(away, 1.2 * _BESIDE_JAW[1][0], _BESIDE_JAW[1][0]) - made_up)
    cover *= ramp(y, *_TOP) * ramp(y, *_BOTTOM) * np.maximum(real, cv2.blur(1.0 * person, (5, 5)))
    through = ramp(away, *_BESIDE_JAW[0]) * ramp(away, *_BESIDE_JAW[1]) * ramp(abs(x), *_ASIDE)
    through *= ramp(y, *_BELOW_EAR) * ramp(y, *_NECK_AT[::-1]) * ramp(np.sign(x) * solid.facing.yaw, *_HIDDEN_SIDE)
    for side in (x < 0, x > 0):  # long hair hides the neck, and simply stretches
        beside_jaw = person[
            side & (away > _JAW_SHADOW) & (away < _BESIDE_JAW[1][0]) & (y > _BELOW_EAR[0]) & (y < _NECK[0])
        ]
        through[side] *= ramp(beside_jaw.sum() / np.maximum(1, beside_jaw.size), *_LONG_HAIR)
    sheet = np.dstack([painted, 255 * cover, 255 * through])
    return as_bytes(sheet * (cv2.dilate(cover + through, np.ones((5, 5))) > 0)[..., None])


def _like(colours: Array, among: Array, skin: Array) -> Array:
    """Those of some pixels that are skin; or all of them, if few are."""
    seen, found = cv2.blur(colours, (3, 3))[among] + 1, among.copy()
    light = seen.sum(1) / skin.sum()
    hue = np.abs(seen / seen.sum(1, keepdims=True) - skin / skin.sum()).max(1)
    found[among] = (hue < _SKIN_HUE) & (light > _SKIN_LIGHT[0]) & (light < _SKIN_LIGHT[1])
    return found if found.sum() > _BARE * among.sum() else among


def _hair(colours: Array, among: Array, skin: Array, unit: float) -> Array:
    """From the half of some pixels that is least like the skin. The others may be temples, ears, or a shine."""
    if not among.any():
        return np.broadcast_to(_HAIR_LIGHT * skin, colours.shape)
    unlike = np.abs(cv2.blur(colours, (5, 5)) - skin).sum(2)
    return _HAIR_LIGHT * np.median(colours[among & (unlike >= np.median(unlike[among]))], 0) + _grain(
        colours, among, unit
    )


def _grain(colours: Array, known: Array, unit: float) -> Array:
    """That of the largest square of known pixels, repeated over the whole picture."""
    if not known.any():
        return np.zeros_like(colours)
    room = cv2.distanceTransform(np.pad(known, 1).astype(np.uint8), cv2.DIST_C, 3)[1:-1, 1:-1]
    _, half, _, (x, y) = cv2.minMaxLoc(room)
    patch = colours[y - int(half) + 1 : y + int(half), x - int(half) + 1 : x + int(half)]
    grain = patch - cv2.GaussianBlur(patch, (0, 0), _GRAIN * unit)
    most = _USUAL_GRAIN * np.median(np.abs(grain))
    return sample(grain.clip(-most, most), pixel_grid(len(colours)))
