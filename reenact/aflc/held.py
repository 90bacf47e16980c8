"""Telling an expression that is held from the shape of a face, with no other picture of it to compare.

Each unit is measured against the average resting face. Low brows, narrow eyes and a wide mouth look a little like an
expression, so each has a dead zone, learned from resting faces. An expression that is beyond doubt narrows the zones of
the units that go with it: creases between the brows those of a frown, parted lips that of a smile, and a smile that of
narrowed eyes.
"""

from dataclasses import dataclass, fields
from functools import cache

import numpy as np
from safetensors.numpy import load_file

from reenact.face import units
from reenact.face.landmarks import lip_gap, ramp
from reenact.plumbing.arrays import Array, Points
from reenact.plumbing.model_files import BUNDLED
from reenact.settings import TrackerName

FILE = BUNDLED / "resting-faces.safetensors"  # learned by `scripts/learn_rest.py`
# The units that one view can tell, in the order in which they are taken off the face.
STAGES = (
    units.named("mouthSmile"),
    units.named(
        "browDown", "browInnerUp", "eyeBlink", "eyeWide", "mouthFrown", "mouthPucker", "mouthLeft", "mouthRight"
    ),
    units.named("browOuterUp", "eyeSquint", "noseSneer"),
    units.named("mouthUpperUp"),
)
SMILE, _SQUINT = STAGES[0], units.named("eyeSquint")
_FROWN = units.named("browDown", "eyeSquint", "noseSneer", "mouthUpperUp", "mouthFrown")
_PARTED = (0.01, 0.04)  # face widths between the lips, over which teeth come to show
RECOVERY = 2.0  # how steeply a weight rises past its zone, so that a strong one is kept whole
_NARROWED = 0.7  # of a dead zone, at most. Creases alone, as age leaves them, are no frown.


@dataclass(frozen=True)
class RestingFaces:
    """Resting faces, as one tracker sees them."""

    mean: Points
    from_shape: Array  # (52, 140): each unit's weight, from a face's departure from the mean
    from_hints: Array  # (52,): and from the tracker's own guess
    zones: Array  # (52,): weights up to these are dropped
    furrows: Array  # (2,): a furrow starts to count at the first, and is beyond doubt at the second

    def apparent(self, shapes: Array, hints: Array, which: Array) -> Array:
        """(..., which): some units' weights before the dead zones, for one face or a stack of them."""
        departures = (shapes - self.mean).reshape(*shapes.shape[:-2], -1)
        seen = np.einsum("...v,uv->...u", departures, self.from_shape[which])
        return (seen + (self.from_hints * hints)[..., which]).clip(0)

    def held(self, shape: Points, hints: Array, furrow: float) -> Array:
        """(52,): the weights of the expression that a face is holding."""
        weights, sure = np.zeros((2, len(units.NAMES)))
        sure[_FROWN] = ramp(np.array(furrow), *self.furrows)
        sure[SMILE] = ramp(lip_gap(shape - self.mean), *_PARTED)
        for stage in STAGES:
            sure[_SQUINT] = np.maximum(sure[_SQUINT], weights[SMILE])
            found = self.apparent(shape - units.moved_by(weights), hints, stage)
            zones = self.zones[stage] * (1 - _NARROWED * sure[stage])
            weights[stage] = np.minimum(found, RECOVERY * (found - zones)).clip(0, 1)
        return weights


@cache
def resting_faces(tracker: TrackerName) -> RestingFaces:
    tensors = load_file(FILE)
    return RestingFaces(*(tensors[f"{tracker}.{field.name}"].astype(float) for field in fields(RestingFaces)))
