"""Reading video: upright frames with square pixels, each at its own timestamp."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import Interpolation, VideoReformatter

from reenact.arrays import Picture
from reenact.errors import ReenactError
from reenact.files import PathLike, check_input

MAX_PIXELS = 8192 * 4320
EXACT_COLOURS = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
EXACT_COLOURS |= Interpolation.FULL_CHR_H_INP
_TURNS = {1: cv2.ROTATE_90_COUNTERCLOCKWISE, 2: cv2.ROTATE_180, 3: cv2.ROTATE_90_CLOCKWISE}
_SEEK_PAST = 5.0  # seconds
_FASTEST = 125  # frames a second; a video with more counts as that much longer
SUFFIXES = {".3gp", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv", ".ts"}
SUFFIXES |= {".webm", ".wmv"}
# Containers that hold their own media. Playlists, which would make FFmpeg open other files or hosts, are left out.
_OPTIONS = {
    "protocol_whitelist": "file",
    "format_whitelist": "mov,matroska,avi,mpeg,mpegts,mpegvideo,flv,ogg,asf,gif,apng,h264,hevc,mxf,dv,yuv4mpegpipe,"
    "ivf,mp3,wav,flac,aac",
}


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """The file's container. FFmpeg's complaints about it, now or while it is read, become one clear error."""
    check_input(path)
    try:
        with av.open(str(path.resolve()), options=_OPTIONS, metadata_errors="ignore") as container:
            yield container
    except av.FFmpegError as error:
        raise ReenactError(
            f"{path}: the file is damaged, cut off, or not a photo or a video ({error.strerror}). "
            "Copy or export it again."
        ) from error


@dataclass(frozen=True)
class Frame:
    picture: Picture
    time: Fraction  # seconds from the start of the file
    duration: Fraction


class Video:
    """A video file. It is open only while `frames` is being read."""

    def __init__(self, path: PathLike) -> None:
        self.path = Path(path)
        with opened(self.path) as container:
            moving = [s for s in container.streams.video if not s.disposition & av.stream.Disposition.attached_pic]
            if not moving:
                raise ReenactError(f"{path}: the file has no picture, only sound. Give a photo or a video.")
            stream = moving[0]
            if stream.codec_context is None:
                raise ReenactError(f"{path}: the video's codec is not supported. Export it as H.264 MP4.")
            if stream.width * stream.height > MAX_PIXELS:
                raise ReenactError(f"{path}: the video is larger than 8K. Scale it down.")
            self._index = stream.index
            self._aspect = stream.sample_aspect_ratio or Fraction(1)
            self.rate = Fraction(stream.guessed_rate or stream.average_rate or 25)
            self.time_base = Fraction(stream.time_base or 1 / self.rate)
            # A broadcast stream's clock starts anywhere; picture and sound are both moved back by this much.
            self.origin = Fraction(max(0, container.start_time or 0), av.time_base)
            self.seconds = container.duration / av.time_base if container.duration else None

    def frames(self, start: float = 0.0, *, grey: bool = False) -> Generator[Frame, None, None]:
        """The frames from `start` seconds on. Their times always increase. `grey` ones come several times as fast."""
        reformatter = VideoReformatter()
        for frame, time, duration in self._decoded(start):
            if time >= start:
                yield Frame(self._picture(frame, reformatter, Interpolation.BILINEAR, grey), time, duration)

    def measured_seconds(self, enough: float) -> float:
        """Its length by its packets, read only until that passes `enough`. A browser's recording states none."""
        seconds = 0.0
        with opened(self.path) as container:
            for count, packet in enumerate(container.demux(container.streams[self._index])):
                seconds = max(seconds, float((packet.pts or 0) * self.time_base - self.origin), count / _FASTEST)
                if seconds > enough:
                    break
        return seconds

    def pictures_at(self, times: Sequence[float]) -> Iterator[Picture]:
        """The frames that have these rising times, in exact colours. The quick conversion is a shade too dark."""
        reformatter, waiting = VideoReformatter(), deque(times)
        for frame, time, _ in self._decoded(times[0]):
            if float(time) == waiting[0]:
                yield self._picture(frame, reformatter, EXACT_COLOURS)
                waiting.popleft()
                if not waiting:
                    return
        raise ReenactError(f"{self.path}: the file changed while it was being read. Run the command again.")

    def _picture(
        self, frame: av.VideoFrame, reformatter: VideoReformatter, quality: int, grey: bool = False
    ) -> Picture:
        width = round(frame.width * self._aspect)
        rgb = reformatter.reformat(
            frame, width, frame.height, "gray" if grey else "rgb24", interpolation=quality, threads=1
        )
        turns = round(frame.rotation / 90) % 4
        return cv2.rotate(rgb.to_ndarray(), _TURNS[turns]) if turns else np.ascontiguousarray(rgb.to_ndarray())

    def _decoded(self, start: float) -> Iterator[tuple[av.VideoFrame, Fraction, Fraction]]:
        last: Fraction | None = None
        shift = -round(self.origin / self.time_base) * self.time_base
        with opened(self.path) as container:
            stream = next(s for s in container.streams.video if s.index == self._index)
            stream.thread_type = "AUTO"
            if start > _SEEK_PAST and self.seconds and container.format.name.startswith(("mov", "matroska")):
                container.seek(int((start + self.origin - 1) / self.time_base), stream=stream)  # these have an index
            for frame in container.decode(stream):
                duration = frame.duration * self.time_base or 1 / self.rate
                if frame.pts is None:
                    time = Fraction(0) if last is None else last + duration
                else:
                    time = max(Fraction(0), frame.pts * self.time_base + shift)
                last = time if last is None else max(time, last + self.time_base)
                yield frame, last, duration
        if last is None:
            raise ReenactError(f"{self.path}: the video has no frames that can be read. Copy or export it again.")
