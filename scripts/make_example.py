"""Render the page's example, and the README's picture of it driving the bundled target.

    python scripts/make_example.py LONDON DRIVER_VIDEO

The person in it does not exist: a target learned from two averages of several volunteers, neutral and smiling.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np

from demo.upload import EXAMPLE
from reenact import Reenactor, train
from reenact.arrays import Picture
from reenact.face.landmarks import transform, upright
from reenact.face.tracker import Tracker
from reenact.face.warp import mesh_warp, resample, whole_picture_mesh
from reenact.lfc.face_mesh import opening
from reenact.media.pictures import read_picture, write_picture
from reenact.media.reader import Video

VOLUNTEERS = ("002", "003", "007", "009", "010", "013", "014", "016", "019", "020", "025", "027")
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


def main(london: Path, driver: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        for mood in ("neutral", "smiling"):
            photos = [read_picture(london / person / f"{mood}_front.jpg") for person in VOLUNTEERS]
            write_picture(folder / f"{mood}.png", average(photos))
        nobody = train(folder, folder / "nobody.safetensors", consent="An average of volunteers", minutes=0)
        with av.open(str(driver)) as original, av.open(str(folder / "mute.mkv"), "w") as mute:  # the voice is real
            stream = mute.add_stream("ffv1", 25, width=original.streams.video[0].width)
            stream.height = original.streams.video[0].height
            for frame in [*original.decode(video=0), None]:
                mute.mux(stream.encode(frame))
        Reenactor(nobody).run(folder / "mute.mkv", EXAMPLE)
        Reenactor(side_by_side=True).run(EXAMPLE, folder / "both.mp4")
        frames = [frame.picture for frame in Video(folder / "both.mp4").frames()]
    widest = max(frames, key=lambda picture: opening(Tracker(1).track(picture, 0)))
    write_picture(Path(__file__).parent.parent / "docs" / "result.jpg", widest)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
