"""The creases of a frown. Landmarks cannot tell drawn brows from low ones, but only drawn ones crease the skin."""

import cv2
import numpy as np

from reenact.face.landmarks import fit_similarity, transform
from reenact.face.layout import ANCHORS, NOSE_ROOT
from reenact.face.warp import resample
from reenact.plumbing.arrays import Picture, Points
from reenact.tracking.light import grey

# A patch of the upper face, small enough that a poor webcam shows in it what a studio camera does.
_SIDE = 96
_EYE_CORNERS = np.array([(16.0, 44.0), (80.0, 44.0)])
_BETWEEN_BROWS, _FOREHEAD = np.s_[27:38], np.s_[14:24]  # rows; the bridge of a pair of glasses lies below both
_NARROW, _BROAD = 5, 12  # columns on each side of the nose, for each of those
_DARK = 10  # grey levels added before the logarithm, so that noise in a shadow makes no crease
_SMOOTH = 0.005  # the curvature that plain skin has in a sharp photo


def furrow(picture: Picture, face: Points) -> float:
    """The logarithm of how much more creased the skin between the brows is than the forehead.

    Age, a fringe and a noisy camera mark both alike, and so count for little.
    """
    matrix = fit_similarity(face[ANCHORS], _EYE_CORNERS)
    light = np.log(grey(resample(picture, matrix, _SIDE))[: _SIDE // 2].astype(np.float32) + _DARK)
    light = cv2.GaussianBlur(light, (0, 0), 1)
    xx, yy, xy = (cv2.Sobel(light, -1, *orders, scale=1 / 4) for orders in ((2, 0), (0, 2), (1, 1)))
    valleys = np.square(((xx + yy) / 2 + np.hypot((xx - yy) / 2, xy)).clip(0))  # the Hessian's larger eigenvalue
    middle = round(float(np.clip(transform(matrix, face[NOSE_ROOT])[0], *_EYE_CORNERS[:, 0])))
    between, forehead = (
        np.sqrt(valleys[rows, middle - half : middle + half + 1].mean())
        for rows, half in ((_BETWEEN_BROWS, _NARROW), (_FOREHEAD, _BROAD))
    )
    return float(np.log((between + _SMOOTH) / (max(forehead, _SMOOTH) + _SMOOTH)))
