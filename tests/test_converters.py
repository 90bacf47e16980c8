"""`Motion`, the converters that make it, and the target's landmarks for it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from faces import blinking, gap, looking, moved, open_mouth, smiling, stranger, talking
from readings import made_up, pose, posed, seen, weights

from reenact import Motion
from reenact.aflc.converter import Unconverted
from reenact.aflc.gaps import GapBridge
from reenact.aflc.held import resting_faces
from reenact.aflc.motion import AT_REST
from reenact.aflc.relative import Relative
from reenact.aflc.rests import Seen
from reenact.face import units
from reenact.face.in_frame import MAX_SHIFT
from reenact.face.landmarks import (
    centre,
    flipped,
    lid_gaps,
    mouth_width,
    normalised,
    roll,
    width,
)
from reenact.face.pose import Pose, fit_pose
from reenact.face.shapes import shapes
from reenact.face.solid import Solid
from reenact.lfc.head.posing import Posing, turns_shown
from reenact.training.neutral import target_neutral

AVERAGE = resting_faces("mesh").mean
OTHER = stranger(AVERAGE)
seeded = pytest.mark.parametrize("seed", range(10))


@pytest.fixture(autouse=True)
def faultless(monkeypatch):
    """The made-up readings understate nothing."""
    monkeypatch.setattr("reenact.aflc.expression.in_full", lambda moved, _: moved)


def through(kind, target, reading, resting):
    converter = Relative() if kind is Relative else Unconverted(target.neutral)
    return Posing(target.neutral).landmarks(converter.convert(seen(reading, resting)))


def test_the_units_are_arkits():
    assert len(set(units.NAMES)) == 52 and {"tongueOut", "jawLeft", "mouthRight", "eyeLookInLeft"} < set(units.NAMES)
    np.testing.assert_allclose(flipped(units.movements())[units.MIRRORED], units.movements(), atol=1e-3)
    shut = lid_gaps(AVERAGE + units.moved_by(weights(eyeBlinkLeft=1))) / lid_gaps(AVERAGE)
    np.testing.assert_allclose(shut, (1, 0), atol=0.02)  # the person's left eye is on the right of the picture


@seeded
def test_a_pose_is_found_from_landmarks_with_depth(seed):
    random, head = np.random.default_rng(seed), shapes().head(shapes().mean)
    true = Pose(*random.uniform(-1.3, 1.3, 3), random.uniform(20, 900), random.uniform(0, 900, 2))
    rotation = np.vstack([true.camera, np.cross(*true.camera) / true.scale])
    found, shape = fit_pose(head @ rotation.T + (*true.position, 7), head)
    np.testing.assert_allclose(found.numbers(), true.numbers(), atol=1e-5)
    np.testing.assert_allclose(shape, head, atol=1e-5)


@seeded
def test_a_motion_that_is_fitted_to_landmarks_gives_them_back(target, seed):
    face = moved(smiling(talking(stranger(target.neutral), 20)[2 * seed], seed / 9), (seed, 3), 0.05 * seed, 1.1)
    motion = Motion.fitted(face, target.neutral)
    np.testing.assert_allclose(target.renderer().landmarks(motion), face, atol=0.01)
    assert ((motion.values >= 0) & (motion.values <= 1)).all()


@pytest.mark.parametrize("unit", ["jawOpen", "mouthSmile", "mouthPucker", "browDown", "eyeBlink", "eyeLookUp"])
def test_each_unit_is_named_as_itself(unit):
    motion = Relative().convert(seen(made_up(OTHER, **{unit: 0.6}), made_up(OTHER)))
    named = np.isin(np.arange(52), units.named(unit))
    assert (
        motion.values[named] == pytest.approx(1 if unit == "browDown" else 0.6, abs=0.2)
        and motion.values[~named].max() < 0.25
    )


def test_a_stranger_at_rest_leaves_the_target_at_rest(target):
    other = made_up(OTHER, pose(0.2, -0.1, 0.2, 250))
    np.testing.assert_allclose(posed(target.neutral, other, other), target.neutral, atol=1e-3)


def test_the_ablation_keeps_the_strangers_shape(target):
    other = made_up(OTHER, pose(roll=0.2, scale=250))
    result = through(Unconverted, target, other, other)
    np.testing.assert_allclose(normalised(result), normalised(other.points), atol=1e-4)
    np.testing.assert_allclose(centre(result), centre(target.neutral), atol=0.01)


@pytest.mark.parametrize(("offset", "shown"), [(0.003, 0.003), (0.05, 0)])
def test_the_ablation_takes_out_another_trackers_offsets_but_not_noise(target, offset, shown):
    read = target.neutral.astype(float)
    read[17:27, 1] += offset * width(read) * 2
    own = Seen.in_photo(replace(made_up(), points=read), None)
    result = Unconverted(target.neutral, lambda: own).convert(own).projected(target.neutral)
    assert (result - target.neutral)[17:27, 1].mean() / width(read) / 2 == pytest.approx(shown, abs=1e-3)


@seeded
@pytest.mark.parametrize("kind", [Relative, Unconverted])
def test_where_the_camera_stands_does_not_matter(target, kind, seed):
    random = np.random.default_rng(seed)
    (yaw, pitch, tilt), shift = random.uniform(-0.2, 0.2, 3), complex(*random.uniform(-0.1, 0.1, 2))

    def filmed(scale, angle, at):
        away = shift * scale * np.exp(1j * angle)
        face = made_up(OTHER, pose(yaw, pitch, tilt + angle, scale, at + np.array([away.real, away.imag])), jawOpen=0.3)
        return through(kind, target, face, made_up(OTHER, pose(0, 0, angle, scale, at)))

    elsewhere = filmed(random.uniform(30, 800), random.uniform(-3, 3), random.uniform(0, 900, 2))
    np.testing.assert_allclose(elsewhere, filmed(100, 0, np.zeros(2)), atol=1e-4)


@seeded
def test_expression_and_pose_carry_over_in_full(target, seed):
    random = np.random.default_rng(seed)
    angles, opened = random.uniform(-0.15, 0.15, 3), random.uniform(0.02, 0.14)
    result = posed(target.neutral, made_up(open_mouth(OTHER, opened), pose(*angles)), made_up(OTHER), 0.4)
    np.testing.assert_allclose(Solid(target.neutral).fitted(result)[0].numbers()[:3], angles, atol=0.015)
    assert gap(result) - gap(target.neutral) == pytest.approx(opened, rel=0.06)


@pytest.mark.parametrize("kind", [Relative, Unconverted])
def test_the_head_stays_in_its_frame(target, kind):
    rest, result = target.neutral, through(kind, target, made_up(head=pose(0, 0, 1.2, 200, (600, -150))), made_up())
    swing = 0.18 * (kind is Relative)  # of the face about the neck, which is what is held
    assert (
        np.abs(centre(result) - centre(rest)) <= (MAX_SHIFT + swing * np.array([1, 0.3])) * width(rest) + 1e-3
    ).all()
    assert 0.99 < width(result) / width(rest) < 1.07 and 0.3 < roll(result) - roll(rest) < 0.38


def test_a_motion_keeps_the_whole_turn_and_the_target_eases_off_where_its_footage_ends(target):
    solid = Solid(target.neutral)
    track = np.array([solid.landmarks(pose(yaw, scale=1, at=(0, 0)), AT_REST.residual) for yaw in (0, 0, 0.6, 0.6)])
    posing = Posing(target.neutral, turns_shown(track, target.neutral), solid=False)
    for yaw, limit in ((-1.3, -0.05), (1.3, 0.6)):
        motion = Relative().convert(seen(made_up(head=pose(yaw), jawOpen=0.5), made_up()))
        assert motion.pose.yaw == yaw and not motion.expression.any()  # a mouth cannot be read from there
        assert posing.stance(motion).pose.yaw == pytest.approx(1.3 * limit, abs=0.01)


def test_a_photo_turns_the_target_to_face_as_it_does():
    photo, own = (Seen.in_photo(made_up(head=pose(*angles)), None) for angles in ((0.3, 0.1, 0.15), (0.1, 0.1, -0.05)))
    np.testing.assert_allclose(Relative(lambda: own).convert(photo).pose.numbers()[:4], (0.2, 0, 0.2, 0), atol=1e-9)


def test_a_held_smile_is_not_added_to_the_targets_own():
    photo, own, plain = (Seen.in_photo(made_up(mouthSmile=weight), None) for weight in (1, 1, 0))
    again, afresh = (Relative(lambda x=x: x).convert(photo) for x in (own, plain))
    assert mouth_width(afresh.expression) > 0.07 and abs(mouth_width(again.expression)) < 0.005
    assert again.weights == afresh.weights  # they describe the source


def test_a_furrow_that_deepens_is_a_frown_though_the_brows_seem_still():
    talking, frowning = (Relative().convert(seen(made_up(furrow=depth), made_up())) for depth in (0.25, 1.2))
    assert talking.weights["browDownLeft"] == 0 and frowning.weights["browDownLeft"] > 0.6


def test_a_wide_mouth_gets_the_folds_of_a_smile_only_if_it_is_one(target):
    smile = Relative().convert(seen(made_up(mouthSmile=1), made_up()))
    stretch, renderer = replace(smile, values=AT_REST.values, residual=smile.expression), target.renderer()
    np.testing.assert_allclose(renderer.landmarks(stretch), renderer.landmarks(smile))
    folded, plain = renderer.render([smile, stretch])
    assert cv2.PSNR(folded, renderer.draw(renderer.landmarks(smile))) > 45
    assert np.abs(folded.astype(int) - plain).max() > 15


@pytest.mark.parametrize(("yaw", "turn_left"), [(0.3, 0), (1.1, 1.1)])
def test_a_gap_is_held_then_eased_to_rest_but_a_turn_out_of_reach_stays(yaw, turn_left):
    face = seen(made_up(head=pose(yaw)), made_up())
    motion, bridge = Motion(replace(AT_REST.pose, yaw=yaw), weights(jawOpen=1), AT_REST.residual), GapBridge()
    present = [False, *[True] * 25, *[False] * 75, *[True] * 25, *[False] * 400]
    shown = [bridge.step(*((face, motion) if there else (None, None)), i / 25) for i, there in enumerate(present)]
    jaw = np.array([motion.weights["jawOpen"] for motion in shown])
    np.testing.assert_allclose(jaw[[0, 29, 100, 125]], (0, 1, 0, 1), atol=2e-3)
    assert np.abs(np.diff(jaw)).max() < 0.5
    assert shown[100].pose.yaw == pytest.approx(turn_left, abs=1e-3) and shown[-1].pose.yaw < 1e-3


@seeded
def test_each_strength_scales_its_own_motion_alone(seed):
    random = np.random.default_rng(seed)
    motion = Motion(Pose.of(random.uniform(-0.2, 0.2, 6)), random.random(52), random.normal(0, 0.01, (70, 2)))
    expression, turn = random.uniform(0, 2, 2)
    scaled = motion.scaled(expression, turn)
    np.testing.assert_allclose(scaled.expression, expression * motion.expression, atol=1e-12)
    assert (scaled.pose.yaw, scaled.pose.scale) == pytest.approx((turn * motion.pose.yaw, motion.pose.scale**turn))


@pytest.mark.parametrize("size", [0.6, 1.5])
def test_a_blink_closes_eyes_of_any_size_and_a_wink_only_one(target, size):
    rest, other = target.neutral, blinking(OTHER, 1 - size)
    wink = blinking(other)
    wink[42:48] = other[42:48]
    for face, wanted in ((blinking(other), (0, 0)), (blinking(other, 0.5), (0.5, 0.5)), (wink, (0, 1))):
        shown = lid_gaps(normalised(posed(rest, made_up(face), made_up(other)))) / lid_gaps(normalised(rest))
        np.testing.assert_allclose(shown, wanted, atol=0.02)
        blinks = Relative().convert(seen(made_up(face), made_up(other))).weights
        np.testing.assert_allclose([1 - blinks["eyeBlinkRight"], 1 - blinks["eyeBlinkLeft"]], wanted, atol=0.1)


def test_low_brows_are_not_drawn_down_over_the_eyes(target):
    low = target.neutral.astype(float)
    low[17:27, 1] += 0.6 * (low[[37, 38, 43, 44], 1].mean() - low[17:27, 1].mean())
    before, after = (face[37, 1] - face[19, 1] for face in (low, posed(low, made_up(browDown=1), made_up())))
    assert 0.4 * before < after < 0.9 * before


def test_gaze_carries_over(target):
    result = posed(target.neutral, made_up(looking(OTHER, 0.03)), made_up(OTHER))
    np.testing.assert_allclose(result, looking(target.neutral, 0.03), atol=0.5)


@pytest.mark.parametrize("scale", [70, 160])
def test_leaning_in_does_not_change_the_heads_size(target, scale):
    np.testing.assert_allclose(
        posed(target.neutral, made_up(head=pose(scale=scale)), made_up()), target.neutral, atol=1e-3
    )


def test_a_target_who_smiles_at_rest_smiles_less_further(target):
    def widening(rest):
        return mouth_width(normalised(posed(rest, made_up(smiling(AVERAGE, 1.2)), made_up())) - normalised(rest))

    assert widening(target.neutral) > 0.1 and widening(smiling(target.neutral, 1.4)) < 0.1


def test_a_targets_lips_are_closed_at_rest_and_their_pose_is_kept(target):
    photo = moved(smiling(target.neutral), angle=0.2)
    rest = target_neutral(photo[None])
    assert gap(photo) > 0.06 and gap(rest) < 0.015
    np.testing.assert_allclose(rest[np.r_[17:27, 36:48]], photo[np.r_[17:27, 36:48]], atol=0.01)
    assert mouth_width(normalised(rest)) == pytest.approx(mouth_width(normalised(target.neutral)), abs=0.03)


def test_a_blink_is_never_a_targets_face_at_rest(target):
    rest = target.neutral
    track = np.array([open_mouth(rest, 0.01)] * 3 + [blinking(rest)])
    np.testing.assert_allclose(lid_gaps(target_neutral(track)), lid_gaps(rest), rtol=0.01)
