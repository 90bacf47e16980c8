"""Fitting the appearance prior to footage, in closed form."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import TypeVar

import cv2
import numpy as np

from reenact.arrays import Array, Picture, Points
from reenact.face.landmarks import CHEEK, forehead, width
from reenact.face.warp import pixel_grid, sample
from reenact.lfc import head_warp
from reenact.lfc.face_mesh import opening, rest_mesh
from reenact.lfc.footage import Footage
from reenact.lfc.prior import PARTS, POSE, Geometry, Layer, Prior, cut, part_features
from reenact.lfc.regression import fit_regression
from reenact.progress import Progress, silent
from reenact.threads import CORES, mapped

Out = TypeVar("Out")

_STAGE = "Fitting the prior"
_FLOW_FRAMES = 800
_ROUNDS = (1, 0)  # optical flow falls short of large movements: once at half resolution, then in full on what is left
_STILL_FRAMES = 48  # averaged for hair, clothes and background: enough to lose the noise, few enough to stay sharp
_RANKS = {"face": 16, "eyes": 20, "mouth": 32}
_AXES = {"face": 16, "eyes": 14, "mouth": 6}


def fit_prior(footage: Footage, chosen: Array, progress: Progress = silent) -> tuple[Prior, dict[str, Array]]:
    """The prior of the `chosen` frames, and each part's codes for each of them had it been held out."""
    some = np.arange(0, len(chosen), -(-len(chosen) // _FLOW_FRAMES))
    done, total = 0, (1 + len(_ROUNDS)) * len(some) + len(chosen) + _STILL_FRAMES + 1

    def each(numbers: Array, geometry: Geometry, work: Callable[[Picture], Out]) -> Iterator[Out]:
        nonlocal done
        frames = chosen[numbers]
        for result in mapped(lambda i: work(geometry.unwrap(footage.frames[i], footage.landmarks[i])), frames, CORES):
            progress(_STAGE, done := done + 1, total)
            yield result

    size, neutral, track = footage.size, footage.neutral, footage.landmarks[chosen]
    described = [part_features(points, neutral) for points in track]
    features = {name: np.array([frame[name] for frame in described]) for name in PARTS}
    widest = float(np.quantile([opening(points) for points in track], 0.9))
    geometry = Geometry(size, neutral, *rest_mesh(neutral), widest, None)

    thumbnails = np.array(list(each(some, geometry, lambda texture: _reduced(texture, 32).ravel())), np.float32)
    usual = some[_most_usual(thumbnails, features["face"][some, :POSE])[:_STILL_FRAMES]]
    reference = geometry.unwrap(footage.frames[chosen[usual[0]]], track[usual[0]])
    masks = _masks(geometry.vertices[:68], size)
    on_face = sum(masks.values(), np.zeros(1, np.float32))
    # On the face the landmarks know better: optical flow takes the folds of a smile for movement.
    fade = head_warp.edge_fade(neutral, size) * (1 - _reduced(on_face, head_warp.GRID)[..., None])
    for coarseness in _ROUNDS:
        flows = np.array(list(each(some, geometry, partial(_smooth_flow, reference, fade, coarseness))))
        if drift := geometry.drift:
            flows += [drift.draw(drift.regression(row)) for row in features["face"][some]]
        drift, offset = _drift(flows, features["face"][some], width(neutral))
        geometry = replace(geometry, drift=drift)
        # The texture is to lie as the frames usually do, not as this one frame happens to.
        reference = sample(reference, pixel_grid(size) - cv2.resize(offset, (size, size)), cv2.INTER_CUBIC)
    still = _average(reference, each(usual, geometry, partial(_matched, reference)))

    boxes = {name: _box(mask) for name, mask in masks.items()}
    cuts: dict[str, list[Array]] = {name: [] for name in PARTS}
    mean = np.zeros((size, size, 3), np.float32)
    for texture in each(np.arange(len(chosen)), geometry, lambda texture: texture):
        mean += texture
        for name in PARTS:
            cuts[name].append(cut(texture, boxes[name]).copy())
    texture = np.clip(still + on_face * (mean / len(chosen) - still) + 0.5, 0, 255).astype(np.uint8)

    parts, held_out = {}, {}
    for name in PARTS:
        changes = np.array(cuts.pop(name), np.float32)
        changes -= changes.mean(0)
        changes *= cut(masks[name], boxes[name])
        parts[name], held_out[name] = _layer(features[name], changes, axes=_AXES[name], rank=_RANKS[name])
    progress(_STAGE, total, total)
    return Prior(geometry, texture, parts, boxes), held_out


def _layer(features: Array, examples: Array, *, axes: int, rank: int, kernel: bool = True) -> tuple[Layer, Array]:
    rows = examples.reshape(len(examples), -1)
    regression, basis, held_out = fit_regression(features, rows, axes=axes, rank=rank, kernel=kernel)
    return Layer(regression, basis.reshape(-1, *examples.shape[1:]).astype(np.float32)), held_out


def _masks(face: Points, size: int) -> dict[str, Array]:
    """(size, size, 1) for each part. They add up to 1 on the face, and fade out at its outline, or they draw halos."""
    unit = width(face)

    def soft(outline: Points, margin: float, fade: float) -> Array:
        outside = np.ones((size, size), np.uint8)
        cv2.fillConvexPoly(outside, cv2.convexHull(np.round(outline).astype(np.int32)), (0,))
        out, within = (cv2.distanceTransform(side, cv2.DIST_L2, 5) for side in (outside, 1 - outside))
        distance = (out - within)[..., None] / unit
        ramp = np.clip((margin + fade - distance) / fade, 0, 1)
        return ramp * ramp * (3 - 2 * ramp)

    mouth, eyes = soft(face[np.r_[31, 35, 48:60]], 0.06, 0.08), soft(face[PARTS["eyes"]], 0.03, 0.07)
    eyes *= 1 - mouth
    whole = soft(np.vstack([face[CHEEK], forehead(face)]), -0.08, 0.08)
    return {"face": whole * (1 - mouth - eyes), "eyes": whole * eyes, "mouth": whole * mouth}


def _box(mask: Array) -> Array:
    left, top, across, down = cv2.boundingRect((mask > 0).astype(np.uint8))
    return np.array([left, top, left + across, top + down])


def _reduced(picture: Array, size: int) -> Array:
    return cv2.resize(picture, (size, size), interpolation=cv2.INTER_AREA)


def _most_usual(thumbnails: Array, poses: Array) -> Array:
    """The frames in order: first a typical one with the head near its rest, then those most like that one."""
    oddness = np.abs(thumbnails - np.median(thumbnails, 0)).mean(1) + 30 * np.linalg.norm(poses, axis=1)
    return np.abs(thumbnails - thumbnails[oddness.argmin()]).mean(1).argsort(kind="stable")


def _flow(reference: Picture, texture: Picture, coarseness: int = 0) -> Array:
    """(size, size, 2): how far each point of the reference has moved in the texture."""
    flow = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    flow.setFinestScale(coarseness + len(reference) // 512)
    before, after = (cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY) for picture in (reference, texture))
    return flow.calc(before, after, None)  # type: ignore[call-overload]


def _matched(reference: Picture, texture: Picture) -> Picture:
    return sample(texture, pixel_grid(len(texture)) + _flow(reference, texture), cv2.INTER_CUBIC)


def _average(reference: Picture, textures: Iterator[Picture]) -> Array:
    """The mean of the textures wherever they agree with the reference, so that nothing shows twice."""
    total, weights = np.zeros(reference.shape, np.float32), np.full(reference.shape[:2], 1e-6, np.float32)
    for texture in textures:
        difference = cv2.GaussianBlur(cv2.absdiff(texture, reference).mean(2, dtype=np.float32), (0, 0), 2)
        weight = np.exp(-np.square(difference / 10))
        total += weight[..., None] * texture
        weights += weight
    return total / weights[..., None]


def _smooth_flow(reference: Picture, fade: Array, coarseness: int, texture: Picture) -> Array:
    return fade * cv2.GaussianBlur(_reduced(_flow(reference, texture, coarseness), head_warp.GRID), (0, 0), 0.6)


def _same_posture(flows: Array, poses: Array, slight: float) -> Array:
    """Which frames' flows the head's pose explains. Folded arms or a shrug would swamp the fit, and are left out.

    Flows that are off by under `slight` pixels on average are ordinary sway, however still the rest of the footage is.
    """
    design, errors = np.column_stack([np.ones(len(poses)), poses]).astype(np.float32), np.linalg.norm(flows, axis=1)
    for _ in range(4):
        best = errors <= np.median(errors)
        errors = np.linalg.norm(flows - design @ (np.linalg.pinv(design[best]) @ flows[best]), axis=1)
    return errors <= max(2 * np.median(errors), slight * head_warp.GRID)


def _drift(flows: Array, features: Array, face_width: float) -> tuple[Layer, Array]:
    """The flows as a linear function of the landmarks, and their mean, which that function leaves out."""
    same = _same_posture(flows.reshape(len(flows), -1), features[:, :POSE], 0.04 * face_width)
    offset = flows[same].mean(0)
    return _layer(features[same], flows[same] - offset, axes=40, rank=24, kernel=False)[0], offset
