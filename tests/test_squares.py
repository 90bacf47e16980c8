"""Where the square goes in pictures of any shape, what is made up past their edges, and the size it gets."""

import numpy as np
import pytest
from faces import moved

from reenact.face.landmarks import centre, transform, width
from reenact.targets.file_format import check_values
from reenact.training import framing
from reenact.training.clips import TRACK_ROW
from reenact.training.cutting import cut_square
from reenact.training.squares import place_squares

UNIT = 200  # pixels to a face width
SLACK = 1e-4


def sightings(track, extent, clips=0):
    rows = np.zeros(len(track), TRACK_ROW)
    rows["clip"], rows["extent"], rows["points"] = clips, extent, track
    return rows


def photo(face, shown, unit=UNIT):
    """The row of a photo that shows so many face widths to the left and above, and to the right and below."""
    before, after = np.round(np.multiply(shown, unit))
    return sightings([moved(face, before - 0.5 - centre(face), scale=unit / width(face))], before + after)


def reach(rows, **options):
    """How many face widths each square extends from its face, in the same order."""
    squares, widths = place_squares(rows, **options), np.array([width(face) for face in rows["points"]])
    before = centre(rows["points"]) + 0.5 - squares.corners
    return np.stack([before, squares.sides[:, None] - before], 1) / widths[:, None, None]


def any_shape(seed):
    """Tall, wide, square, tight and off-centre."""
    random = np.random.default_rng(seed)
    return (np.array([(0.55, 0.3), (0.55, 0.75)]) + random.exponential(0.7, (2, 2))).round(2)


@pytest.mark.parametrize("seed", range(20))
def test_the_square_stands_still_inside_the_frame_with_room_for_the_hair(target, seed):
    random = np.random.default_rng(seed)
    extent = random.integers(540, 1100, 2)
    place, scale = extent * random.uniform(0.4, 0.6, 2) - centre(target.neutral), random.uniform(0.8, 2.5)
    track = [moved(target.neutral, place + random.uniform(-3, 3, 2), scale=scale) for _ in range(20)]
    crops = place_squares(sightings(track, extent)).crops(256)
    np.testing.assert_allclose(crops, [crops[0]] * 20, atol=1e-3)
    low, high = transform(crops[0], np.array([(0, 0), extent]) - 0.5)
    assert (low <= -0.5 + 1e-3).all() and (high >= 255.5 - 1e-3).all()
    face = transform(crops[0], track[0])
    assert centre(face)[1] > 1.3 * width(face) or low[1] == pytest.approx(-0.5) or high[1] == pytest.approx(255.5)


@pytest.mark.parametrize("full_frame", [False, True])
def test_clips_from_different_distances_share_one_layout(target, full_frame):
    track = [moved(target.neutral, (300, 200), scale=1.2), moved(target.neutral, (700, 450), scale=3)]
    crops = place_squares(sightings(track, (1920, 1200), [0, 1]), full_frame=full_frame).crops(256)
    np.testing.assert_allclose(transform(crops[0], track[0]), transform(crops[1], track[1]), atol=1e-3)


def test_cut_off_and_tiny_faces_are_not_usable(target):
    track = [target.neutral, moved(target.neutral, (0, 80)), moved(target.neutral, scale=0.3)]
    assert framing.usable(sightings(track, (256, 256))).tolist() == [True, False, False]


def test_a_kept_picture_has_all_that_moves_in_a_square_that_a_file_can_hold(target):
    for seed in range(300):
        rows = photo(target.neutral, shown := any_shape(seed))
        (held,) = reach(rows, full_frame=True)
        assert (held >= np.clip(shown, 1, [(1.5, 1.6), (1.5, 1.4)]) - SLACK).all(), seed
        assert held.sum(0).max() <= 3 + SLACK, seed
        (crop,) = place_squares(rows, full_frame=True).crops(256)
        picture = np.empty((*rows["extent"][0][::-1], 0))
        check_values(256, {"neutral": transform(crop, rows["points"][0]), "frame.crop": crop, "frame.picture": picture})


def test_whichever_of_several_photos_is_kept_has_room(target):
    for seed in range(50):
        shown = np.array([any_shape(3 * seed + i) for i in range(3)])
        rows = np.concatenate([photo(target.neutral, one) for one in shown])
        rows["clip"] = range(3)
        assert (reach(rows, full_frame=True) >= np.clip(shown, 1, 1.4) - SLACK).all(), seed


def test_a_square_keeps_crown_and_chin_and_makes_up_no_more_than_that_takes(target):
    for seed in range(300):
        (held,) = reach(photo(target.neutral, shown := any_shape(seed)))
        head, room = np.minimum(shown, [(0.7, 1.15), (0.7, 0.85)]), shown.sum(0).min()
        assert held[1, 1] >= head[1, 1] - SLACK and held.sum(0).max() <= room / 0.75 + SLACK, seed
        if head.sum(0).max() <= room / 0.75:
            assert (held >= head - SLACK).all(), seed
        if head.sum(0).max() <= room:
            assert (held <= shown + SLACK).all(), seed


def test_a_phone_photo_keeps_its_crown(target):
    rows = photo(target.neutral, [(0.8, 1.3), (0.8, 1.7)])
    np.testing.assert_allclose(reach(rows)[0], [(1, 1.15), (1, 0.85)], atol=SLACK)
    np.testing.assert_allclose(reach(rows, full_frame=True)[0], [(1.35, 1.3), (1.35, 1.4)], atol=SLACK)


@pytest.mark.parametrize(
    ("face", "shown", "size"), [(100, 2, 256), (115, 2, 256), (120, 2, 512), (230, 2, 512), (140, 1, 256)]
)
def test_the_size_follows_the_pixels_that_the_square_has(target, face, shown, size):
    assert place_squares(photo(target.neutral, np.full((2, 2), shown), face)).fitting_size() == size


def test_past_the_edge_nothing_is_mirrored_and_no_streak_forms():
    picture = np.zeros((128, 64, 3), np.uint8)
    picture[np.arange(128) % 8 < 4] = 200  # stripes that run out of the picture
    picture[40:80, 6:20] = (255, 0, 0)  # an ear
    square = cut_square(picture, np.array([(1.0, 0, 64), (0, 1, 0)]), 128)
    np.testing.assert_array_equal(square[:, 64:], picture)
    assert np.abs(square[:, 63] - square[:, 64].astype(int)).max() <= 2
    assert np.ptp(square[:, :64], axis=2).max() < 40 and np.abs(np.diff(square[:, :40].astype(int), axis=0)).max() <= 4
