"""Make the examples of the page and the study.

    python scripts/make_example.py LONDON DRIVER_VIDEO

The person in them does not exist: he is made as the bundled blends are.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from make_blends import VOLUNTEERS as BLENDS
from make_blends import blended_target

from demo.tabs.widgets import EXAMPLE_PHOTO, EXAMPLE_VIDEO
from reenact import Reenactor
from reenact.compare import compare
from reenact.media.pictures import write_picture
from reenact.media.reader import Video
from reenact.media.writer import write_silent_video
from study.design.stimuli import EXAMPLE_STIMULI

VOLUNTEERS = ("036", "018", "026", "063", "117", "128")


def main(london: Path, driver: Path) -> None:
    with TemporaryDirectory() as name:
        folder = Path(name)
        nobody = blended_target(london, VOLUNTEERS, folder, "example", 256)
        write_picture(EXAMPLE_PHOTO, Reenactor(nobody, converter="none").photo(folder / "smiling.png"))
        video = Video(driver)
        write_silent_video(folder / "mute.mp4", (f.picture for f in video.frames()), video.rate)  # the voice is real
        Reenactor(nobody).run(folder / "mute.mp4", EXAMPLE_VIDEO)
        talking = [frame.picture for frame in Video(EXAMPLE_VIDEO).frames()]
        write_silent_video(folder / "talking.mp4", talking[10:50], video.rate)
        shutil.rmtree(EXAMPLE_STIMULI, ignore_errors=True)
        compare(
            [folder / "talking.mp4", EXAMPLE_PHOTO],
            EXAMPLE_STIMULI,
            target=blended_target(london, BLENDS["blend"], folder, "blend", 256),
        )


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
