from concurrent.futures import ThreadPoolExecutor
from functools import partial

import cv2
import numpy as np
import pytest
from faces import blinking, dimmed, distance, gap, logo, looking, scene, with_hand
from readings import TRACKERS, found

from reenact import Target
from reenact.face.landmarks import centre, eye_middles, lid_gaps, normalised, roll
from reenact.face.layout import PUPILS
from reenact.tracking import dlib_faces
from reenact.tracking.follower import Follower


@pytest.fixture(params=TRACKERS)
def tracker(request):
    return request.param


def follow(tracker, pictures, face=None):
    follower = Follower(tracker, face)
    sightings = [follower.track(picture, i / 25) for i, picture in enumerate(pictures)]
    return [sighting.reading and sighting.reading.points for sighting in sightings]


def test_speech_is_followed_on_its_own_frame(tracker, performance):
    truth, pictures = performance
    track = follow(tracker, pictures)
    assert max(map(distance, track, truth)) < 2
    wanted, got = np.array([list(map(gap, truth)), list(map(gap, track))])
    now, late = np.corrcoef(wanted[1:], got[1:])[0, 1], np.corrcoef(wanted[:-1], got[1:])[0, 1]
    assert now > 0.97 and now > late


def test_a_still_face_shakes_far_less_than_single_readings(tracker, target):
    random, portrait = np.random.default_rng(0), target.portrait()
    pictures = [np.clip(portrait + random.normal(0, 4, portrait.shape), 0, 255).astype(np.uint8) for _ in range(30)]
    track, raw = follow(tracker, pictures)[10:], [found(picture, tracker) for picture in pictures[10:]]
    assert np.mean(list(map(distance, track, track[1:]))) < 0.5 * np.mean(list(map(distance, raw, raw[1:])))


def test_a_rolling_head_is_followed_past_the_detectors_reach(tracker, target):
    turns = [cv2.getRotationMatrix2D((128, 128), -degrees, 1) for degrees in range(0, 64, 3)]
    track = follow(tracker, [cv2.warpAffine(target.portrait(), turn, (256, 256)) for turn in turns])
    assert np.degrees(roll(track[-1]) - roll(track[0])) == pytest.approx(63, abs=2)


def test_a_face_that_leaves_is_missed_and_found_again_elsewhere(tracker, target):
    left, nobody, right = (scene((300, 640), *[(target.portrait(), x, 20, 1)] * (x > 0)) for x in (10, 0, 370))
    track = follow(tracker, [nobody] * 2 + [left] * 3 + [nobody] * 3 + [right] * 3)
    assert [points is not None for points in track] == [False] * 2 + [True] * 3 + [False] * 3 + [True] * 3
    assert distance(track[-1], target.neutral + np.array([370, 20])) < 2


@pytest.mark.parametrize(("face", "on_the_left"), [(None, True), (1, True), (2, False)])
def test_one_of_two_faces_is_kept_though_the_other_grows_larger(tracker, target, face, on_the_left):
    portrait = target.portrait()
    pictures = [
        scene((340, 700), (portrait, 0, 0, 1.3 - s), (portrait, 360, 0, 0.9 + s)) for s in np.linspace(0, 0.4, 20)
    ]
    assert {centre(points)[0] < 350 for points in follow(tracker, pictures, face)} == {on_the_left}


def test_a_bystander_is_not_taken_up_while_the_face_is_away(tracker, target):
    ours, theirs = (target.portrait(), 0, 0, 1.2), (target.portrait(), 400, 20, 1)
    track = follow(
        tracker, [scene((340, 700), *faces) for faces in [(ours, theirs)] * 3 + [(theirs,)] * 60 + [(ours, theirs)]]
    )
    assert all(points is None for points in track[3:-1]) and centre(track[-1])[0] < 350


@pytest.mark.parametrize(("shape", "scale"), [((2160, 3840), 1), ((200, 200), 0.5), ((3000, 3000), 10)])
def test_faces_of_any_size_are_found(tracker, target, shape, scale):
    points = found(scene(shape, (target.portrait(), 40, 30, scale)), tracker)
    assert distance((points - (40, 30) + 0.5) / scale - 0.5, target.neutral) < 2.5


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (240, 320)])
def test_noise_has_no_face(tracker, shape):
    assert found(np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8), tracker) is None


def test_the_resolution_may_change(tracker, target):
    portrait = target.portrait()
    track = follow(tracker, [portrait, portrait, cv2.resize(portrait, (768, 768))])
    assert distance((track[-1] - 1) / 3, target.neutral) < 2


def test_threads_can_search_at_once(tracker, performance):
    images = [scene((300 + 9 * i, 400), (picture, 5 * i, 0, 1)) for i, picture in enumerate(performance[1][:24])]
    search = partial(found, tracker=tracker)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(search, images)), list(map(search, images)))


@pytest.mark.parametrize("name", ["grid-s1", "blend", "blend-2", "blend-3"])
def test_a_blink_and_a_glance_are_read_on_their_own_frames(tracker, name):
    person = Target.load(name)
    rest = person.neutral
    faces = [rest] * 3 + [blinking(rest)] * 2 + [rest] * 3 + [looking(rest, 0.03)] * 2 + [looking(rest, -0.03)] * 2
    track = np.array([normalised(points) for points in follow(tracker, map(person.renderer().draw, faces))])
    lids, gaze = lid_gaps(track).mean(1), (track[:, PUPILS] - eye_middles(track)).mean(1)[:, 0]
    assert lids[3:5].max() < 0.15 * lids[0] and lids[5] > 0.7 * lids[0]
    assert gaze[8] - gaze[2] > 0.011 and gaze[10] - gaze[2] < -0.011


def test_dlib_gives_a_photo_a_last_look_that_a_video_frame_does_not_get(target, monkeypatch):
    monkeypatch.setattr(dlib_faces, "find_faces", lambda *_, **__: [])  # as for a face just under the detector's bar
    assert follow("dlib", [target.portrait()]) == [None]
    assert distance(found(target.portrait(), "dlib"), target.neutral) < 2
    assert found(scene((256, 256)), "dlib") is None


def test_a_bystander_who_left_long_ago_is_forgotten(tracker, target):
    ours, theirs, follower = (target.portrait(), 0, 0, 1.2), (target.portrait(), 400, 20, 1), Follower(tracker)
    for time, faces in enumerate([(ours, theirs)] + [(ours,)] * 13 + [()]):
        follower.track(scene((340, 700), *faces), time)
    assert centre(follower.track(scene((340, 700), theirs), 16).reading.points)[0] > 350


@pytest.mark.parametrize("seed", [4, 12, 20, 27, 32, 34, 64, 69, 105, 231])  # each scores as a face at first
def test_lettering_is_no_face(tracker, seed):
    assert found(logo(seed), tracker) is None


@pytest.mark.parametrize("light", [0.4, 0.12])
def test_a_dim_face_keeps_its_motion(tracker, performance, light):
    pictures = performance[1][:20]
    bright, dim = (list(map(gap, follow(tracker, shown))) for shown in (pictures, dimmed(pictures, light)))
    assert np.polyfit(bright, dim, 1)[0] == pytest.approx(1, abs={"mesh": 0.15, "dlib": 0.2}[tracker])


def test_a_face_against_a_window_is_found(tracker, target):
    picture = scene((480, 640), (dimmed([target.portrait()], 0.08)[0], 200, 200, 1))
    picture[:200] = 250
    assert distance(found(picture, tracker), target.neutral + 200) < 3


def test_a_passing_hand_hides_the_face_and_does_not_drag_it(tracker, target):
    portrait = target.portrait()
    passing = [with_hand(portrait, target.neutral, across) for across in np.linspace(-1.2, 1.2, 30)]
    track = follow(tracker, [portrait] * 4 + passing + [portrait] * 4)
    seen = [points for points in track if points is not None]
    assert track[19] is None and len(seen) > 20 and distance(track[-1], track[0]) < 0.5
    assert max(distance(points, track[0]) for points in seen) < {"mesh": 4, "dlib": 2.5}[tracker]


def test_a_hand_that_stays_on_the_chin_does_not_stop_the_face_for_good(tracker, target):
    portrait = target.portrait()
    covered = with_hand(portrait, target.neutral + np.array([0, 50]), 0)
    track = follow(tracker, [portrait] * 5 + [covered] * 100)
    assert track[6] is None and distance(track[-1][36:48], target.neutral[36:48]) < 2
