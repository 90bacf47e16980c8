"""Algorithm 2 and Eq. 5 to 8, each against values worked out without the product."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from faces import distance, gap, moved, open_mouth, stranger
from readings import made_up

from reenact import Reenactor
from reenact.aflc import paper
from reenact.aflc.rests import Seen
from reenact.face.landmarks import width
from reenact.face.warp import pixel_grid


def face_with_anchors(left, right):
    points = np.random.default_rng(0).normal(size=(68, 2))  # the other 66 must not matter
    points[36], points[45] = left, right
    return points


def test_eq5_similarity_from_the_outer_eye_corners():
    # (2, 0) becomes (6, 8): scale 5, cos 0.6, sin 0.8. And (1, 1) turned and scaled is (-1, 7), so t is (11, 13).
    matrix = paper.anchor_similarity(face_with_anchors((1, 1), (3, 1)), face_with_anchors((10, 20), (16, 28)))
    np.testing.assert_allclose(matrix, [[3, -4, 11], [4, 3, 13]], atol=1e-12)


def test_eq6_transfer():
    result = paper.transfer(np.array([[3, -4, 11], [4, 3, 13]]), np.array([[2, 5], [0, 0]]))
    assert result.tolist() == [[-3, 36], [11, 13]]


def test_eq7_weighs_the_target_by_alpha():
    np.testing.assert_allclose(paper.merge_landmarks(np.array([[10, 0]]), np.array([[20, 50]]), 0.6), [[14, 20]])


def test_eq8_weighs_the_target_by_beta():
    assert paper.fuse(np.uint8([[[200, 0, 255]]]), np.uint8([[[100, 50, 255]]]), 0.4).tolist() == [[[140, 30, 255]]]


def test_each_delaunay_triangle_of_both_faces_is_warped_affinely(target):
    # In a picture whose red is x and whose green is y, a pixel's colour says where it was taken from.
    ramp = np.dstack([pixel_grid(256), np.zeros((256, 256))]).astype(np.uint8)
    ours, theirs = target.neutral[:68], open_mouth(stranger(target.neutral), 0.15)[:68]
    merged = paper.merged_face(ramp, theirs, ramp, ours, 0.6, 0.3)
    np.testing.assert_allclose(merged.vertices[:68], 0.6 * ours + 0.4 * theirs)
    checked = 0
    for triangle in merged.triangles[(merged.triangles < 68).all(1)]:
        corners = merged.vertices[triangle].astype(np.float32)
        x, y = np.round(corners.mean(0)).astype(int).tolist()
        if cv2.pointPolygonTest(corners, (x, y), False) > 0:
            wanted = [cv2.getAffineTransform(corners, p[triangle].astype("f4")) @ (x, y, 1) for p in (ours, theirs)]
            np.testing.assert_allclose(merged.warped_target[y, x, :2], wanted[0], atol=0.6)
            np.testing.assert_allclose(merged.warped_source[y, x, :2], wanted[1], atol=0.6)
            np.testing.assert_allclose(merged.picture[y, x, :2], 0.3 * wanted[0] + 0.7 * wanted[1], atol=1.1)
            checked += 1
    assert checked > 80


@pytest.fixture(scope="module")
def source(target):
    neutral = stranger(target.neutral)
    points = moved(open_mouth(neutral, 0.15), (6, 3), 0.1)
    picture = target.renderer().draw(points)
    return Seen.in_photo(replace(made_up(), points=points), picture)


def test_algorithm_2(target, source):
    steps = paper.PaperConverter(target.neutral, target.portrait()).steps(source)
    np.testing.assert_allclose(steps.target_landmarks[[36, 45]], steps.source_landmarks[[36, 45]])
    for face, weight in ((steps.cheek_face, 0.6), (steps.rest_face, 0.4)):
        merged = weight * steps.target_landmarks + (1 - weight) * steps.source_landmarks
        np.testing.assert_allclose(face.vertices[:68], merged)
        np.testing.assert_allclose(
            face.picture, weight * face.warped_target + (1 - weight) * face.warped_source, atol=0.51
        )
        assert 0 < distance(face.detected, merged) < 0.025 * width(merged)  # found again, not copied
    np.testing.assert_array_equal(steps.landmarks[:17], steps.cheek_face.detected[:17])
    np.testing.assert_array_equal(steps.landmarks[17:], steps.rest_face.detected[17:])


def test_both_pairs_can_be_set(target, source):
    picture = source.picture
    theirs = Reenactor(target, cheek_weights=(1, 1), rest_weights=(0, 0)).steps(picture)
    ours = Reenactor(target, cheek_weights=(0, 0), rest_weights=(1, 1)).steps(picture)
    assert gap(theirs.landmarks) > 0.11 and gap(ours.landmarks) < 0.04
    assert (
        distance(theirs.landmarks[:17], theirs.target_landmarks[:17])
        < distance(ours.landmarks[:17], ours.target_landmarks[:17]) / 2
    )
    np.testing.assert_allclose(theirs.rest_face.picture, theirs.source, atol=1)


def test_the_merged_landmarks_stand_in_for_an_undetected_face(target, source):
    blank = np.zeros((256, 256, 3), np.uint8)
    converter = paper.PaperConverter(target.neutral, blank)
    unseen = replace(source, picture=blank)
    steps, result = converter.steps(unseen), converter.convert(unseen).projected(target.neutral)
    weights = np.where(np.arange(68) < 17, 0.6, 0.4)[:, None]
    np.testing.assert_allclose(
        result[:68], weights * steps.target_landmarks + (1 - weights) * steps.source_landmarks, atol=0.01
    )
    assert steps.cheek_face.detected is None and converter.undetected == 1
