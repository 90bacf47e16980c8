"""Taking a smile's folds out of the skin, where the generic smile does not account for them."""

import cv2
import numpy as np

from reenact.face.landmarks import ramp, transform, width
from reenact.face.layout import EYES, MOUTH_CORNERS, NOSE_BASE, NOSE_BRIDGE, NOSE_WINGS, OUTER_LIPS
from reenact.face.solid import Solid
from reenact.face.warp import pixel_grid
from reenact.lfc.fitting.matte import soft_hull
from reenact.lfc.head.pixels import mixed
from reenact.plumbing.arrays import Array

# Lengths are in face widths.
_PORES, _FOLDS = 0.0035, 0.06  # shading between these sizes is evened out
_DEEPEST_PORE = 2.5  # times the usual one. A deeper line is the bottom of a fold.
_FULLY_FROM = 0.45  # of a broad smile
_EVENED = 0.85  # the share of it that goes. Every face at rest keeps some.
_BESIDE_NOSE, _BESIDE_MOUTH, _BELOW_MOUTH = 0.09, 0.15, 0.13  # how far a smile's folds reach
_DARK = 8  # grey levels added before the logarithm, so that noise in a shadow makes no fold
# Stubble and wrinkles stay. They have so many times the grain of the smoothest skin, judged over a tuft's width.
_STUBBLE, _SMOOTHEST, _TUFT, _NOISE = (1.5, 2.6), 0.25, 0.035, 0.004
_HAIR = (0.35, 0.6)  # logarithms by which a pixel is darker than the skin round it, over which it is hair or a frame


def unsmiled(texture: Array, solid: Solid, between_lips: Array, smile: float) -> Array:
    """An RGB texture with the skin beside the nose and the mouth evened out, as far as it showed a smile."""
    if smile <= 0:
        return texture
    unit, skin = width(solid.neutral), _skin(solid, between_lips)
    if not (skin > 0.9).any():
        return texture
    light = np.log(texture.clip(0) + _DARK)

    def blurred(weight: Array, wide: float) -> Array:
        total = cv2.GaussianBlur(np.dstack([light * weight[..., None], weight]), (0, 0), wide * unit)
        return total[..., :3] / (total[..., 3:] + 1e-6)

    fine = blurred(skin + 1e-3, _PORES)
    # Stubble varies in every direction, and a fold only across itself. Thick hair is dark, and wider than a fold.
    grain = np.sqrt(cv2.cornerMinEigenVal((light - fine).mean(2), max(3, round(_TUFT * unit))).clip(0))
    smooth = ramp(grain / (np.quantile(grain[skin > 0.9], _SMOOTHEST) + _NOISE), *_STUBBLE[::-1])
    darker = (blurred(skin, _FOLDS) - fine).mean(2)
    bare = cv2.GaussianBlur(smooth, (0, 0), _TUFT * unit / 4) * ramp(
        cv2.GaussianBlur(darker, (0, 0), _TUFT * unit / 2), *_HAIR[::-1]
    )
    share = _EVENED * ramp(np.array(smile), 0, _FULLY_FROM) * skin * bare * _folded(solid, len(texture))
    deepest = _DEEPEST_PORE * np.median(np.abs(light - fine)[skin > 0.9])
    even = blurred(skin * bare + 1e-4, _FOLDS) + (light - fine).clip(-deepest, deepest)
    return (np.exp(mixed(light, even, share)) - _DARK).astype(np.float32)


def _skin(solid: Solid, between_lips: Array) -> Array:
    """1 on the face, and 0 on its features."""
    face, size, unit = solid.neutral, len(between_lips), width(solid.neutral)
    rows, columns = np.nonzero(between_lips > 0.5)
    lips = np.vstack([face[OUTER_LIPS], face[OUTER_LIPS[7:]] + (0, 0.05 * unit), np.c_[columns, rows]])
    nose = np.vstack([face[NOSE_BRIDGE], face[NOSE_BASE], face[NOSE_WINGS] - (0, 0.05 * unit)])
    features = (lips, 0.004), (nose, 0.035), (face[EYES], 0.05)
    skin = soft_hull(face, size, -0.09 * unit, 0.05 * unit)
    for points, margin in features:
        skin *= 1 - soft_hull(points, size, margin * unit, 0.02 * unit)
    return skin.astype(np.float32)


def _folded(solid: Solid, size: int) -> Array:
    """1 where a smile folds the skin: from beside each nostril to below the corner of the mouth."""
    x, y = transform(solid.to_level, pixel_grid(size)).transpose(2, 0, 1)
    (left, right), wings = solid.points[MOUTH_CORNERS], solid.points[NOSE_WINGS]
    top, bottom = wings[:, 1].mean() - _BESIDE_NOSE, (left[1] + right[1]) / 2 + _BELOW_MOUTH
    aside = np.abs(x - (left[0] + right[0]) / 2) - (right[0] - left[0]) / 2
    fade = _FOLDS
    return (
        ramp(y, top - fade, top)
        * ramp(y, bottom + fade, bottom)
        * ramp(aside, _BESIDE_MOUTH + fade, _BESIDE_MOUTH)
        * ramp(aside, -2.2 * fade, -1.2 * fade)
    )
