"""The one path from a source to the target: tracker, AFLC, LFC, label."""

import hashlib
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from time import monotonic

import cv2
import numpy as np

from reenact.aflc.converter import Converter, Unconverted
from reenact.aflc.gaps import GapBridge
from reenact.aflc.neutral import ClipNeutral, photo_neutral
from reenact.aflc.paper import PaperConverter, Steps
from reenact.aflc.relative import Relative
from reenact.aflc.stream import Stream
from reenact.aflc.strength import strengthened
from reenact.face.landmarks import flipped
from reenact.lfc.landmark_map import landmark_map
from reenact.media.label import labelled
from reenact.media.pictures import (
    checked_picture,
    fitted,
    picture_format,
    read_picture,
    write_picture,
)
from reenact.media.reader import Frame, Video, video_in
from reenact.media.results import check_replaceable
from reenact.media.writer import check_video_output, write_video
from reenact.plumbing.arrays import Picture, Points
from reenact.plumbing.errors import ReenactError
from reenact.plumbing.files import PathLike, check_output
from reenact.plumbing.progress import Progress, silent
from reenact.plumbing.threads import CORES, mapped
from reenact.plumbing.wording import counted
from reenact.settings import CHEEK_WEIGHTS, DEFAULT_TARGET, REST_WEIGHTS, ConverterName, RunSettings, checked
from reenact.targets.target import Target
from reenact.tracking.tracker import Tracker
from reenact.tracking.video import FIRST_FRAMES, Sighting, tracked

_STAGE = "Reenacting"


@dataclass(frozen=True)
class Summary:
    path: Path
    frames: int
    frames_without_face: int  # the target held its expression or eased to rest
    frames_undetected: int  # the paper's converter did not detect a merged face, and used the merged landmarks
    seconds: float  # that the work took

    def sentences(self) -> list[str]:
        said = [f"{counted(self.frames, 'frame')} in {self.seconds:.1f} s."]
        if self.frames_without_face:
            said.append(f"No face in {self.frames_without_face} of them: there the target holds, then eases to rest.")
        if self.frames_undetected:
            said.append(f"No merged face was detected in {self.frames_undetected}: the merged landmarks stand in.")
        return said


@dataclass
class _Count:
    frames: int = 0
    seen: int = 0  # with a face
    seconds: float = 0.0  # of the video, drawn


@dataclass(frozen=True)
class _Move:
    points: Points  # the target's
    picture: Picture | None  # the source's, if it is needed
    sighting: Sighting


class Reenactor:
    """Drives one target: `run` for a file, `photo` for one picture, `frame` for a live stream.

    Pictures are (height, width, 3) RGB uint8 arrays. `face` picks one of several, counting from 1 at the left; the
    default is the largest. `expression` and `pose` are strengths from 0 to 2, where 1 is faithful. The two pairs of
    weights are the (alpha, beta) of the paper's converter. Only `frame` keeps state, so each live stream needs a
    Reenactor of its own; they can share a Target.
    """

    def __init__(
        self,
        target: Target | PathLike = DEFAULT_TARGET,
        *,
        converter: ConverterName = "relative",
        expression: float = 1.0,
        pose: float = 1.0,
        label: bool = True,
        side_by_side: bool = False,
        full_frame: bool = False,
        face: int | None = None,
        cheek_weights: tuple[float, float] = CHEEK_WEIGHTS,
        rest_weights: tuple[float, float] = REST_WEIGHTS,
        device: str | None = None,
    ) -> None:
        self.settings = checked(
            RunSettings,
            converter=converter,
            expression=expression,
            pose=pose,
            label=label,
            side_by_side=side_by_side,
            full_frame=full_frame,
            face=face,
            cheek_weights=cheek_weights,
            rest_weights=rest_weights,
        )
        self.target = target if isinstance(target, Target) else Target.load(target)
        self._device, self._renderer = device, self.target.renderer(device)
        self._full_frame = self.target.full_frame(device) if full_frame else None
        self.reset()

    def reset(self) -> None:
        """Forget the live stream's face, as for a new person."""
        self._stream, self._bridge = Stream(self.settings.face), GapBridge(self.target.neutral)
        self._converter = self._new_converter()
        self.face_seen = False  # in the last frame

    def set_neutral(self, *, wait: bool = True) -> None:
        """Take the next face that `frame` sees as the stream's face at rest, in place of the running estimate.

        Without `wait`, that face must be in the very next frame, or nothing changes.
        """
        self._stream.set_neutral(wait=wait)

    @property
    def neutral_is_set(self) -> bool:
        """Whether `set_neutral` has taken a face. A frame of another size, or `reset`, drops it."""
        return self._stream.neutral_is_set

    def take_over(self, other: "Reenactor") -> None:
        """Go on with another Reenactor's live stream. This is how its target or settings change without a stumble."""
        self._stream = other._stream

    def frame(self, picture: Picture, time: float | None = None, *, mirror: bool = False) -> Picture:
        """The result for the next frame of a stream. `time` is when it was taken, in seconds; the default is now.

        With `mirror` the target moves as the source's mirror image does. It may change from frame to frame.
        """
        picture, time = checked_picture(picture), monotonic() if time is None else float(time)
        seen = self._stream.see(picture, time)
        if mirror:  # after tracking, so that the stream keeps its face and its neutral
            seen = seen and (flipped(seen[0], picture.shape[1]), flipped(seen[1], picture.shape[1]))
            picture = cv2.flip(picture, 1) if self._needs_pictures else picture
        points = None if seen is None else self._converted(self._converter, *seen, picture)
        self.face_seen = seen is not None
        return self._shown(self._bridge.step(points, time), picture)

    def photo(self, photo: Picture | PathLike) -> Picture:
        """The result for a single picture or photo file."""
        return self._photo(photo, self._new_converter())

    def steps(self, photo: Picture | PathLike) -> Steps:
        """The intermediate pictures of the paper's Fig. 2 for a photo, whichever converter is set."""
        return self._paper_converter().steps(*self._face_in(photo))

    def run(self, source: PathLike, out: PathLike, *, overwrite: bool = False, progress: Progress = silent) -> Summary:
        """Write the result for a photo (as PNG or JPEG) or a video (as MP4, with its timestamps and sound).

        An earlier result at `out` is replaced; any other file only with `overwrite`.
        """
        source, out, began = Path(source), Path(out), monotonic()
        video = video_in(source)
        if video:
            check_video_output(out, video)
        else:
            picture_format(out)
        check_output(out, source, self.target.path or source)
        check_replaceable(out, overwrite=overwrite)
        converter = self._new_converter()
        if video is None:
            write_picture(out, self._photo(source, converter), self.job(source))
            frames = seen = 1
        else:
            count = _Count()
            with closing(self._rendered(video, converter, count, progress)) as rendered:
                write_video(out, rendered, video, self.job(source))
            frames, seen = count.frames, count.seen
        undetected = converter.undetected if isinstance(converter, PaperConverter) else 0
        return Summary(out, frames, frames - seen, undetected, monotonic() - began)

    def results(self, source: PathLike) -> Generator[Frame, None, None]:
        """The frames that `run` would write for a video, each with its `picture` and `time`. Close it to stop early."""
        return self._rendered(Video(source), self._new_converter(), _Count(), silent)

    def job(self, source: Path) -> str:
        """What a result records: a digest of where its source was, a dash, and one of all else that it depends on."""
        facts = source.stat().st_size, source.stat().st_mtime_ns, self.target.checksum, self.settings
        return "-".join(hashlib.sha256(ascii(x).encode()).hexdigest()[:16] for x in (source.resolve(), facts))

    def _paper_converter(self) -> PaperConverter:
        portrait = self.target.portrait(self._device)
        return PaperConverter(self.target.neutral, portrait, self.settings.cheek_weights, self.settings.rest_weights)

    def _new_converter(self) -> Converter:
        if self.settings.converter == "paper":
            return self._paper_converter()
        if self.settings.converter == "relative":
            return Relative(self.target.neutral, self.target.turns)
        return Unconverted(self.target.neutral)

    def _converted(self, converter: Converter, source: Points, neutral: Points, picture: Picture | None) -> Points:
        strengths = self.settings.expression, self.settings.pose
        if isinstance(converter, PaperConverter):  # it needs the landmarks to be those of the picture
            return strengthened(converter.convert(source, neutral, picture), self.target.neutral, *strengths)
        return converter.convert(strengthened(source, neutral, *strengths), neutral, picture)

    def _face_in(self, photo: Picture | PathLike) -> tuple[Points, Points, Picture]:
        """What a converter takes: the landmarks, the neutral face, and the picture."""
        picture = checked_picture(photo) if isinstance(photo, np.ndarray) else read_picture(photo)
        tracker = Tracker(self.settings.face)
        if (points := tracker.photo(picture)) is None:
            raise self._no_face("The picture" if isinstance(photo, np.ndarray) else photo, tracker.most_faces)
        return points, photo_neutral(points), picture

    def _photo(self, photo: Picture | PathLike, converter: Converter) -> Picture:
        points, neutral, picture = self._face_in(photo)
        return self._shown(self._converted(converter, points, neutral, picture), picture)

    def _no_face(self, source: PathLike, count: int) -> ReenactError:
        if count:
            return ReenactError(f"{source}: there is no face {self.settings.face}; {count} found. Lower --face.")
        return ReenactError(f"{source}: no face was found. Use a source that shows a face from the front, well lit.")

    def _moves(self, video: Video, converter: Converter, report: Callable[[], None]) -> Generator[_Move, None, None]:
        neutral, bridge = ClipNeutral(), GapBridge(self.target.neutral)
        with closing(tracked(video, self.settings.face, report)) as sightings, closing(video.frames()) as frames:
            for sighting in self._ahead(video, sightings, neutral):
                time, points = float(sighting.time), None
                picture = next(frames).picture if self._needs_pictures else None
                if sighting.points is not None:
                    points = self._converted(converter, sighting.points, neutral.at(time), picture)
                yield _Move(bridge.step(points, time), picture, sighting)

    def _ahead(self, video: Video, sightings: Iterator[Sighting], neutral: ClipNeutral) -> Iterator[Sighting]:
        """The sightings, each once `neutral` has seen many later ones, and none until there has been a face."""
        waiting: deque[Sighting] = deque()
        for count, sighting in enumerate(sightings, 1):
            waiting.append(sighting)
            if sighting.points is not None:
                neutral.see(sighting.points)
            while neutral.seen and count >= FIRST_FRAMES and len(waiting) > FIRST_FRAMES // 2:
                yield waiting.popleft()
        if not neutral.seen:
            raise self._no_face(video.path, waiting[-1].most_faces)
        yield from waiting

    @property
    def _needs_pictures(self) -> bool:
        return self.settings.side_by_side or self.settings.converter == "paper"

    def _rendered(
        self, video: Video, converter: Converter, count: _Count, progress: Progress
    ) -> Generator[Frame, None, None]:
        def report() -> None:
            progress(_STAGE, min(count.seconds, video.seconds or np.inf), video.seconds)

        def draw(moves: list[_Move]) -> list[tuple[Picture, _Move]]:
            return list(zip(self._renderer.render_all(np.array([move.points for move in moves])), moves, strict=True))

        size = 1 if self._needs_pictures else self._renderer.batch  # the source's may be large, and few may wait
        with (
            closing(self._moves(video, converter, report)) as moves,
            closing(mapped(draw, iter(lambda: list(islice(moves, size)), []), CORES)) as batches,
        ):
            for result, move in chain.from_iterable(batches):
                sighting = move.sighting
                yield Frame(self._finished(result, move.points, move.picture), sighting.time, sighting.duration)
                count.frames, count.seen = count.frames + 1, count.seen + (sighting.points is not None)
                count.seconds = float(sighting.time)
                report()
        progress(_STAGE, 1, 1)

    def _shown(self, points: Points, source: Picture | None) -> Picture:
        return self._finished(self._renderer.render(points), points, source)

    def _finished(self, result: Picture, points: Points, source: Picture | None) -> Picture:
        size, beside = self.target.size, self.settings.side_by_side
        if self._full_frame:
            result = self._full_frame.pasted(result)
            result = fitted(result, size) if beside else result
        if self.settings.label:
            result = labelled(result)
        if beside and source is not None:
            return np.hstack([fitted(source, size), landmark_map(points, size), result])
        return result
