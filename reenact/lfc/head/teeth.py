"""The inside of a mouth that the footage does not show: upper teeth on the skull, lower on the jaw, dark between.

Lengths are in face widths. The teeth stand on an arch behind the lips, so they slide against those in a turn.
"""

import cv2
import numpy as np

from reenact.face import units
from reenact.face.landmarks import inverse, ramp, similarity, transform
from reenact.face.layout import NOSE_BASE, UPPER_LIP
from reenact.face.pose import Pose
from reenact.face.warp import pixel_grid
from reenact.lfc.head.cues import Cues
from reenact.lfc.head.lips import PARTED
from reenact.lfc.head.pixels import mixed, sampled
from reenact.lfc.head.surface import Surface
from reenact.plumbing.arrays import Array

# A picture of the upper teeth covers this. Its origin is the middle of the upper lip in a broad smile.
EXTENT = np.array([(-0.26, -0.04), (0.26, 0.12)])
EDGE = 0.071  # the biting edge of the front teeth
_LIFT = (-0.045, 0.004)  # the row's origin from the lip: teeth stay in sight when it drops, and gums out of it
_BEHIND_LIP, _ARCH = 0.03, 3.0  # the front teeth's depth, and the others' for each square length to the side
_SIDES_SPREAD = 1.2  # a mouth stretched wider than the smiles that the row came from shows more of its sides
_UPPER_BOW, _LOWER_BOW = 0.35, 0.8  # of each row's edge, for each square length to the side
_LOWER_WIDTH, _LOWER_HEIGHT, _LOWER_LIGHT = 1.15, 0.8, 0.8  # the lower teeth are the upper ones, mirrored, by these
_LOWER_SHOWN = (0.002, 0.024, 0.03, 0.02)  # of them over the lip: always; in a smile; with that lip pulled down; agape
_POUT, _HIDDEN_BY_POUT = 0.6, 0.035  # the `Cues.smile` below 0 at which lips stand out in full, and how much they hide
_LEAST_LIGHT, _LIT_FROM = 0.45, 0.075  # between lips that have just parted; and the opening that lets it all in
_CLOSED = (0.0, 0.014)  # openings over which anything inside comes to show
_TONGUE = (0.06, 0.2)  # and the tongue
_TONGUE_HEIGHT, _TONGUE_WIDTH = 0.5, 0.9  # as shares of the gap's
_LOWER_DOWN = units.named("mouthLowerDown")
_LIP_EDGE = 0.005  # its softness, beyond that of a pixel


class Teeth:
    def __init__(self, tensors: dict[str, Array], surface: Surface) -> None:
        self._surface, self._row = surface, tensors["teeth.row"].astype(np.float32)
        self._drop, self._scale = (float(tensors[f"teeth.{name}"][0]) for name in ("drop", "scale"))
        self._throat, self._tongue = tensors["teeth.inside"].astype(np.float32)
        self._depth = float(surface.solid.points[UPPER_LIP, 2].mean()) - _BEHIND_LIP

    def _read(self, x: Array, y: Array) -> Array:
        scale = (np.array(self._row.shape[1::-1]) / (EXTENT[1] - EXTENT[0])).tolist()
        left, top = EXTENT[0].tolist()
        return sampled(self._row, cv2.merge([(x - left) * scale[0] - 0.5, (y - top) * scale[1] - 0.5]))

    def _on_arch(self, box: tuple[slice, slice], pose: Pose, face: Array) -> tuple[Array, Array]:
        """Where on the picture of the upper teeth each pixel's line of sight falls."""
        unposed = inverse(similarity(pose.scale, pose.roll, np.zeros(2), pose.position))
        to_level = self._surface.solid.to_level
        matrix = np.c_[unposed[:, :2] @ to_level[:, :2], transform(unposed, to_level[:, 2])].astype(np.float32)
        across, down = cv2.split(cv2.transform(pixel_grid(self._surface.size)[box], matrix))
        (cy, cp), (sy, sp) = (f([pose.yaw, pose.pitch]).tolist() for f in (np.cos, np.sin))
        middle, lip = face[UPPER_LIP].mean(0).tolist()
        middle = (middle + float(self._surface.solid.points[UPPER_LIP, 0].mean())) / 2  # lips slide over the teeth
        across -= cy * middle + sy * self._depth
        x = 2 * across / (cy + np.sqrt((cy * cy - 4 * sy * _ARCH * across).clip(0)))
        y = (down - sp * (cy * (self._depth - _ARCH * x * x) - sy * (x + middle))) / cp
        top = lip + float(np.clip(self._drop - (lip - face[NOSE_BASE, 1].mean()), *_LIFT))
        x /= self._scale
        return x / (1 + _SIDES_SPREAD * abs(x)), (y - top) / self._scale

    def draw(
        self, layer: Array, at: Array, places: Array, cues: Cues, unknown: float
    ) -> tuple[tuple[slice, slice], Array]:
        """Fill the `unknown` share of one face's mouth, in place. Returns where, and how much of each pixel.

        `at` is each pixel's place on the texture, and `places` are the surface's vertices.
        """
        box = self._surface.round_lips(places)
        opening, smile = float(cues.opening[0]), float(cues.smile[0].clip(0, 1))
        pout = float(np.clip(-cues.smile[0] / _POUT, 0, 1))
        if not layer[box].size:
            return box, np.zeros(layer[box].shape[:2], np.float32)
        u, under, over = cv2.split(sampled(self._surface.gap, at[box]))
        stretch = np.where(np.minimum(under, over) > 0, np.float32(opening / PARTED), np.float32(1))
        under, over = under * stretch, over * stretch
        x, y = self._on_arch(box, cues.stances[0].pose, cues.faces[0])

        # The tongue is a mound in the lower half, lit in front and lost in the dark behind.
        height = over / (_TONGUE_HEIGHT * opening + 1e-6)
        tongue = ramp(np.square(height) + np.square(u / _TONGUE_WIDTH), 1.1, 0.2) * float(
            ramp(np.array(opening), *_TONGUE)
        )
        inside = mixed(self._throat, self._tongue, tongue)
        bared = float(cues.stances[0].values[_LOWER_DOWN].mean())
        shown = float(np.dot(_LOWER_SHOWN, (1, smile, bared, opening))) * (1 - pout) - _HIDDEN_BY_POUT / 2 * pout
        lower = self._read(_LOWER_WIDTH * x, EDGE + _LOWER_HEIGHT * (over - shown) - _LOWER_BOW * x * x)
        upper = self._read(x, y - _UPPER_BOW * x * x + _HIDDEN_BY_POUT * pout)
        inside = mixed(mixed(inside, _LOWER_LIGHT * lower[..., :3], lower[..., 3]), upper[..., :3], upper[..., 3])
        light = _LEAST_LIGHT + (1 - _LEAST_LIGHT) * float(ramp(np.array(opening + 0.02 * smile), 0, _LIT_FROM))
        inside *= (light * ramp(abs(u), 1.25, 0.55) * (0.6 + 0.4 * ramp(under, -0.004, 0.02)))[..., None]

        soft = _LIP_EDGE + 0.6 / self._surface.unit
        cover = ramp(np.minimum(under, over) / soft, -1, 1) * ramp(abs(u), 1.02, 0.92)
        cover *= unknown * float(ramp(np.array(opening), *_CLOSED))
        layer[box][..., :3] = mixed(layer[box][..., :3], inside, cover)
        return box, cover
