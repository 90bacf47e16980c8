"""The appearance prior: a picture of the target for any landmarks, without a network.

A texture of the person at rest is adjusted for the expression, bent by the face's mesh, and moved by the head's warp.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import cv2
import numpy as np

from reenact.arrays import Array, Picture, Points
from reenact.face.landmarks import (
    BROWS,
    EYES,
    LOWER_LIDS,
    LOWER_LIP,
    MOUTH,
    NOSE,
    TEMPLES,
    UPPER_LIDS,
    UPPER_LIP,
    aligned,
    centre,
    fit_head,
    scale_and_angle,
    width,
)
from reenact.face.warp import mesh_field, pixel_grid, sample
from reenact.lfc import head_warp
from reenact.lfc.face_mesh import posed_mesh
from reenact.lfc.regression import Regression

# The landmarks that each part's texture depends on. Separate parts let a blink combine with any mouth.
PARTS = {"face": np.arange(68), "eyes": np.r_[BROWS, EYES], "mouth": MOUTH}
POSE = 7  # the face's first features: shift (2), size, tilt, turn, nod and the drop of the chin


def part_features(points: Points, neutral: Points) -> dict[str, Array]:
    """What each part's texture is regressed on. The drift of hair and collar shares the face's."""
    moved = (aligned(points, neutral) - neutral) / width(neutral)
    scale, angle = scale_and_angle(fit_head(neutral, points))
    turn = moved[NOSE].mean(0) - moved[TEMPLES].mean(0)
    pose = np.r_[(centre(points) - centre(neutral)) / width(neutral), scale - 1, angle, 2 * turn, moved[7:10, 1].mean()]
    shapes = {name: (moved[part] - moved[part].mean(0)).ravel() for name, part in PARTS.items()}
    # Lids and lips move in each person's own way, but how far they are open means the same in everyone.
    lids, lips = (moved[LOWER_LIDS] - moved[UPPER_LIDS])[:, 1], (moved[LOWER_LIP] - moved[UPPER_LIP])[:, 1]
    return {
        "face": np.r_[pose, shapes["face"]],
        "eyes": np.r_[3 * lids, 0.6 * turn, shapes["eyes"]],
        "mouth": np.r_[2 * lips, 0.6 * turn, shapes["mouth"]],
    }


def cut(picture: Array, box: Array) -> Array:
    return picture[box[1] : box[3], box[0] : box[2]]


@dataclass(frozen=True)
class Layer:
    """A weighted sum of pictures (or of grids of shifts), whose weights are regressed on the landmarks."""

    regression: Regression
    basis: Array  # (rank, height, width, channels), float32

    def draw(self, codes: Array) -> Array:
        # Not a matrix product: BLAS would wake its threads, which then spin against torch's and halve the speed.
        return np.einsum("k,k...->...", codes.astype(np.float32), self.basis)

    def tensors(self, prefix: str) -> dict[str, Array]:
        named = {field.name: getattr(self.regression, field.name) for field in fields(Regression)}
        return {f"{prefix}.{name}": value for name, value in (named | {"basis": self.basis.astype("f2")}).items()}

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array], prefix: str) -> "Layer":
        regression = Regression(**{field.name: tensors[f"{prefix}.{field.name}"] for field in fields(Regression)})
        return cls(regression, tensors[f"{prefix}.basis"].astype(np.float32))


@dataclass(frozen=True)
class Geometry:
    """How the resting texture lies in a picture with given landmarks."""

    size: int
    neutral: Points
    vertices: Points
    triangles: Array
    widest: float  # the opening of the mouth up to which the texture knows its inside
    drift: Layer | None  # how hair, ears and collar were seen to move beyond the head's similarity

    @cached_property
    def _share(self) -> Array:
        return head_warp.following(self.neutral, self.size)

    @cached_property
    def _pixels(self) -> Array:
        return pixel_grid(self.size)

    def _warps(self, points: Points, features: Array) -> tuple[Array, Array, Points]:
        """The head's shifts, their reverse, and the mesh once the head's movement is taken out of it."""
        shift = head_warp.rigid_shift(points, self.neutral, self._share, self.size)
        if self.drift:
            shift += self.drift.draw(self.drift.regression(features))
        back = head_warp.reversed_shift(shift, self.size)
        return (
            shift,
            back,
            posed_mesh(points + head_warp.shift_at(back, points[None], self.size)[0], self.vertices, self.widest),
        )

    def wrap(self, texture: Picture, points: Points, features: Array) -> Picture:
        """The picture in which the texture's face has these landmarks."""
        _, back, mesh = self._warps(points, features)
        at = self._pixels + cv2.resize(head_warp.within_top(back, self.size), (self.size, self.size))
        at += sample(mesh_field(mesh, self.vertices - mesh, self.triangles, self.size), at)
        return sample(texture, at, cv2.INTER_CUBIC)

    def unwrap(self, picture: Picture, points: Points) -> Picture:
        """The reverse: the texture of a picture that has these landmarks."""
        shift, _, mesh = self._warps(points, part_features(points, self.neutral)["face"])
        at = self._pixels + mesh_field(self.vertices, mesh - self.vertices, self.triangles, self.size)
        return sample(picture, at + head_warp.shift_at(shift, at, self.size), cv2.INTER_CUBIC)


@dataclass(frozen=True)
class Prior:
    geometry: Geometry
    texture: Picture
    parts: dict[str, Layer]
    boxes: dict[str, Array]  # where each part lies on the texture: left, top, right, bottom

    def render(self, points: Points, codes: dict[str, Array] | None = None) -> Picture:
        """`codes` stand in for what each part's regression would give."""
        texture, features = self.texture.copy(), part_features(points, self.geometry.neutral)
        for name, part in self.parts.items():
            weights = codes[name] if codes else part.regression(features[name])
            region = cut(texture, self.boxes[name])
            region[:] = cv2.add(region, part.draw(weights), dtype=cv2.CV_8U)
        return self.geometry.wrap(texture, points, features["face"])

    def tensors(self) -> dict[str, Array]:
        geometry = self.geometry
        tensors = {"texture": self.texture, "vertices": geometry.vertices, "triangles": geometry.triangles}
        tensors["widest"] = np.array([geometry.widest])
        tensors |= geometry.drift.tensors("drift") if geometry.drift else {}
        for name, part in self.parts.items():
            tensors |= part.tensors(name) | {f"{name}.box": self.boxes[name]}
        return tensors

    @classmethod
    def from_tensors(cls, tensors: dict[str, Array], neutral: Points) -> "Prior":
        texture, drift = tensors["texture"], Layer.from_tensors(tensors, "drift")
        return cls(
            Geometry(len(texture), neutral, tensors["vertices"], tensors["triangles"], tensors["widest"].item(), drift),
            texture,
            {name: Layer.from_tensors(tensors, name) for name in PARTS},
            {name: tensors[f"{name}.box"] for name in PARTS},
        )
