import numpy as np
import pytest
from scipy.interpolate import LinearNDInterpolator

from reenact.face import landmarks as lm
from reenact.face.layout import LOWER_LIDS, LOWER_LIP, MIRROR, MOUTH, RIGID, UPPER_LIDS, UPPER_LIP
from reenact.face.pose import Pose, split_pose
from reenact.face.shapes import shapes
from reenact.face.warp import delaunay, mesh_field, pixel_grid, resample

seeds = pytest.mark.parametrize("seed", range(20))


def random_similarity(random):
    return lm.similarity(random.uniform(50, 300), random.uniform(-3, 3), np.zeros(2), random.uniform(-200, 200, 2))


def random_face(random):
    return shapes().mean + random.normal(0, 0.004, (70, 2))


@seeds
def test_a_similarity_is_recovered_and_undone(seed):
    random = np.random.default_rng(seed)
    matrix, points = random_similarity(random), random.normal(size=(random.integers(2, 30), 2))
    moved = lm.transform(matrix, points)
    np.testing.assert_allclose(lm.fit_similarity(points, moved), matrix, atol=1e-8)
    np.testing.assert_allclose(lm.transform(lm.inverse(matrix), moved), points, atol=1e-8)


@seeds
def test_normalising_forgets_place_size_and_tilt(seed):
    random = np.random.default_rng(seed)
    face = random_face(random)
    np.testing.assert_allclose(
        lm.normalised(lm.transform(random_similarity(random), face)), lm.normalised(face), atol=1e-9
    )


@seeds
def test_lips_and_lids_do_not_move_the_head(seed):
    random = np.random.default_rng(seed)
    face = random_face(random)
    other, soft = face.copy(), np.r_[MOUTH, UPPER_LIDS, LOWER_LIDS]
    other[soft] += random.normal(0, 0.1, (len(soft), 2))
    np.testing.assert_allclose(lm.fit_head(face, other), np.eye(2, 3), atol=1e-9)


def test_the_mirror_pairs_each_landmark_with_its_opposite():
    assert MIRROR[MIRROR].tolist() == list(range(70))
    assert MIRROR[[0, 8, 17, 31, 36, 37, 41, 48, 55, 60, 65]].tolist() == [16, 8, 26, 35, 45, 44, 46, 54, 59, 64, 67]


@seeds
def test_uncrossing_orders_lids_and_lips(seed):
    face = lm.uncrossed(shapes().mean + np.random.default_rng(seed).normal(0, 0.04, (70, 2)), 0.01)
    for upper, lower in ((UPPER_LIDS, LOWER_LIDS), (UPPER_LIP, LOWER_LIP), ([50, 51, 52], UPPER_LIP)):
        assert (face[lower, 1] - face[upper, 1] > 0.01 - 1e-9).all()


def test_easing_is_exact_then_rising_and_bounded():
    values = np.linspace(-6, 6, 241)
    result = lm.eased(values, 2.0)
    np.testing.assert_allclose(result[np.abs(values) <= 1], values[np.abs(values) <= 1])
    assert (np.diff(result) > 0).all() and 1.99 < result.max() < 2


@seeds
def test_pose_and_expression_are_told_apart(seed):
    random = np.random.default_rng(seed)
    head = shapes().head(random_face(random))
    pose = Pose(*random.uniform(-0.6, 0.6, 3), random.uniform(50, 200), random.uniform(0, 500, 2))
    expression = random.normal(0, 0.05, (70, 2))
    expression[RIGID] = 0
    found, worn = split_pose(pose.project(head, expression), head)
    np.testing.assert_allclose(np.hstack(list(vars(found).values())), np.hstack(list(vars(pose).values())), atol=1e-6)
    np.testing.assert_allclose(worn, expression, atol=1e-4)


@seeds
def test_the_mesh_field_is_scipys_linear_interpolation(seed):
    random = np.random.default_rng(seed)
    vertices, vectors = random.uniform(-10, 74, (40, 2)), random.normal(0, 5, (40, 2))
    wanted = LinearNDInterpolator(vertices, vectors, fill_value=0)(pixel_grid(64))
    np.testing.assert_allclose(mesh_field(vertices, vectors, delaunay(vertices), 64), wanted, atol=1e-4)


@pytest.mark.parametrize("thickness", [0, 1e-7, 1e-3, 0.3])
def test_a_sliver_throws_no_pixel_afar(thickness):
    vertices = np.array([[2, 10], [30, 10], [16, 10 + thickness]])
    field = mesh_field(vertices, np.array([[0, 0], [0, 0], [0, 8.0]]), np.array([[0, 1, 2]]), 32)
    assert np.abs(field).max() <= 8


@pytest.mark.parametrize("scale", [0.11, 0.3, 0.5, 0.8])
def test_resampling_keeps_positions(scale):
    y, x = np.mgrid[:600, :700]
    blob = (250 * np.exp(-((x - 333) ** 2 + (y - 281) ** 2) / 300)).astype(np.uint8)
    result = resample(blob, lm.similarity(scale, 0.4, np.array([333, 281]), np.array([60.3, 70.6])), 128)
    found = (pixel_grid(128) * result[..., None]).sum((0, 1)) / result.sum()
    np.testing.assert_allclose(found, [60.3, 70.6], atol=0.05)


def test_resampling_does_not_alias():
    stripes = np.tile(np.uint8([0, 255]), (512, 256))
    assert np.ptp(resample(stripes, lm.similarity(0.245, 0, np.zeros(2), np.zeros(2)), 100)) <= 1
