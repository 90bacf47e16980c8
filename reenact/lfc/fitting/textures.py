"""The chosen frames of some footage, as textures. Frames are counted within those chosen."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import TypeVar

import numpy as np

from reenact.aflc.motion import Motion
from reenact.lfc.fitting.footage import Footage
from reenact.lfc.fitting.matte import person_in
from reenact.lfc.fitting.relief import fit_relief
from reenact.lfc.head.cues import POSE, Cues, cues_of
from reenact.lfc.head.layer import Layer
from reenact.lfc.head.pixels import as_bytes
from reenact.lfc.head.posing import Posing
from reenact.lfc.head.regression import FEW_FRAMES
from reenact.lfc.head.surface import Surface
from reenact.plumbing.arrays import Array
from reenact.plumbing.threads import CORES, mapped

Out = TypeVar("Out")


def _cues(track: Array, posing: Posing) -> Cues:
    return cues_of([posing.stance(Motion.fitted(points, posing.solid.neutral)) for points in track], posing.solid)


class Textures:
    def __init__(self, footage: Footage, chosen: Array, count: Callable[[int], None]) -> None:
        """`count` is told of the frames as they are unwrapped."""
        self.footage, self.chosen, self._count = footage, chosen, count
        self.size, self.neutral, posing = footage.size, footage.neutral, Posing(footage.neutral)
        self.cues = _cues(footage.landmarks[chosen], posing)
        self.few = len(chosen) < FEW_FRAMES  # separate photos, whose misfits do not average out
        self._drift: Layer | None = None

        # The skull's shape needs the person's outline. Depth hardly matters in the frame that is nearest to their rest.
        nearest = int(np.linalg.norm(self.cues.features["face"][:, :POSE], axis=1).argmin())
        self.surface = Surface(self.size, posing.solid, fit_relief(np.ones((self.size,) * 2, bool), posing.solid))
        self.person = person_in(as_bytes(self.each(np.array([nearest]))[0]), self.neutral)
        self.relief = fit_relief(self.person, posing.solid)
        self.surface = Surface(self.size, posing.solid, self.relief)

    def drifting(self, tensors: dict[str, Array]) -> "Textures":
        """The same frames, with the drift that these tensors describe taken out as well."""
        other = copy(self)
        other._drift = Layer(tensors, "drift")
        return other

    def of(self, others: Array) -> "Textures":
        """Other frames of the footage, on the same head."""
        other = copy(self)
        other.chosen, other.cues = others, _cues(self.footage.landmarks[others], Posing(self.neutral))
        return other

    def through(self, numbers: Array, work: Callable[[Array, Cues, Array], Out]) -> Iterator[Out]:
        """`work` on each of these frames' texture, cues and vertices, on every core."""

        def one(number: int) -> Out:
            cues = self.cues.of(number)
            drift = self._drift.draw(cues)[0] if self._drift else None
            places = self.surface.posed(cues.stances[0], float(cues.opening[0]), drift)
            return work(self.surface.unwrap(self.footage.frames[self.chosen[number]], places), cues, places)

        for result in mapped(one, numbers.tolist(), CORES):
            self._count(1)
            yield result

    def each(self, numbers: Array, work: Callable[[Array], Array] = lambda texture: texture) -> Array:
        return np.array(list(self.through(numbers, lambda texture, *_: work(texture))))
