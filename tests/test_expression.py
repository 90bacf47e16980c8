"""What each expression does to the picture, and what the trackers are known to miss of it."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from faces import blinking, looking
from readings import acted, made_up, seen, weights

from reenact import Target
from reenact.aflc.motion import AT_REST
from reenact.aflc.relative import Relative
from reenact.aflc.rests import Seen
from reenact.aflc.understated import in_full
from reenact.face import units
from reenact.face.landmarks import gaze, lid_gaps, lip_gap, mouth_width, normalised, transform, width
from reenact.face.layout import BROWS, LOWER_LIP, LOWER_LIP_BOTTOM, MOUTH_CORNERS, PUPILS
from reenact.face.proportion import average_face
from reenact.face.solid import Solid
from reenact.face.warp import pixel_grid
from reenact.lfc.head.posing import Posing

people = pytest.mark.parametrize("name", ["blend", "blend-2", "blend-3"])


def shading(person, **named):
    """The logarithm of what the weights alone do to each pixel's light, and each pixel's place on the level face."""
    motion = acted(**named)
    smooth = Target(person.info, person.tensors | {"prior.creases.shown": person.tensors["prior.creases.shown"] + 9})
    creased, plain = (np.log(x.renderer().render([motion])[0].mean(2) + 1) for x in (person, smooth))
    return creased - plain, transform(Solid(person.neutral).to_level, pixel_grid(person.size))


@people
@pytest.mark.parametrize(
    ("unit", "x", "y"),
    [("browDown", 0.06, -0.25), ("browOuterUp", 0.1, -0.46), ("noseSneer", 0.18, 0.17), ("mouthFrown", 0.22, 0.46)],
)
def test_each_crease_lies_in_its_place_and_is_as_deep_on_any_skin(name, unit, x, y):
    change, level = shading(Target.load(name), **{unit: 1})
    apart = np.hypot(abs(level[..., 0]) - x, level[..., 1] - y)
    assert -0.75 < change[apart < 0.1].min() < -0.08 and abs(change[apart > 0.55]).max() < 0.03


def test_a_crease_keeps_to_its_side_and_a_slight_weight_makes_none():
    person = Target.load("blend")
    change, level = shading(person, noseSneerLeft=1)
    assert change[level[..., 0] > 0.1].min() < -0.1 and not change[level[..., 0] < -0.1].any()
    assert not shading(person, browDown=0.08, mouthFrown=0.1)[0].any()


def test_a_smile_is_no_frown_and_no_sneer():
    person = Target.load("blend")
    change, level = shading(person, mouthSmile=1, browDown=0.5)
    assert not change[(level[..., 1] < -0.22) & (abs(level[..., 0]) < 0.1)].any()
    lowered = Relative().convert(seen(made_up(mouthSmile=1, browDown=0.4), made_up()))
    assert lowered.weights["browDownLeft"] < 0.3


@people
def test_a_wide_mouth_is_dark_and_an_o_hides_the_teeth(name):
    person = Target.load(name)

    def inside(motion):
        face = person.renderer().landmarks(motion)
        mask = cv2.fillPoly(np.zeros((512, 512), np.uint8), [np.int32(face[60:68])], 1)
        return person.renderer().render([motion])[0][cv2.erode(mask, np.ones((5, 5))) > 0][:, 1]

    laugh, round_ = (
        inside(acted(jawOpen=0.8, mouthSmile=1, mouthUpperUp=0.7)),
        inside(acted(jawOpen=0.8, mouthPucker=1)),
    )
    teeth = 0.6 * laugh.max()
    assert np.median(laugh) < 0.35 * laugh.max() and (laugh > teeth).mean() > 0.1 and (round_ > teeth).mean() < 0.03


def test_wide_eyes_show_white_over_a_round_iris():
    person = Target.load("blend")
    rest, unit = person.neutral, width(person.neutral)
    x, y = np.round(rest[PUPILS[0]]).astype(int)
    plain, wide = (person.renderer().draw(face)[..., 2].astype(int) for face in (rest, blinking(rest, -0.4)))
    above = np.s_[y - round(0.05 * unit), x - 2 : x + 3]
    assert wide[above].min() > 115 > plain[above].min() + 15 and wide[y - round(0.03 * unit), x] < 70


def test_thin_lips_do_not_vanish():
    rest = Target.load("blend-3").neutral.astype(float)
    rest[LOWER_LIP_BOTTOM] = rest[LOWER_LIP] + (0, 0.03 * width(rest))
    residual = np.zeros((70, 2))
    residual[LOWER_LIP_BOTTOM, 1] = -0.05
    pressed = normalised(Posing(rest).landmarks(replace(AT_REST, residual=residual)))
    assert 0.012 < (pressed[LOWER_LIP_BOTTOM] - pressed[LOWER_LIP])[:, 1].mean() < 0.02


def test_what_trackers_understate_is_made_up_and_the_rest_is_left():
    face = average_face()
    jaw, raised = units.moved_by(weights(jawOpen=0.5)), np.zeros((70, 2))
    raised[BROWS, 1] = -0.02
    assert lip_gap(in_full(jaw, "mesh")) == lip_gap(jaw) and not in_full(0 * jaw, "mesh").any()
    np.testing.assert_allclose(in_full(jaw, "mesh")[MOUTH_CORNERS, 1], jaw[MOUTH_CORNERS, 1])
    np.testing.assert_allclose(in_full(raised, "mesh"), 1.45 * raised)
    np.testing.assert_allclose(gaze(in_full(looking(face, 0.02) - face, "mesh"))[:, 0], 0.023, atol=5e-4)
    pout = units.moved_by(weights(mouthPucker=0.5))
    assert mouth_width(in_full(pout, "dlib")) == pytest.approx(1.35 * mouth_width(pout))
    flutter = blinking(face, -0.05) - face
    np.testing.assert_allclose(lid_gaps(in_full(flutter, "mesh")), lid_gaps(flutter))


def test_a_faint_hint_of_a_droop_is_sadness_even_in_a_photo_unless_they_smile():
    def droop(**named):
        face = made_up(**named)
        photo = Seen.in_photo(replace(face, hints=face.hints + weights(mouthFrown=0.08)), None)
        return Relative().convert(photo).expression[MOUTH_CORNERS, 1].mean()

    assert droop() > 0.025
    clip = made_up(mouthSmile=1)
    smile = Relative().convert(seen(replace(clip, hints=clip.hints + weights(mouthFrown=0.08)), made_up()))
    assert smile.weights["mouthFrownLeft"] < 0.1
