"""The appearance prior: a picture of the target for any landmarks, without a network.

A texture of the person at rest is adjusted for the expression, bent by the face's mesh, and moved by the head's warp.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import cv2
import numpy as np

from reenact.arrays import Array, Picture, Points
from reenact.face.landmarks import BROWS, EYES, MOUTH, aligned, width
from reenact.face.warp import mesh_field, pixel_grid, sample
from reenact.lfc import head_warp
from reenact.lfc.face_mesh import posed_mesh
from reenact.lfc.regression import Regression

# The landmarks that each part's texture depends on. Separate parts let a blink combine with any mouth.
PARTS = {"face": np.arange(68), "eyes": np.r_[BROWS, EYES], "mouth": MOUTH}


def part_features(name: str, points: Points, neutral: Points) -> Array:
    moved = (aligned(points, neutral) - neutral)[PARTS[name]] / width(neutral)
    pose = head_warp.pose_features(points, neutral)
    return np.r_[(moved - moved.mean(0)).ravel(), pose if name == "face" else 0.3 * pose[4:6]]


@dataclass(frozen=True)
class Layer:
    """A weighted sum of pictures (or of grids of shifts), whose weights are regressed on the landmarks."""

    regression: Regression
    basis: Array  # (rank, height, width, channels), float32

    def draw(self, codes: Array) -> Array:
        return (codes.astype(np.float32) @ self.basis.reshape(len(codes), -1)).reshape(self.basis.shape[1:])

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

    def _warps(self, points: Points) -> tuple[Array, Array, Points]:
        """The head's shifts, their reverse, and the mesh once the head's movement is taken out of it."""
        shift = head_warp.rigid_shift(points, self.neutral, self._share, self.size)
        if self.drift:
            shift += self.drift.draw(self.drift.regression(part_features("face", points, self.neutral)))
        back = head_warp.reversed_shift(shift, self.size)
        return shift, back, posed_mesh(points + head_warp.shift_at(back, points[None], self.size)[0], self.vertices, self.widest)

    def wrap(self, texture: Picture, points: Points) -> Picture:
        """The picture in which the texture's face has these landmarks."""
        _, back, mesh = self._warps(points)
        at = self._pixels + cv2.resize(back, (self.size, self.size))
        at += sample(mesh_field(mesh, self.vertices - mesh, self.triangles, self.size), at)
        return sample(texture, at, cv2.INTER_CUBIC)

    def unwrap(self, picture: Picture, points: Points) -> Picture:
        """The reverse: the texture of a picture that has these landmarks."""
        shift, _, mesh = self._warps(points)
        at = self._pixels + mesh_field(self.vertices, mesh - self.vertices, self.triangles, self.size)
        return sample(picture, at + head_warp.shift_at(shift, at, self.size), cv2.INTER_CUBIC)


@dataclass(frozen=True)
class Prior:
    geometry: Geometry
    texture: Picture
    parts: dict[str, Layer]
    boxes: dict[str, Array]  # where each part lies on the texture: left, top, right, bottom

    def codes(self, points: Points) -> dict[str, Array]:
        neutral = self.geometry.neutral
        return {name: part.regression(part_features(name, points, neutral)) for name, part in self.parts.items()}

    def render(self, points: Points, codes: dict[str, Array] | None = None) -> Picture:
        texture = self.texture.copy()
        for name, weights in (codes or self.codes(points)).items():
            left, top, right, bottom = self.boxes[name].tolist()
            change = cv2.resize(self.parts[name].draw(weights), (right - left, bottom - top))
            texture[top:bottom, left:right] = cv2.add(texture[top:bottom, left:right], change, dtype=cv2.CV_8U)
        return self.geometry.wrap(texture, points)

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
