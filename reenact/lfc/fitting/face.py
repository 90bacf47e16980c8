"""The face at rest, and what the footage shows expressions to do to it beyond the generic model."""

import cv2
import numpy as np

from reenact.face.landmarks import outline, ramp, transform, upright, width
from reenact.face.layout import BROWS, CHIN_TIP, EACH_EYE, EYES, NOSE_ROOT, NOSE_WINGS, OUTER_LIPS
from reenact.face.warp import pixel_grid
from reenact.lfc.fitting.flow import matched, reduced
from reenact.lfc.fitting.matte import distance_outside, person_in, separated, soft_hull
from reenact.lfc.fitting.teeth import colourfulness, fit_teeth, toned
from reenact.lfc.fitting.textures import Textures
from reenact.lfc.head import footage_range
from reenact.lfc.head.cues import HIDING_TURN, PARTS, Cues
from reenact.lfc.head.geometry import GRID
from reenact.lfc.head.layer import fit_layer, region
from reenact.lfc.head.lids import Lids
from reenact.lfc.head.lips import PARTED
from reenact.lfc.head.pixels import Pixels, as_bytes, mixed
from reenact.lfc.head.prior import eyes_change
from reenact.plumbing.arrays import Array, Picture, Points

_CALM_SHARE, _MOST_CALM = 0.05, 100  # of the frames, averaged for the face at rest
_RIM_CONTRAST = 30  # round the outline only shading is learned: an edge that the landmarks cannot place is a ghost


class FaceFit:
    def __init__(self, textures: Textures, still: Array, shading: Array) -> None:
        """Learn the face at rest. `still` is the texture of everything else, and `shading` the generic smile's."""
        self._textures, cues, size, neutral = textures, textures.cues, textures.size, textures.neutral
        self._unit = unit = width(neutral)
        on_face, self._inner = (
            soft_hull(outline(neutral), size, margin * unit, 0.055 * unit) for margin in (-0.015, -0.04)
        )
        self._masks = {name: on_face * mask for name, mask in _shares(neutral, size).items()}
        self._boxes = {name: _box(on_face if name == "face" else self._masks[name]) for name in PARTS}
        self._across = transform(upright(neutral, 1.0, np.zeros(2)), pixel_grid(size))[..., 0].astype(np.float32)
        x, y = pixel_grid(size).transpose(2, 0, 1)[:, None]
        u, under, over = textures.geometry.rest.lips.gap(x, y, PARTED)
        self._gap = ramp(np.minimum(under, over), -0.006, 0.004) * ramp(np.abs(u), 1, 0.85)

        calm = np.argsort(_unrest(cues), kind="stable")[: int(np.clip(_CALM_SHARE * len(cues.points), 1, _MOST_CALM))]
        face = textures.each(calm).mean(0)
        self.tensors = footage_range.tables(cues) | fit_teeth(
            face, neutral, cues, textures.footage.frames, textures.chosen
        )
        face = self._emptied(face[None], footage_range.unknown(self.tensors, cues, "mouth")[calm].mean(keepdims=True))[
            0
        ]
        self._folds = on_face[..., None] * face * np.expm1(toned(shading, colourfulness(face, neutral)))
        self._texture = as_bytes(mixed(still, face - cues.generic[calm].mean() * self._folds[0], on_face))
        self._lids = Lids(self._texture.astype(np.float32), neutral, Pixels())

        person = person_in(self._texture, neutral)
        layer, background = separated(self._texture, person, neutral)
        rim = _RIM_CONTRAST * ramp(distance_outside(person) / unit, 0.015, -0.015)
        self._limit = (rim + 255 * ramp(self._inner, 0.8, 1) ** 4)[None, ..., None]
        eyes = np.maximum(*(soft_hull(neutral[eye], size, 0.035 * unit, 0.04 * unit) for eye in EACH_EYE))
        self.tensors |= {
            "texture": layer,
            "background": background,
            "on_face": reduced(self._inner, GRID),
            "eyes.drawn": as_bytes(255 * eyes[None][region(self._boxes["eyes"])][0]),
        }

    def _emptied(self, textures: Array, unknown: Array) -> Array:
        """Make the space between the lips dark, in place, in so far as the footage is not trusted with it."""
        mouth, dark = region(self._boxes["mouth"]), self.tensors["teeth.inside"].mean(0)
        if unknown.any():
            textures[mouth] = mixed(textures[mouth], dark, self._gap[mouth] * unknown[:, None, None])
        return textures

    def _seen(self, turn: float) -> Array:
        """In a strong turn the far side is a sliver, and the near side's outline is the ear."""
        if abs(turn) < HIDING_TURN:
            return np.ones_like(self._across)
        return ramp(self._across if turn > 0 else -self._across, 0, -0.14) * ramp(np.abs(self._across), 0.44, 0.28)

    def _remainders(self, textures: Array, cues: Cues) -> dict[str, Array]:
        """What the generic model leaves unexplained of some textures, in each part's box."""
        face, seen = region(self._boxes["face"]), np.array(list(map(self._seen, cues.turn[:, 0])))
        if self._textures.few:
            photos = zip(textures, seen * self._inner, strict=True)
            textures = np.array([_laid_over(self._texture, *photo, self._unit) for photo in photos])
        self._emptied(textures, footage_range.unknown(self.tensors, cues, "mouth"))
        textures[region(self._lids.box)] -= eyes_change(self._lids, cues)
        textures[face] -= self._texture[None][face] + cues.generic[..., None, None].astype("f4") * self._folds[face]
        textures[face] = textures[face].clip(-self._limit[face], self._limit[face])
        boxes = {name: region(box) for name, box in self._boxes.items()}
        return {
            name: textures[box] * (seen[box] * self._masks[name][None][box])[..., None] for name, box in boxes.items()
        }

    def fit_parts(self) -> dict[str, Array]:
        """Add each part's layer to the tensors, and return its held-out codes."""
        features, count, held_out = self._textures.cues.features, len(self._textures.chosen), {}
        rows = {name: np.empty((count, *self._folds[region(box)].shape[1:]), "f4") for name, box in self._boxes.items()}
        for numbers, found in self._textures.batches(np.arange(count), self._remainders):
            for name in PARTS:
                rows[name][numbers] = found[name]
        for name, box in self._boxes.items():
            generic = self._folds[region(box)] if name == "face" else None
            tensors, held_out[name] = fit_layer(name, features[name], rows.pop(name), generic)
            self.tensors |= tensors | {f"{name}.box": box}
        return held_out


def _laid_over(texture: Picture, photo: Array, seen: Array, unit: float) -> Array:
    """The person's texture with the `seen` part of another photo's, given the same exposure and bent to fit."""
    ours, theirs = (np.median(picture[seen >= 0.9 * seen.max()], 0) + 1 for picture in (texture, photo))
    laid = mixed(texture, photo * ours / theirs, seen).astype(np.float32)
    return matched(texture, laid, coarseness=len(texture) // 512, stiffness=0.04 * unit)


def _unrest(cues: Cues) -> Array:
    eyes = 0.1 * np.abs(cues.openness - 1).mean(1) + 0.4 * np.abs(cues.gaze).sum(1)
    return eyes + 0.5 * cues.opening + 0.04 * np.abs(cues.smile) + np.abs(cues.turn).sum(1)


def _shares(face: Points, size: int) -> dict[str, Array]:
    """(size, size) for each part. They add up to 1."""
    unit, down = width(face), face[CHIN_TIP] - face[NOSE_ROOT]
    lips = np.vstack([face[NOSE_WINGS], face[OUTER_LIPS], face[OUTER_LIPS] + 0.05 * unit * down / np.linalg.norm(down)])
    mouth = soft_hull(lips, size, 0.05 * unit, 0.08 * unit)
    eyes = soft_hull(face[np.r_[BROWS, EYES]], size, 0.03 * unit, 0.07 * unit) * (1 - mouth)
    return {"face": 1 - mouth - eyes, "eyes": eyes, "mouth": mouth}


def _box(mask: Array) -> Array:
    left, top, across, down = cv2.boundingRect((mask > 0).astype(np.uint8))
    return np.array([left, top, left + across + 1, top + down + 1]) // 2 * 2  # even, so that it can be halved
