"""Bringing the tensors of a format 2 target up to format 3.

Its texture is the person seen from the front, with their lips parted, as format 3's is. What it lacks is the head.
"""

import cv2
import numpy as np

from reenact.face.landmarks import width
from reenact.face.solid import Solid
from reenact.lfc.fitting.nape import fit_nape
from reenact.lfc.fitting.relief import fit_relief
from reenact.lfc.head import creases
from reenact.plumbing.arrays import Array


def from_format_2(tensors: dict[str, Array]) -> dict[str, Array]:
    if "prior.texture" not in tensors:
        return tensors
    solid, texture = Solid(tensors["neutral"]), tensors["prior.texture"]
    head = {
        "relief": fit_relief(texture[..., 3] > 254, solid),
        "nape": fit_nape(texture, solid),
        "smile.picture": np.zeros(tensors["prior.face.basis"].shape[1:], np.float16),
        "smile.shown": np.zeros(2),
        "creases.shown": np.zeros((creases.COUNT, 2)),
    }
    return tensors | {f"prior.{name}": value for name, value in head.items()}
