"""The chosen frames of some footage, as textures. Frames are counted within those chosen."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import TypeVar

import numpy as np

from reenact.lfc.fitting.footage import Footage
from reenact.lfc.head.cues import Cues, cues_of
from reenact.lfc.head.geometry import Geometry
from reenact.lfc.head.layer import Layer
from reenact.lfc.head.pixels import Pixels
from reenact.lfc.head.regression import FEW_FRAMES
from reenact.plumbing.arrays import Array
from reenact.plumbing.threads import CORES, mapped

Out = TypeVar("Out")

_BATCH = 6


class Textures:
    def __init__(self, footage: Footage, chosen: Array, count: Callable[[int], None]) -> None:
        """`count` is told of the frames as they are unwrapped."""
        self.footage, self.chosen, self._count = footage, chosen, count
        self.size, self.neutral = footage.size, footage.neutral
        self.geometry = Geometry(self.size, self.neutral, Pixels())
        self.cues = cues_of(footage.landmarks[chosen], self.neutral)
        self.few = len(chosen) < FEW_FRAMES  # separate photos, whose misfits do not average out
        self._drift: Layer | None = None

    def drifting(self, tensors: dict[str, Array]) -> "Textures":
        """The same frames, with the drift that these tensors describe taken out as well."""
        other = copy(self)
        other._drift = Layer(tensors, "drift", Pixels())
        return other

    def batches(self, numbers: Array, work: Callable[[Array, Cues], Out]) -> Iterator[tuple[Array, Out]]:
        """`work` on the textures of these frames, a few at a time and on every core, beside their numbers."""

        def batch(some: Array) -> Out:
            frames = self.chosen[some]
            cues = cues_of(self.footage.landmarks[frames], self.neutral)
            drift = self._drift.draw(cues) if self._drift else None
            return work(self.geometry.unwrap(self.footage.frames[frames], cues, drift), cues)

        groups = np.split(numbers, range(_BATCH, len(numbers), _BATCH))
        for some, result in zip(groups, mapped(batch, groups, CORES), strict=True):
            self._count(len(some))
            yield some, result

    def each(self, numbers: Array, work: Callable[[Array], Array] = lambda texture: texture) -> Array:
        return np.array(
            [one for _, some in self.batches(numbers, lambda many, _: list(map(work, many))) for one in some]
        )
