"""Make the bundled target `blend`, the page's examples, and the README's picture of one driving the default target.

    python scripts/make_example.py LONDON DRIVER_VIDEO

Neither person exists: each is a target learned from two averages of several volunteers, neutral and smiling.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from demo.widgets import EXAMPLE_PHOTO, EXAMPLE_VIDEO
from reenact import Reenactor, Target, train
from reenact.arrays import Picture
from reenact.face.landmarks import transform, upright
from reenact.face.tracker import Tracker
from reenact.face.warp import mesh_warp, resample, whole_picture_mesh
from reenact.lfc.face_mesh import opening
from reenact.media.pictures import read_picture, write_picture
from reenact.media.reader import Video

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
        with av.open(str(driver)) as original, av.open(str(folder / "mute.mkv"), "w") as mute:  # the voice is real
            stream = mute.add_stream("ffv1", 25, width=original.streams.video[0].width)
            stream.height = original.streams.video[0].height
            for frame in [*original.decode(video=0), None]:
                mute.mux(stream.encode(frame))
        Reenactor(nobody).run(folder / "mute.mkv", EXAMPLE_VIDEO)
        Reenactor(side_by_side=True).run(EXAMPLE_VIDEO, folder / "both.mp4")
        frames = [frame.picture for frame in Video(folder / "both.mp4").frames()]
    widest = max(frames, key=lambda picture: opening(Tracker(1).track(picture, 0)))
    write_picture(ROOT / "docs" / "result.jpg", widest)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
