import xml.etree.ElementTree as ET
from fractions import Fraction

import av
import cv2
import numpy as np
import pytest
from clips import BEEP_AT, beep, read_clip, write_clip
from PIL import Image
from pillow_heif import register_heif_opener

from reenact import ReenactError
from reenact.media.label import labelled
from reenact.media.pictures import is_picture, read_picture, write_picture
from reenact.media.reader import Frame, Video
from reenact.media.writer import write_video

MARK = "http://cv.iptc.org/newscodes/digitalsourcetype/trainedAlgorithmicMedia"


@pytest.fixture(scope="module")
def picture(target):
    return np.ascontiguousarray(target.portrait()[:, 32:224])


def copied(source, folder):
    video = Video(source)
    write_video(folder / "out.mp4", video.frames(), video)
    return folder / "out.mp4"


@pytest.mark.parametrize(
    ("name", "mode"),
    [("a.jpg", "RGB"), ("a.jpg", "CMYK"), ("a.png", "RGBA"), ("a.webp", "RGB"), ("a.heic", "RGB"), ("a.tif", "RGB")],
)
def test_photos_as_people_save_them(tmp_path, picture, name, mode):
    register_heif_opener()
    Image.fromarray(picture).convert(mode).save(tmp_path / name, quality=95)
    path = (tmp_path / name).rename(tmp_path / "Über 顔 (1).dat")
    assert is_picture(path) and cv2.PSNR(read_picture(path), picture) > 33


def test_sixteen_bit_grey(tmp_path, picture):
    Image.fromarray(picture[..., 1].astype(np.uint16) * 257).save(tmp_path / "a.png")
    np.testing.assert_array_equal(read_picture(tmp_path / "a.png")[..., 0], picture[..., 1])


@pytest.mark.parametrize(("orientation", "quarters"), [(3, 2), (6, 1), (8, 3)])
def test_exif_orientation(tmp_path, picture, orientation, quarters):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(picture, quarters)).save(tmp_path / "a.jpg", exif=exif, quality=95)
    assert cv2.PSNR(read_picture(tmp_path / "a.jpg"), picture) > 33


def test_a_cut_off_photo_is_refused(tmp_path, photo):
    (tmp_path / "a.png").write_bytes(photo.read_bytes()[:9000])
    with pytest.raises(ReenactError, match=r"a\.png: .*truncated"):
        read_picture(tmp_path / "a.png")


def test_a_huge_photo_is_refused_unread(tmp_path):
    Image.new("1", (12000, 10100)).save(tmp_path / "a.png")
    with pytest.raises(ReenactError, match="over 120 megapixels"):
        is_picture(tmp_path / "a.png")


@pytest.mark.parametrize(("name", "kind"), [("a.png", "PNG"), ("a.JPG", "JPEG")])
def test_a_written_picture_carries_the_iptc_mark(tmp_path, picture, name, kind):
    write_picture(tmp_path / name, picture)
    with Image.open(tmp_path / name) as image:
        description = ET.fromstring(image.info["xmp"])[0][0]
        assert image.format == kind and cv2.PSNR(np.asarray(image), picture) > 38
    assert description.get("{http://iptc.org/std/Iptc4xmpExt/2008-02-29/}DigitalSourceType") == MARK


@pytest.mark.parametrize("shade", [0, 255])
def test_the_tag_is_small_and_shows_on_any_ground(shade):
    result = labelled(np.full((256, 256, 3), shade, np.uint8))
    assert (result[:230] == shade).all() and (result[:, :170] == shade).all() and np.ptp(result[240:250, 190:245]) > 100


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_rotation_tags(tmp_path, picture, degrees):
    path = write_clip(tmp_path / "a.mov", [np.rot90(picture, -degrees // 90)] * 2, rotation=degrees)
    assert cv2.PSNR(next(Video(path).frames()).picture, picture) > 32


def test_pixel_aspect(tmp_path, picture):
    path = write_clip(tmp_path / "a.mp4", [cv2.resize(picture, (128, 256))] * 2, aspect=Fraction(3, 2))
    assert cv2.PSNR(next(Video(path).frames()).picture, picture) > 30


def test_an_animated_gif_is_a_video(tmp_path, performance):
    first, *rest = map(Image.fromarray, performance[1][:3])
    first.save(tmp_path / "a.gif", save_all=True, append_images=rest, duration=[80, 200, 80])
    assert not is_picture(tmp_path / "a.gif")
    assert read_clip(copied(tmp_path / "a.gif", tmp_path))[1] == [0, Fraction(8, 100), Fraction(28, 100)]


@pytest.mark.parametrize(
    "steps", [[Fraction(1001, 30000)] * 30, [Fraction(k, 1000) for k in (33, 34, 120, 8, 500, 33)]]
)
def test_timestamps_are_kept_exactly(tmp_path, picture, steps):
    times = np.cumsum([Fraction(0), *steps]).tolist()
    assert read_clip(copied(write_clip(tmp_path / "a.mp4", [picture] * len(times), times), tmp_path))[1] == times


@pytest.mark.parametrize(
    ("name", "codec", "sound", "start"),
    [
        ("a.mp4", "libx264", "aac", 0),
        ("a.webm", "libvpx", "libopus", 0),
        ("a.avi", "mjpeg", "pcm_u8", 0),
        ("a.mkv", "libx264", "flac", 0),
        ("a.ts", "libx264", "aac", 100),
    ],
)
def test_sound_stays_in_step(tmp_path, picture, name, codec, sound, start):
    out = copied(write_clip(tmp_path / name, [picture] * 50, codec=codec, sound=sound, start=start), tmp_path)
    times = read_clip(out)[1]
    assert len(times) == 50 and times[0] < 0.04
    np.testing.assert_allclose(beep(out) - float(times[0]), [BEEP_AT, 2.0], atol=0.012)


def test_a_damaged_sound_packet_becomes_silence(tmp_path, picture):
    path = write_clip(tmp_path / "a.mkv", [picture] * 50, sound="mp2")
    with av.open(str(path)) as container:
        packet = bytes(list(container.demux(audio=0))[40])
    path.write_bytes(path.read_bytes().replace(packet, bytes(len(packet)), 1))
    np.testing.assert_allclose(beep(copied(path, tmp_path)), [BEEP_AT, 2.0], atol=0.02)


def test_an_animated_webp_is_not_taken_for_its_first_frame(tmp_path, performance):
    first, second = map(Image.fromarray, performance[1][:6:5])
    first.save(tmp_path / "a.webp", save_all=True, append_images=[second])
    with pytest.raises(ReenactError, match="animated WebP"):
        is_picture(tmp_path / "a.webp")


def test_exact_colours_have_no_bias(tmp_path):
    colours = [np.full((32, 32, 3), colour, np.uint8) for colour in np.random.default_rng(0).integers(30, 220, (50, 3))]
    pictures = Video(write_clip(tmp_path / "a.mp4", colours)).pictures_at([i / 25 for i in range(0, 50, 2)])
    assert abs((np.array(list(pictures), float) - colours[::2]).mean()) < 0.5


def test_colour_is_not_shifted_sideways(tmp_path, clip):
    stripe = np.full((64, 64, 3), 100, np.uint8)
    stripe[..., 2] = 100 + 120 * np.exp(-np.square((np.arange(64) - 31) / 4))
    write_video(tmp_path / "out.mp4", [Frame(stripe, Fraction(0), Fraction(1, 25))], Video(clip))
    row = next(Video(tmp_path / "out.mp4").pictures_at([0.0]))[9].astype(float)
    blue = row[:, 2] - row[:, 0]
    assert np.average(np.arange(24, 39), weights=blue[24:39]) == pytest.approx(31, abs=0.15)


def test_the_mp4_is_what_browsers_play_and_is_marked(tmp_path, clip, performance):
    out = copied(clip, tmp_path)
    with av.open(str(out)) as container:
        video, audio = container.streams.video[0], container.streams.audio[0]
        assert (video.codec_context.name, video.pix_fmt, audio.codec_context.name) == ("h264", "yuv420p", "aac")
        assert container.metadata["DigitalSourceType"] == MARK and video.duration * video.time_base == 2
    assert out.read_bytes().index(b"moov") < out.read_bytes().index(b"mdat")
    assert cv2.PSNR(read_clip(out)[0][7], performance[1][7]) > 32


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_reading_from_a_time_gives_the_same_frames(tmp_path, name):
    video = Video(write_clip(tmp_path / name, [np.full((32, 32, 3), i, np.uint8) for i in range(250)]))
    wanted = [(f.time, f.picture.sum()) for f in video.frames() if f.time >= 8.3]
    assert [(f.time, f.picture.sum()) for f in video.frames(8.3)] == wanted and len(wanted) == 42


def test_a_playlist_opens_no_other_file(tmp_path, clip):
    (tmp_path / "b.mp4").write_bytes(clip.read_bytes())
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile b.mp4\n")
    with pytest.raises(ReenactError, match="not a photo or a video"):
        Video(tmp_path / "a.mp4")
