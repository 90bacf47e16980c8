"""How much video the page takes."""

from collections.abc import Sequence
from pathlib import Path

from reenact.media.pictures import is_picture
from reenact.media.reader import Video
from reenact.plumbing.errors import ReenactError

MAX_MINUTES = 10


def check_length(paths: Sequence[Path]) -> None:
    left = 60.0 * MAX_MINUTES
    for video in (Video(path) for path in paths if not is_picture(path)):
        if (left := left - video.measured_seconds(left)) < 0:
            raise ReenactError(f"{video.path}: the page takes at most {MAX_MINUTES} minutes of video. Shorten it.")
