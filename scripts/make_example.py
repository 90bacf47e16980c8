"""Make the bundled target `blend`, the examples of the page and the study, and the README's picture.

    python scripts/make_example.py LONDON DRIVER_VIDEO

Neither person exists: each is a target learned from two averages of several volunteers, neutral and smiling.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from reenact.lfc.face_mesh import opening

from demo.widgets import EXAMPLE_PHOTO, EXAMPLE_VIDEO
from reenact import Reenactor, Target, train
from reenact.arrays import Picture
from reenact.compare import compare
from reenact.face.landmarks import transform, upright
from reenact.face.tracker import Tracker
from reenact.face.warp import mesh_warp, resample, whole_picture_mesh
from reenact.media.pictures import read_picture, write_picture
from reenact.media.reader import Video
from reenact.media.writer import write_silent_video
from study.stimuli import EXAMPLE_STIMULI

WOMEN = ("002", "003", "007", "009", "010", "013", "014", "016", "019", "020", "025", "027")
MEN = ("008", "012", "018", "026", "036", "044", "063", "096", "105", "117", "128", "130")
CONSENT = (
    "No real person: a blend of twelve Face Research Lab London Set volunteers (CC BY 4.0), who agreed to altered use"
)
ROOT = Path(__file__).parent.parent
SIZE = 512


def average(photos: list[Picture]) -> Picture:
    faces = [Tracker().track(photo, 0) for photo in photos]
    matrices = [upright(face, 0.4 * SIZE, np.array([0.5, 0.5]) * SIZE) for face in faces]
    placed = list(map(transform, matrices, faces))
    vertices, triangles = whole_picture_mesh(np.mean(placed, 0), SIZE)
    warped = [
        mesh_warp(resample(photo, matrix, SIZE), np.vstack([face, vertices[68:]]), vertices, triangles)
        for photo, matrix, face in zip(photos, matrices, placed, strict=True)
    ]
    blend = np.median(warped, 0).astype(np.uint8)  # a mean would show the ghost of each hairstyle
    return cv2.addWeighted(blend, 1.4, cv2.GaussianBlur(blend, (0, 0), 3), -0.4, 0)


def blend(london: Path, volunteers: tuple[str, ...], folder: Path) -> Target:
    folder.mkdir()
    for mood in ("neutral", "smiling"):
        photos = [read_picture(london / person / f"{mood}_front.jpg") for person in volunteers]
        write_picture(folder / f"{mood}.png", average(photos))
    target = train(folder, folder / "blend.safetensors", consent=CONSENT, minutes=0)
    return Target(target.info.model_copy(update={"real_person": False}), target.tensors)


def main(london: Path, driver: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        blend(london, MEN, folder / "men").save(ROOT / "checkpoints" / "blend.safetensors")
        nobody = blend(london, WOMEN, folder / "women")
        write_picture(EXAMPLE_PHOTO, Reenactor(nobody, converter="none").photo(folder / "women" / "smiling.png"))
        video = Video(driver)
        write_silent_video(folder / "mute.mp4", (f.picture for f in video.frames()), video.rate)  # the voice is real
        Reenactor(nobody).run(folder / "mute.mp4", EXAMPLE_VIDEO)
        talking = [frame.picture for frame in Video(EXAMPLE_VIDEO).frames()]
        write_silent_video(folder / "talking.mp4", talking[10:50], video.rate)
        shutil.rmtree(EXAMPLE_STIMULI, ignore_errors=True)
        compare([folder / "talking.mp4", EXAMPLE_PHOTO], EXAMPLE_STIMULI, target="blend")
        Reenactor(side_by_side=True).run(EXAMPLE_VIDEO, folder / "both.mp4")
        frames = [frame.picture for frame in Video(folder / "both.mp4").frames()]
    widest = max(frames, key=lambda picture: opening(Tracker(1).track(picture, 0)))
    write_picture(ROOT / "docs" / "result.jpg", widest)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
