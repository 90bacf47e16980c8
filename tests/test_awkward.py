"""Sources as people really film and save them give the result that a clean one gives, and so does footage."""

from fractions import Fraction

import cv2
import numpy as np
import pytest
from clips import BEEP_AT, beep, read_clip, write_clip, write_hdr, write_joined
from faces import dimmed
from PIL import Image

from reenact import Reenactor, prepare, train
from reenact.lfc.fitting.footage import Footage

FRAMES = 20


def resized(pictures, size):
    return [cv2.resize(picture, size, interpolation=cv2.INTER_CUBIC) for picture in pictures]


def write_gif(path, pictures):
    first, *rest = map(Image.fromarray, pictures)
    first.save(path, save_all=True, append_images=rest, duration=40)
    return path


FORMS = {
    "phone-rotated.mov": lambda path, ps: write_clip(path, [np.rot90(p) for p in ps], rotation=-90, sound="aac"),
    "non-square.mp4": lambda path, ps: write_clip(path, resized(ps, (192, 256)), aspect=Fraction(4, 3), sound="aac"),
    "odd-pcm.avi": lambda path, ps: write_clip(path, [p[:255, :253] for p in ps], codec="mjpeg", sound="pcm_s16le"),
    "Über 顔 (1) 100%d.MP4": lambda path, ps: write_clip(path, ps, sound="aac"),
    "browser.webm": lambda path, ps: write_clip(path, ps, codec="libvpx", sound="libopus", muxing={"live": "1"}),
    "silent-hlg.mov": lambda path, ps: write_hdr(path, ps, 18),
    "silent-pq.mp4": lambda path, ps: write_hdr(path, ps, 16),
    "silent.gif": write_gif,
    "silent-resolution-change.ts": lambda path, ps: write_joined(
        path, (ps[:14], {}), (resized(ps[14:], (512, 512)), {})
    ),
}


@pytest.fixture(scope="module")
def reenactor(target):
    return Reenactor(target.without_generator(), label=False)


@pytest.fixture(scope="module")
def clean(reenactor, performance, tmp_path_factory):
    path = write_clip(tmp_path_factory.mktemp("clean") / "a.mp4", performance[1][:FRAMES])
    return np.array([frame.picture for frame in reenactor.results(path)])


def worst(pictures, wanted):
    return min(map(cv2.PSNR, pictures, wanted))


@pytest.mark.parametrize("name", FORMS)
def test_every_form_gives_the_same_result(reenactor, performance, clean, tmp_path, name):
    summary = reenactor.run(FORMS[name](tmp_path / name, performance[1][:FRAMES]), tmp_path / f"{name}.mp4")
    pictures, times = read_clip(summary.path)
    assert (len(pictures), summary.frames_without_face) == (FRAMES, 0) and worst(pictures, clean) > 28
    np.testing.assert_allclose(np.diff(times).astype(float), 0.04, atol=1e-3)
    if not name.startswith("silent"):
        assert beep(summary.path)[0] - float(times[0]) == pytest.approx(BEEP_AT, abs=0.012)


def test_training_reads_the_same_forms(performance, tmp_path):
    names = "silent-hlg.mov", "phone-rotated.mov", "silent-resolution-change.ts"
    plain = write_clip(tmp_path / "plain.mp4", pictures := performance[1][:FRAMES])
    prepare([plain, *(FORMS[name](tmp_path / name, pictures) for name in names)], tmp_path / "prepared")
    footage = Footage.load(tmp_path / "prepared")
    wanted, *others = np.split(footage.frames, 4)
    assert len(footage.usable) == 4 * FRAMES and min(worst(frames, wanted) for frames in others) > 25


def test_a_video_of_one_frame_gives_a_target_at_once_and_says_what_it_lacks(performance, tmp_path):
    info = train(write_clip(tmp_path / "a.mp4", performance[1][:1]), tmp_path / "t.safetensors", consent="a test").info
    assert (info.frames, info.steps) == (1, 0) and "no talking seen, no smile seen" in info.sentences()[1]


def test_a_dim_room_gives_the_same_result(reenactor, performance, clean, tmp_path):
    path = write_clip(tmp_path / "a.mp4", dimmed(performance[1][:FRAMES], 0.15))
    assert worst([frame.picture for frame in reenactor.results(path)], clean) > 26
