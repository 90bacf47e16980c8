"""The inside of a mouth that the footage does not show: upper teeth on the skull, lower on the jaw, dark between."""

import numpy as np

from reenact.face.landmarks import as_complex, ramp
from reenact.face.layout import NOSE_BASE, UPPER_LIP
from reenact.lfc.head.cues import Cues
from reenact.lfc.head.geometry import Window
from reenact.lfc.head.lips import Lips
from reenact.lfc.head.pixels import Grid, Pixels, mixed
from reenact.plumbing.arrays import Array

# A picture of the upper teeth covers this, in face widths. Its origin is the middle of the upper lip in a broad smile.
EXTENT = np.array([(-0.26, -0.04), (0.26, 0.12)])
EDGE = 0.071  # the biting edge of the front teeth


class Teeth:
    def __init__(self, tensors: dict[str, Array], face_width: float, pixels: Pixels) -> None:
        self._pixels, self._row = pixels, pixels.put(tensors["teeth.row"][None])
        self._drop = float(tensors["teeth.drop"][0])
        self._side = 0.6 * face_width
        self._scale = float(tensors["teeth.scale"][0])
        self._throat, self._tongue = pixels.put(tensors["teeth.inside"])

    def _read(self, x: Grid, y: Grid) -> Grid:
        scale = (np.array(self._row.shape[2:0:-1]) / (EXTENT[1] - EXTENT[0])).tolist()
        left, top = EXTENT[0].tolist()
        return self._pixels.sample(self._row, (x - left) * scale[0] - 0.5, (y - top) * scale[1] - 0.5)

    def draw(self, pictures: Grid, cues: Cues, lips: Lips, unknown: Array) -> tuple[Window, Grid] | None:
        """Fill the `unknown` share of each mouth, in place. Returns where, and how much of each pixel, if any."""
        unknown = unknown * ramp(cues.opening, 0, 0.012)
        if not unknown.any():
            return None
        points, unit = as_complex(cues.points), np.abs(cues.head)
        lip = points[:, UPPER_LIP].mean(1)
        lift = (self._drop - ((lip - points[:, NOSE_BASE].mean(1)) / cues.head).imag).clip(-0.045, 0.004)
        origin, across = lip + 1j * lift * cues.head, 1 / (self._scale * cues.head)
        shown = 0.008 + 0.024 * cues.smile.clip(0, 1) + 0.06 * cues.opening  # of the lower teeth
        light = 0.45 + 0.55 * ramp(cues.opening + 0.02 * cues.smile.clip(0), 0, 0.075)
        numbers = [origin.real, origin.imag, across.real, across.imag, shown, light, unknown, unit, cues.opening]
        ox, oy, ax, ay, shown, light, unknown, scale, opening = self._pixels.put(np.array(numbers)[..., None, None])

        window = Window(lips.middle + 0.07 * lips.down, self._side, pictures.shape[1], self._pixels)
        u, under, over = lips.gap(window.x, window.y)
        x, y = window.x - ox, window.y - oy
        x, y = x * ax - y * ay, x * ay + y * ax
        # A mouth stretched wider than the smiles that the row came from shows more of its sides.
        x = x / (1 + 1.2 * abs(x))
        tongue = ramp(over, 0.085, 0.02) * ramp(abs(u), 0.85, 0.2) * ramp(opening, 0.07, 0.16)
        inside = mixed(self._throat, self._tongue, tongue)
        lower, upper = self._read(1.15 * x, EDGE + 0.8 * (over - shown) - 0.8 * x * x), self._read(x, y - 0.35 * x * x)
        inside = mixed(mixed(inside, 0.72 * lower[..., :3], lower[..., 3]), upper[..., :3], upper[..., 3])
        inside *= (light * ramp(abs(u), 1.25, 0.55) * (0.6 + 0.4 * ramp(under, -0.004, 0.02)))[..., None]

        soft = 0.005 + 0.6 / scale
        cover = unknown * ramp(self._pixels.xp.minimum(under, over) / soft, -1, 1) * ramp(abs(u), 1.02, 0.92)
        seen = pictures[window.index]
        seen[..., :3] = mixed(seen[..., :3], inside, cover)
        pictures[window.index] = seen
        return window, cover
