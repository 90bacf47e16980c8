import cv2
import numpy as np
import pytest
from faces import open_mouth, talking

from reenact.face.landmarks import centre, width
from reenact.face.pose import Pose
from reenact.face.shapes import shapes
from reenact.lfc.fitting.footage import Footage
from reenact.lfc.fitting.prior import fit_prior
from reenact.lfc.head.regression import fit_regression
from reenact.lfc.landmark_renderer import LandmarkRenderer
from reenact.settings import PRESETS
from reenact.training import framing
from reenact.training.coverage import lacking


@pytest.mark.parametrize("seed", range(5))
def test_the_regression_learns_a_curve_and_stays_within_it(seed):
    random = np.random.default_rng(seed)
    x, mixing = random.uniform(-1, 1, (400, 2)), random.normal(size=(2, 30))

    def truth(x):
        return np.stack([np.sin(2 * x[..., 0]), x[..., 0] * x[..., 1]], -1) @ mixing

    regression, basis, held_out = fit_regression(x, truth(x) + random.normal(0, 0.05, (400, 30)), axes=2, rank=3)
    for point in random.uniform(-0.8, 0.8, (20, 2)):
        np.testing.assert_allclose(regression(point[None])[0] @ basis, truth(point), atol=0.1)
    assert np.abs(held_out @ basis - truth(x)).mean() < 0.03
    assert np.abs(regression(np.array([[50, -80]])) @ basis).max() < 1.5 * np.abs(truth(x)).max()


def test_held_out_codes_cannot_memorise():
    random = np.random.default_rng(0)
    noise = random.normal(size=(200, 4))
    _, basis, held_out = fit_regression(random.normal(size=(200, 6)), noise, axes=6, rank=4)
    assert abs(np.corrcoef((held_out @ basis).ravel(), noise.ravel())[0, 1]) < 0.15


@pytest.mark.parametrize("count", [1, 39, 43, 44, 2400])
def test_a_tenth_is_held_out_in_stretches(count):
    learned, held = Footage(None, None, np.arange(count), None).split()
    assert sorted([*learned, *held]) == list(range(count))
    assert len(held) == (pytest.approx(count / 10, abs=1) if count >= 44 else 0)  # 40 must remain
    assert (np.diff(held) > 1).sum() == (3 if count >= 44 else 0)


def test_the_prior_draws_unseen_frames_without_a_trace_of_a_passing_background(target):
    track = talking(target.neutral, 130)
    frames = np.array([target.without_generator().renderer().draw(points) for points in track])
    clean = frames.copy()
    frames[20:50, 165:200, 55:78] = 0  # something dark beside the cheek, for a while
    tensors = fit_prior(Footage(frames, track, np.arange(130), target.neutral), np.arange(100)).tensors
    prior = LandmarkRenderer(256, target.neutral, PRESETS["fast"], tensors)
    for i in (25, 105, 115, 125):
        drawn = prior.draw(track[i])
        assert cv2.PSNR(drawn, clean[i]) > 31 and cv2.absdiff(drawn, clean[i])[170:195, 58:75].mean() < 5


def test_the_held_out_frames_are_learned_from_but_not_by_the_prior_that_is_scored(target):
    track = np.array([*talking(target.neutral, 60), *[open_mouth(target.neutral, 0.16)] * 8])
    frames = target.without_generator().renderer().draw_all(track)
    x, y = np.round(track[-1, 57] + (0, 8)).astype(int)
    frames[60:, y - 3 : y + 4, x - 6 : x + 7] //= 2  # a dimple that only a wide mouth has
    fitted = fit_prior(Footage(frames, track, np.arange(68), target.neutral), np.arange(60), np.arange(60, 68))
    scored, kept = (
        LandmarkRenderer(256, target.neutral, PRESETS["fast"], tensors).draw(track[-1])[y, x, 0]
        for tensors in (fitted.tensors, fitted.tensors | fitted.whole)
    )
    assert scored > 1.6 * frames[-1, y, x, 0] and kept < 0.8 * scored


def test_rare_expressions_get_more_than_their_share(target):
    track = np.array([talking(target.neutral, 6)[5 if i % 10 == 3 else 0] for i in range(1000)])
    chosen = framing.varied(track, 97)
    assert len(chosen) == 97 and (chosen % 10 == 3).mean() > 0.18


@pytest.mark.parametrize("others", [0, 10, 45])
def test_the_commonest_look_is_kept(others):
    random = np.random.default_rng(0)
    odd = random.permutation(100) < others
    thumbnails = 100 + random.normal(0, 4, (100, 12, 12, 3)) + 40 * odd[:, None, None, None]
    np.testing.assert_array_equal(framing.dominant_look(thumbnails, np.full(100, True)), ~odd)


def test_one_frontal_photo_outweighs_several_from_the_side(target):
    head = shapes().head(target.neutral)
    track = np.array([Pose(yaw, 0, 0, 100, np.zeros(2)).project(head, np.zeros((70, 2))) for yaw in (0.6, 0.6, 0, 0.7)])
    thumbnails = np.array([np.full((12, 12, 3), shade, float) for shade in (50, 51, 120, 52)])
    assert framing.dominant_look(thumbnails, framing.frontal(track)).tolist() == [False, False, True, False]


def test_what_footage_lacks_is_named(target):
    rest, head = target.neutral, shapes().head(target.neutral)
    smile, blink = rest.copy(), rest.copy()
    smile[48:68, 0] += 0.3 * (rest[48:68, 0] - rest[48:68, 0].mean())
    blink[[37, 38, 43, 44]] = rest[[41, 40, 47, 46]]
    turns = [Pose(yaw, 0, 0, width(rest), centre(rest)).project(head, 0 * rest) for yaw in (-0.3, 0.3)]
    shown = {"smile": [smile], "wide-open mouth": [open_mouth(rest, 0.2)], "blink": [blink], "turn to each side": turns}
    for missing in shown:
        faces = [face for kind in shown if kind != missing for face in shown[kind]]
        assert lacking(np.array([*talking(rest, 20), *faces * 2]), rest) == (f"no {missing} seen",)
    assert lacking(rest[None], rest)[0] == "no talking seen"
