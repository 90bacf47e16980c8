"""One face followed through a whole video, kept on disk so that memory does not grow with the video's length."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from fractions import Fraction
from tempfile import TemporaryFile
from typing import IO

import numpy as np

from reenact.arrays import Array, Points
from reenact.face.tracker import Tracker
from reenact.media.reader import Video
from reenact.progress import Progress

_ROW = np.dtype([("time", "i8", 2), ("duration", "i8", 2), ("points", "f4", (68, 2))])  # fractions; NaN without a face
_SAMPLE = 2048


@dataclass(frozen=True)
class Track:
    frames: int
    seen: int  # frames with the face
    sample: Array  # (n, 68, 2), spread evenly over those
    _file: IO[bytes]

    def __iter__(self) -> Iterator[tuple[Fraction, Fraction, Points | None]]:
        """Each frame's time, duration and landmarks."""
        self._file.seek(0)
        for _ in range(self.frames):
            time, duration, points = np.frombuffer(self._file.read(_ROW.itemsize), _ROW)[0]
            yield (
                Fraction(*time.tolist()),
                Fraction(*duration.tolist()),
                None if np.isnan(points[0, 0]) else points.astype(float),
            )


@contextmanager
def tracked(video: Video, tracker: Tracker, progress: Progress) -> Iterator[Track]:
    frames = seen = 0
    sample, stride = [], 1
    with TemporaryFile() as file, closing(video.frames()) as source:
        for frame in source:
            points = tracker.track(frame.picture, float(frame.time))
            row = frame.time.as_integer_ratio(), frame.duration.as_integer_ratio(), np.nan if points is None else points
            file.write(np.array(row, _ROW).tobytes())
            frames += 1
            if points is not None:
                if seen % stride == 0:
                    sample.append(points)
                if len(sample) == _SAMPLE:
                    sample, stride = sample[::2], 2 * stride
                seen += 1
            progress("Following the face", min(float(frame.time), video.seconds or np.inf), video.seconds)
        progress("Following the face", 1, 1)
        yield Track(frames, seen, np.array(sample), file)
