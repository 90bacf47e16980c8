"""The appearance prior: pictures of the target for any landmarks, without a network.

A texture of the person at rest takes what expressions do to faces in general (folds, lids, gaze), then what the footage
adds to that. It is warped to the landmarks, given teeth if need be, and laid on a background that stands still.
"""

from dataclasses import replace

import numpy as np

from reenact.face.landmarks import width
from reenact.lfc.head.cues import PARTS, Cues, cues_of
from reenact.lfc.head.footage_range import unknown
from reenact.lfc.head.geometry import Geometry
from reenact.lfc.head.layer import Layer, region
from reenact.lfc.head.lids import Lids
from reenact.lfc.head.pixels import Grid, Pixels
from reenact.lfc.head.teeth import Teeth
from reenact.plumbing.arrays import Array, Points

_MOST_PER_WEIGHT = 1.6  # of `Cues.smile`. A real smile gives 0.7 to 1.5 of it for each 1 of its weight.


def eyes_change(lids: Lids, cues: Cues) -> Grid:
    squint = (0.12 + 0.4 * cues.smile.clip(0, 1)) * cues.openness.mean(1).clip(0.3, 1)
    return lids.change(cues.openness, cues.gaze, squint)


def halved(tensors: dict[str, Array]) -> dict[str, Array]:
    """The tensors of the same prior at half the size."""

    def half(pictures: Array) -> Array:
        count, down, across, channels = pictures.shape
        blocks = pictures.reshape(count, down // 2, 2, across // 2, 2, channels).mean((2, 4), np.float32)
        return (blocks.round() if pictures.dtype == np.uint8 else blocks).astype(pictures.dtype)

    result = tensors | {name: half(tensors[name][None])[0] for name in ("texture", "background")}
    result |= {"drift.basis": tensors["drift.basis"] / 2, "eyes.drawn": tensors["eyes.drawn"][::2, ::2]}
    for part in PARTS:
        result |= {f"{part}.basis": half(tensors[f"{part}.basis"]), f"{part}.box": tensors[f"{part}.box"] // 2}
    return result


class Prior:
    def __init__(self, tensors: dict[str, Array], neutral: Points, pixels: Pixels) -> None:
        texture = tensors["texture"]
        self.pixels, self.geometry = pixels, Geometry(len(texture), neutral, pixels)
        self._texture = pixels.put(texture[None])
        self._background = pixels.picture(tensors["background"])
        self._on_face = pixels.put(tensors["on_face"][None, ..., None])
        self._lids, self._teeth = (
            Lids(texture.astype(np.float32), neutral, pixels),
            Teeth(tensors, width(neutral), pixels),
        )
        self._drift = Layer(tensors, "drift", pixels)
        self._parts = {name: (Layer(tensors, name, pixels), region(tensors[f"{name}.box"])) for name in PARTS}
        # How much of what the footage taught is given up, at each pixel, for eyes or a mouth that it never showed.
        # Photos show no range to leave, and there the mouth's part is simply the person's own smile.
        eyes = np.repeat(tensors["eyes.drawn"][..., None], 4, 2) / 255
        self._doubts = {"eyes": pixels.put(eyes), "mouth": 0.4 * float(tensors["mouth.known"].max())}
        self._tensors = tensors

    def draw(
        self,
        points: Array,
        codes: dict[str, Array] | None = None,
        *,
        smiles: Array | float = np.inf,
        skin: bool = False,
    ) -> tuple[Grid, Grid]:
        """uint8 pictures for (batch, 70, 2) landmarks; and, if asked, how much of each pixel a generator may change.

        `codes` stand in for what each part's regression would give. `smiles` is the weight of each face's smile,
        if that is known; otherwise any wide mouth is drawn as one.
        """
        cues, geometry = cues_of(points, self.geometry.neutral), self.geometry
        cues = replace(cues, smile=np.minimum(cues.smile, _MOST_PER_WEIGHT * np.maximum(0, smiles)))
        textures = self.pixels.xp.concatenate([self._texture] * len(points))
        textures[region(self._lids.box)][..., :3] += eyes_change(self._lids, cues)
        strange = {name: unknown(self._tensors, cues, name) for name in self._doubts}
        for name, (part, box) in self._parts.items():
            if part.rank:
                change = part.draw(cues, codes[name] if codes else None)
                if name in strange and strange[name].any():
                    change *= 1 - self.pixels.put(strange[name][:, None, None, None]) * self._doubts[name]
                textures[box] += change
        field, lips = geometry.field(cues, self._drift.draw(cues)), cues.lips.on(self.pixels)
        layers = geometry.wrap(textures, lips, field)
        filled = self._teeth.draw(layers, cues, lips, strange["mouth"])
        share = None
        if skin:  # not hair or collar, where a generator draws halos, nor teeth that it has never seen
            share = self.pixels.enlarge(geometry.on_texture(self._on_face, field)[..., 0], geometry.size)
            if filled:
                share[filled[0].index] *= 1 - filled[1]
        return self.pixels.over(layers, self._background), share
