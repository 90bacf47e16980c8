"""Two ways to a rough mask of the people in a picture of `SIDE` pixels: MediaPipe's network, and GrabCut."""

import logging

import cv2
import numpy as np

from reenact.face import weights
from reenact.face.landmarks import outline, transform, upright, width
from reenact.face.layout import CHIN_TIP
from reenact.face.warp import pixel_grid
from reenact.lfc.fitting.flow import reduced
from reenact.plumbing.arrays import Array, Picture, Points
from reenact.plumbing.litert import Network

log = logging.getLogger(__name__)

SIDE = 256  # pixels: the network's input
_CUT_SIDE = 160  # pixels, at which GrabCut takes a fraction of a second
_LEAST_BACKGROUND = 100  # pixels, for GrabCut to learn its colours from


def by_network(picture: Picture) -> Array | None:
    """None on a machine that lacks the weights or LiteRT. Nothing is downloaded."""
    if (path := weights.SEGMENTER.local()) is None:
        return None
    try:
        network = Network(path.read_bytes())
        # The network errs differently on the mirror image, so the mean of the two is better than either.
        straight, mirrored = (network(view, 1 / 255)[0] for view in (picture, picture[:, ::-1]))
    except (ImportError, RuntimeError) as problem:  # its last layer is a custom op, which only XNNPACK runs
        log.debug("GrabCut stands in for the segmenter: %s", problem)
        return None
    return (straight + mirrored[:, ::-1]) / 2 > 0.5


def by_grabcut(picture: Picture, face: Points) -> Array:
    """GrabCut, from where a head and shoulders can be expected. The shapes are in face widths."""
    size, face = len(picture), face * _CUT_SIDE / len(picture)
    x, y = transform(upright(face, 1.0, np.zeros(2)), pixel_grid(_CUT_SIDE)).transpose(2, 0, 1)
    aside, below_chin = ((pixel_grid(_CUT_SIDE) - face[CHIN_TIP]) / width(face)).transpose(2, 0, 1)
    head, aside = np.hypot(x / 0.64, (y + 0.1) / 0.86), np.abs(aside)
    seeds = np.full((_CUT_SIDE, _CUT_SIDE), cv2.GC_PR_BGD, np.uint8)
    seeds[(np.hypot(x / 1.1, np.minimum(0, y) / 1.35) > 1) & (below_chin < -0.15)] = cv2.GC_BGD
    seeds[(head < 1) | (below_chin > 0.55 * (aside - 0.45))] = cv2.GC_PR_FGD
    skull = np.hypot(x / 0.42, (y + 0.12) / 0.6) < 1
    body = (below_chin > -0.1) & (aside < 0.25) | (below_chin > 0.35 + 0.3 * aside) & (aside < 0.8)
    seeds[skull | body] = cv2.GC_FGD
    cv2.fillConvexPoly(seeds, cv2.convexHull(np.round(outline(face)).astype(np.int32)), (cv2.GC_FGD,))
    if np.isin(seeds, (cv2.GC_BGD, cv2.GC_PR_BGD)).sum() < _LEAST_BACKGROUND:  # the head fills the picture
        return np.ones((size, size), bool)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(reduced(picture, _CUT_SIDE), seeds, (0, 0, 0, 0), *models, 3, cv2.GC_INIT_WITH_MASK)
    found: Array = np.isin(seeds, (cv2.GC_FGD, cv2.GC_PR_FGD)).astype(np.float32)
    found = cv2.morphologyEx(found, cv2.MORPH_CLOSE, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7)))
    return cv2.resize(cv2.GaussianBlur(found, (0, 0), 1), (size, size)) > 0.5
