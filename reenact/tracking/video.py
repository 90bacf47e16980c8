"""One face followed through a whole video, beside the drawing of it.

Tracking holds Python's lock for much of its time, which starves the threads that draw. So after the first frames, which
are followed here while it starts, a process of its own takes over. The pipe from it bounds its lead.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from typing import cast

from reenact.media.reader import Video
from reenact.plumbing.errors import ReenactError
from reenact.plumbing.memory import keep_freed_memory
from reenact.plumbing.threads import CORES, one_core_each
from reenact.settings import TrackerName
from reenact.tracking.follower import Follower, Sighting
from reenact.tracking.trackers import load_models

FIRST_FRAMES = 250  # following them takes about as long as the other process takes to start


@dataclass(frozen=True)
class Tracked:
    """A frame of a video, without its picture."""

    time: Fraction
    duration: Fraction
    sighting: Sighting


def _followed(
    video: Video, follower: Follower, after: Fraction | None = None, report: Callable[[], None] = lambda: None
) -> Generator[Tracked, None, None]:
    with closing(video.frames(max(0, float(after or 0) - 1e-3))) as frames:
        for frame in frames:
            if after is None or frame.time > after:
                sighting = follower.track(frame.picture, float(frame.time))
                report()
                yield Tracked(frame.time, frame.duration, sighting)


def tracked(
    video: Video, follower: Follower, report: Callable[[], None] = lambda: None
) -> Generator[Tracked, None, None]:
    """The face in each frame. `report` is called for each, and may raise. Closing this stops the other process."""
    with closing(_followed(video, follower, None, report)) as here, ExitStack() as stack:
        if CORES == 1 or not sys.executable or (video.seconds or 60) * video.rate < 1.5 * FIRST_FRAMES:
            yield from here
            return
        helper = stack.enter_context(_helper(follower.tracker_name))
        assert helper.stdin and helper.stdout
        first = list(islice(here, FIRST_FRAMES))
        here.close()
        if len(first) < FIRST_FRAMES:
            yield from first
            return
        try:
            helper.stdin.write(pickle.dumps((video, follower, first[-1].time)))
            helper.stdin.flush()
            yield from first
            while isinstance(message := pickle.load(helper.stdout), Tracked):
                report()
                yield message
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            raise ReenactError(
                f"{video.path}: the process that follows the face was killed or has crashed. "
                "Free some memory, or export the video again."
            ) from error
        if message:
            raise message


@contextmanager
def _helper(tracker: TrackerName) -> Iterator[subprocess.Popen[bytes]]:
    # Not `multiprocessing`, which would run the user's own script again.
    command = [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()", tracker]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"}
    helper = subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, start_new_session=True
    )
    try:
        yield helper
    finally:
        helper.kill()
        with suppress(BrokenPipeError):
            helper.__exit__(None, None, None)


def serve() -> None:
    """The other process. It ends with None or an error, or as soon as the first process is gone."""

    def send(message: object) -> None:
        sys.stdout.buffer.write(pickle.dumps(message))
        sys.stdout.buffer.flush()

    with suppress(BrokenPipeError, EOFError), one_core_each():
        try:
            keep_freed_memory()
            load_models(cast(TrackerName, sys.argv[1]))
            for frame in _followed(*pickle.load(sys.stdin.buffer)):
                send(frame)
            send(None)
        except (ReenactError, OSError, MemoryError) as error:
            send(error)
    os._exit(0)  # without flushing a pipe that may be closed
