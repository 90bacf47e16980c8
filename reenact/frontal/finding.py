"""The landmark feature-based method: finding where the global pathway has drawn the eyes, nose and mouth."""

import numpy as np
import torch
from torch import Tensor

from reenact.face.landmarks import inverse, transform
from reenact.face.shapes import shapes
from reenact.frontal.layout import MARGIN, TEMPLATE, View, centres_of
from reenact.lfc.gan.networks import from_network
from reenact.tracking import dlib_faces
from reenact.tracking.light import grey

_REACH = 10  # pixels from the template. Early in training the picture is no face, and the predictor answers anyway.


def found_centres(pictures: Tensor) -> Tensor:
    """(batch, 4, 2) whole pixels."""
    usual = View.of(np.zeros((MARGIN, MARGIN, 3), np.uint8), 100 * shapes().mean).face
    centres = []
    for picture in from_network(pictures).cpu().numpy():
        patch, matrix = dlib_faces.cut_patch(grey(np.ascontiguousarray(picture)), usual)
        centres.append(centres_of(transform(inverse(matrix), dlib_faces.predict(patch, mirrored=False))))
    return torch.from_numpy(np.array(TEMPLATE) + np.clip(np.array(centres) - TEMPLATE, -_REACH, _REACH))
