"""Putting a result back into the picture that the target was cut from."""

import cv2
import numpy as np

from reenact.face.landmarks import inverse, ramp, transform
from reenact.plumbing.arrays import Array, Matrix, Picture

_FEATHER = 0.06  # of the square's side
_COARSE = 64


class FullFrame:
    def __init__(self, original: Picture, crop: Matrix, portrait: Picture, person: Array | None) -> None:
        """`crop` takes the original to the target's square. `person` is how much of each pixel of that they cover."""
        self._original, self._portrait, size = original, portrait, len(portrait)
        extent, corners = (
            np.array(original.shape[1::-1]),
            transform(inverse(crop), np.array([[0, 0], [size, size]]) - 0.5),
        )
        low, high = np.clip(np.round(corners + 0.5), 0, extent).astype(int)
        self._box, self._extent = np.s_[low[1] : high[1], low[0] : high[0]], (high - low).tolist()
        self._crop = np.c_[crop[:, :2], transform(crop, low)]
        self._coarse = np.c_[self._crop[:, :2], self._crop[:, 2] + 0.5] * _COARSE / size - [0, 0, 0.5]
        self._person = np.ones((_COARSE, _COARSE), np.float32) if person is None else _coarse(person > 0)
        # The square fades out at its sides, but not at one that is also the side of the original.
        steps = np.linspace(0, 1, _COARSE)
        x, y = (np.minimum(steps + (low[i] < 1), 1 - steps + (high[i] > extent[i] - 1)) / _FEATHER for i in (0, 1))
        self._edges = np.outer(ramp(y), ramp(x)).astype(np.float32)

    def pasted(self, result: Picture) -> Picture:
        """Whatever has not moved, and is not the person, stays the original's own pixels."""
        share: Array
        moved = _coarse(cv2.cvtColor(cv2.absdiff(result, self._portrait), cv2.COLOR_RGB2GRAY) > 1)
        share = cv2.blur(cv2.dilate(np.maximum(moved, self._person), np.ones((3, 3), np.uint8)), (3, 3)) * self._edges
        share, result = (
            cv2.warpAffine(x, matrix, self._extent, flags=how | cv2.WARP_INVERSE_MAP, borderMode=cv2.BORDER_REPLICATE)
            for x, matrix, how in ((share, self._coarse, cv2.INTER_LINEAR), (result, self._crop, cv2.INTER_CUBIC))
        )
        whole = self._original.copy()
        whole[self._box] = cv2.blendLinear(result, whole[self._box], share, 1 - share)
        return whole


def _coarse(mask: Array) -> Array:
    return np.ceil(cv2.resize(mask.astype(np.float32), (_COARSE, _COARSE), interpolation=cv2.INTER_AREA).clip(0, 1))
