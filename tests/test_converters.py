import numpy as np
import pytest
from faces import blinking, distance, gap, looking, moved, open_mouth, smiling, stranger, talking
from reenact.aflc.neutral import ClipNeutral, RunningNeutral, clip_neutral, photo_neutral
from reenact.aflc.strength import strengthened

from reenact.aflc.converter import Unconverted
from reenact.aflc.gaps import GapBridge
from reenact.aflc.relative import Relative
from reenact.face.in_frame import MAX_SHIFT
from reenact.face.landmarks import centre, fit_similarity, lid_gaps, normalised, roll, similarity, transform, width
from reenact.face.pose import Pose, split_pose
from reenact.face.shapes import shapes
from reenact.lfc.head.posing import turns_shown
from reenact.training.neutral import target_neutral


def test_a_stranger_at_rest_leaves_the_target_at_rest(target):
    other = moved(stranger(target.neutral), (300, 80), 0.2, 2.5)
    np.testing.assert_allclose(Relative(target.neutral).convert(other, other, None), target.neutral, atol=1e-6)


def test_the_ablation_keeps_the_strangers_shape(target):
    other = moved(stranger(target.neutral), (300, 80), 0.2, 2.5)
    result = Unconverted(target.neutral).convert(other, other, None)
    np.testing.assert_allclose(normalised(result), normalised(other), atol=1e-9)
    np.testing.assert_allclose(centre(result), centre(target.neutral))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("kind", [Relative, Unconverted])
def test_where_the_camera_stands_does_not_matter(target, kind, seed):
    random = np.random.default_rng(seed)
    camera = similarity(random.uniform(0.3, 8), random.uniform(-1, 1), np.zeros(2), random.uniform(0, 900, 2))
    neutral = stranger(target.neutral)
    face, converter = talking(neutral, 20)[random.integers(20)], kind(target.neutral)
    elsewhere = converter.convert(transform(camera, face), transform(camera, neutral), None)
    np.testing.assert_allclose(elsewhere, converter.convert(face, neutral, None), atol=1e-6)


@pytest.mark.parametrize("seed", range(10))
def test_expression_and_pose_carry_over_in_full(target, seed):
    random, neutral = np.random.default_rng(seed), stranger(target.neutral)
    angles, opened = random.uniform(-0.15, 0.15, 3), random.uniform(0.02, 0.14)
    expression = normalised(open_mouth(neutral, opened)) - normalised(neutral)
    face = Pose(*angles, width(neutral), centre(neutral)).project(shapes().head(neutral), expression)
    head, result = shapes().head(target.neutral), Relative(target.neutral, 0.4).convert(face, neutral, None)
    pose = split_pose(result, head)[0]
    np.testing.assert_allclose([pose.pitch, pose.roll], angles[1:], atol=8e-3)
    assert pose.yaw == pytest.approx(angles[0], rel=0.2)  # the far outline follows by half
    assert gap(result) - gap(target.neutral) == pytest.approx(opened, rel=0.06)


@pytest.mark.parametrize("kind", [Relative, Unconverted])
def test_the_head_stays_in_its_frame(target, kind):
    rest = target.neutral
    result = kind(rest).convert(moved(rest, (400, -300), 1.2, 2.0), rest, None)
    assert (np.abs(centre(result) - centre(rest)) <= MAX_SHIFT * width(rest) + 1e-6).all()
    assert 0.99 < width(result) / width(rest) < 1.07 and 0.3 < roll(result) - roll(rest) < 0.37


def test_a_turn_eases_off_at_the_edge_of_what_the_footage_shows(target):
    rest, head = target.neutral, shapes().head(target.neutral)

    def turned(yaw):
        return Pose(yaw, 0, 0, width(rest), centre(rest)).project(head, np.zeros((70, 2)))

    converter = Relative(rest, turns_shown(np.array([turned(yaw) for yaw in (0, 0, 0.6, 0.6)]), rest))
    for yaw, limit in ((-1.4, -0.36), (1.4, 0.6)):
        shown, wanted = converter.convert(turned(yaw), rest, None)[17:], turned(limit)[17:]
        assert distance(transform(fit_similarity(shown, wanted), shown), wanted) < 0.3


def test_a_clips_neutral_is_not_its_usual_expression(target):
    rest = target.neutral
    track = np.array([moved(open_mouth(rest, 0.12 if i % 4 else 0), (i % 7 - 3, 0)) for i in range(140)])
    assert distance(clip_neutral(track), rest) < 0.1


@pytest.mark.parametrize("estimate", [photo_neutral, lambda face: clip_neutral(np.array([face] * 5))])
def test_one_open_mouth_is_an_expression_and_not_a_shape(target, estimate):
    face = open_mouth(stranger(target.neutral), 0.15)
    result = Relative(target.neutral).convert(face, estimate(face), None)
    assert gap(result) == pytest.approx(gap(face), abs=0.035)
    ours, theirs, shown = (np.ptp(normalised(x)[4:13, 0]) for x in (target.neutral, face, result))  # the jaw's width
    assert abs(shown - ours) < 0.4 * abs(theirs - ours)


def test_a_photos_tilt_carries_over(target):
    face = moved(target.neutral, angle=0.15 - roll(target.neutral))
    result = Relative(target.neutral).convert(face, photo_neutral(face), None)
    assert roll(result) - roll(target.neutral) == pytest.approx(0.15, abs=0.02)


def test_the_running_neutral_recovers_from_a_bad_first_frame(target):
    rest = target.neutral
    running = RunningNeutral(moved(open_mouth(rest, 0.15), (40, 0)), 0)
    estimates = np.array([running.update(rest, i / 30) for i in range(300)])
    assert distance(estimates[0], rest) > 30 and distance(estimates[-1], rest) < 0.2
    assert np.abs(np.diff(estimates, axis=0)).max() < 1.5  # without a jump


def test_a_gap_is_held_then_eased_to_rest_and_left_smoothly(target):
    rest, face = target.neutral, open_mouth(target.neutral, 0.2)
    bridge = GapBridge(rest)
    shown = [bridge.step(points, i / 25) for i, points in enumerate([None, *[face] * 25, *[None] * 75, *[face] * 25])]
    assert distance(shown[0], rest) == 0
    assert distance(shown[29], face) < 1e-3 and distance(shown[100], rest) < 0.01 and distance(shown[-1], face) < 1e-3
    assert max(map(distance, shown, shown[1:])) < 0.5 * distance(face, rest)


@pytest.mark.parametrize("seed", range(10))
def test_each_strength_scales_its_own_motion_alone(target, seed):
    random, rest, head = np.random.default_rng(seed), target.neutral, shapes().head(target.neutral)
    angles, shift, (expression, pose) = (
        random.uniform(-0.2, 0.2, 3),
        random.uniform(-0.1, 0.1, 2),
        random.uniform(0, 2, 2),
    )
    worn = normalised(open_mouth(rest, 0.1)) - normalised(rest)

    def face(expression, pose):
        posed = Pose(*pose * angles, 1, pose * shift).project(head, expression * worn)
        return transform(similarity(width(rest), roll(rest), np.zeros(2), centre(rest)), posed)

    for strengths in ((expression, pose), (0, pose), (expression, 0), (0, 0)):
        np.testing.assert_allclose(strengthened(face(1, 1), rest, *strengths), face(*strengths), atol=0.02)


@pytest.mark.parametrize("size", [0.6, 1.5])
def test_a_blink_closes_eyes_of_any_size_and_a_wink_only_one(target, size):
    rest, other = target.neutral, blinking(stranger(target.neutral), 1 - size)
    converter, wink = Relative(rest), blinking(other)
    wink[42:48] = other[42:48]
    for face, wanted in ((blinking(other), (0, 0)), (blinking(other, 0.5), (0.5, 0.5)), (wink, (0, 1))):
        shown = lid_gaps(normalised(converter.convert(face, other, None))) / lid_gaps(normalised(rest))
        np.testing.assert_allclose(shown, wanted, atol=0.02)


def test_gaze_carries_over(target):
    rest, other = target.neutral, stranger(target.neutral)
    result = Relative(rest).convert(looking(other, 0.03), other, None)
    np.testing.assert_allclose(result, looking(rest, 0.03), atol=0.2)


@pytest.mark.parametrize("scale", [0.7, 1.6])
def test_leaning_in_does_not_change_the_heads_size(target, scale):
    rest = target.neutral
    np.testing.assert_allclose(Relative(rest).convert(moved(rest, scale=scale), rest, None), rest, atol=1e-6)


def test_a_target_who_smiles_at_rest_smiles_less_further(target):
    def widening(rest):
        result = Relative(rest).convert(smiling(target.neutral, 1.2), target.neutral, None)
        return np.ptp(normalised(result)[48:68, 0]) - np.ptp(normalised(rest)[48:68, 0])

    assert widening(target.neutral) > 0.11 and widening(smiling(target.neutral, 1.4)) < 0.1


def test_a_targets_lips_are_closed_at_rest_and_their_pose_is_kept(target):
    photo = moved(smiling(target.neutral), angle=0.2)
    rest = target_neutral(photo[None])
    assert gap(photo) > 0.06 and gap(rest) < 0.015
    np.testing.assert_allclose(rest[17:48], photo[17:48], atol=1e-6)


def test_a_long_clips_neutral_grows_toward_that_of_the_whole_without_a_jump(target):
    rest, neutral, found = target.neutral, ClipNeutral(), []
    for i in range(7000):
        neutral.see(moved(rest, (30, 0)) if i < 300 else rest)
        found.append(neutral.at(i / 25))
    assert distance(found[0], rest) == pytest.approx(30) and distance(found[-1], rest) < 1e-6
    assert np.abs(np.diff(found, axis=0)).max() < 0.5


def test_a_blink_is_never_the_face_at_rest(target):
    rest = target.neutral
    track = np.array([open_mouth(rest, 0.01)] * 3 + [blinking(rest)])
    np.testing.assert_allclose(lid_gaps(target_neutral(track)), lid_gaps(rest), rtol=0.01)
