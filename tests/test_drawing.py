"""What the prior draws: its warp, eyes, mouth and background."""

import cv2
import numpy as np
import pytest
import torch
from faces import blinking, looking, moved, open_mouth, smiling, talking

from reenact import Target
from reenact.aflc.motion import AT_REST, Motion
from reenact.face.landmarks import width
from reenact.face.layout import EYE_CORNERS, EYES, NOSE, PUPILS
from reenact.face.pose import Pose
from reenact.face.shapes import shapes
from reenact.face.warp import pixel_grid
from reenact.lfc.head.cues import cues_of
from reenact.lfc.head.geometry import Geometry
from reenact.lfc.head.lips import PARTED
from reenact.lfc.head.pixels import Pixels
from reenact.lfc.head.pixels_torch import TorchPixels
from reenact.lfc.head.posing import Posing
from reenact.lfc.head.prior import Prior
from reenact.lfc.landmark_renderer import LandmarkRenderer
from reenact.settings import PRESETS

seeds = pytest.mark.parametrize("seed", range(10))
everyone = pytest.mark.parametrize("name", ["grid-s1", "blend", "blend-2", "blend-3"])


def random_face(rest, seed):
    """A stranger's pose and expression, as the converter would put it on the target."""
    random, head = np.random.default_rng(seed), shapes().head(rest)
    level = head[:, :2]
    worn = open_mouth(smiling(level, random.uniform(0, 1)), random.uniform(0, 0.15)) - level
    pose = Pose(*random.uniform(-0.3, 0.3, 3), 1.0, random.uniform(-0.08, 0.08, 2))
    return Posing(rest).landmarks(Motion(pose, AT_REST.values, worn))


def places(geometry, face):
    """Where on the texture each pixel of the picture comes from."""
    cues = cues_of(face[None], geometry.neutral)
    return geometry.wrap(pixel_grid(256)[None].copy(), cues.lips, geometry.field(cues))[0]


def at(picture, points):
    return cv2.remap(picture, points[None].astype(np.float32), None, cv2.INTER_LINEAR)[0]


@seeds
def test_the_warp_takes_landmarks_home_and_never_folds(target, seed):
    rest, face = target.neutral, random_face(target.neutral, seed)
    found, fixed = places(Geometry(256, rest, Pixels()), face), np.r_[EYE_CORNERS.ravel(), NOSE[:3]]
    error = np.abs(at(found, face[fixed]) - rest[fixed])
    assert error[:4].max() < 0.4 and error.max() < 2.5  # the nose's landmarks are rough, and are followed loosely
    (xx, yx), (xy, yy) = (np.gradient(found, axis=axis)[40:240, 40:216].transpose(2, 0, 1) for axis in (1, 0))
    assert (xx * yy - xy * yx).min() > 0


@seeds
def test_unwrapping_undoes_the_warp(target, seed):
    geometry, face = Geometry(256, target.neutral, Pixels()), random_face(target.neutral, seed)
    there_and_back = geometry.unwrap([places(geometry, face)], cues_of(face[None], target.neutral))[0]
    error = np.linalg.norm(there_and_back - pixel_grid(256), axis=2)[100:205, 90:166]
    assert np.median(error) < 0.15 and np.quantile(error, 0.9) < 0.7


@pytest.mark.parametrize("amount", [0, 0.05, 0.2])
def test_the_edges_of_the_lips_always_meet_the_textures(target, amount):
    face = open_mouth(target.neutral, amount)
    lips, (x, y) = cues_of(face[None], target.neutral).lips, pixel_grid(256).transpose(2, 0, 1)[:, None]
    (u, *before), (_, *after) = lips.gap(x, y), lips.gap(*lips.parted(x, y), PARTED)
    clear = (np.abs(u) < 0.95) & (np.abs(np.minimum(*before)) > 1e-3)
    np.testing.assert_array_equal(np.minimum(*before)[clear] > 0, np.minimum(*after)[clear] > 0)


def grey_box(picture, points):
    (left, top), (right, bottom) = np.round([points.min(0), points.max(0)]).astype(int)
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)[top:bottom, left:right].astype(float)


@everyone
def test_a_blink_leaves_no_iris(name):
    person = Target.load(name)
    rest, render = person.neutral, person.renderer().draw
    for eye in EYES.reshape(2, 6):
        middle = rest[eye].mean(0) + width(rest) * np.array([(-0.06, -0.015), (0.06, 0.005)])
        open_, shut = (
            np.abs(np.diff(grey_box(render(face), middle).mean(0))).mean() for face in (rest, blinking(rest))
        )
        assert shut < 0.35 * open_


@everyone
def test_the_iris_goes_where_the_pupil_is_put(name):
    person = Target.load(name)
    rest, unit = person.neutral, width(person.neutral)

    def iris(sideways):
        row = grey_box(
            person.renderer().draw(looking(rest, sideways)),
            rest[PUPILS[0]] + unit * np.array([(-0.085, 0), (0.085, 0.015)]),
        )
        return np.convolve(row.mean(0), np.ones(round(0.07 * unit)), "valid").argmin() / unit

    assert iris(0.025) - iris(-0.025) == pytest.approx(0.05, abs=0.016)


@pytest.mark.parametrize("name", ["blend", "blend-2", "blend-3"])
def test_teeth_keep_their_size_and_place_as_the_jaw_drops(name):
    person = Target.load(name)
    smile, unit, edges = smiling(person.neutral), width(person.neutral), []
    for amount in (0.08, 0.14, 0.2):
        picture = person.renderer().draw(face := open_mouth(smile, amount))
        column = grey_box(picture, np.array([face[62] + (3, 3), face[66] + (9, 0)])).mean(1)
        edges.append(np.argmax(column < 0.5 * column[: round(0.05 * unit)].max()) / unit)
        assert column.min() < 0.3 * column.max()
    assert 0.04 < edges[0] < 0.09 and np.ptp(edges) < 0.008


@everyone
def test_the_background_stands_still(name):
    person = Target.load(name)
    scale, tensors = person.size // 256, dict(person.tensors)
    tensors["prior.background"] = np.random.default_rng(0).integers(0, 256, (person.size, person.size, 3), np.uint8)
    renderer = Target(person.info, tensors).renderer()
    pictures = renderer.draw_all(
        np.array([moved(person.neutral, (side * 9 * scale, 0), side * 0.1) for side in (-1, 1)])
    )
    for picture in pictures:
        np.testing.assert_array_equal(picture[: 150 * scale, :8], tensors["prior.background"][: 150 * scale, :8])
    assert cv2.PSNR(*pictures) < 20


@pytest.mark.parametrize("name", ["grid-s1", "blend"])
def test_torch_draws_a_batch_as_numpy_draws_each(name):
    person = Target.load(name)
    rest = person.neutral
    points = np.array([*talking(rest, 6), smiling(rest), blinking(rest), looking(rest, 0.03), random_face(rest, 0)])
    renderer = LandmarkRenderer(
        person.size, rest, PRESETS["fast"], person.part("prior"), person.part("generator"), "cpu"
    )
    renderer.pixels = TorchPixels(torch.device("cpu"))  # what CUDA takes
    renderer.prior, renderer._edge = Prior(person.part("prior"), rest, renderer.pixels), torch.tensor(renderer._edge)
    for batched, face in zip(renderer.draw_all(points), points, strict=True):
        assert cv2.absdiff(batched, person.renderer("cpu").draw(face)).max() <= 3


def test_a_smaller_target_draws_the_same_picture_at_half_the_size(target):
    person = Target.load("blend")
    face = blinking(smiling(moved(person.neutral, (9, 4), 0.1)), 0.5)
    wanted = cv2.resize(person.renderer().draw(face), (256, 256), interpolation=cv2.INTER_AREA)
    assert cv2.PSNR(person.smaller.renderer().draw((face - 0.5) / 2), wanted) > 38 and target.smaller is target
