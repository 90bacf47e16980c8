"""The source's side of a live stream: the face in each frame, and a running estimate of it at rest."""

import math

from reenact.aflc.neutral import RunningNeutral
from reenact.plumbing.arrays import Picture, Points
from reenact.tracking.tracker import Tracker


class Stream:
    def __init__(self, face: int | None) -> None:
        self._tracker = Tracker(face)
        self._neutral: RunningNeutral | None = None
        self._shape: tuple[int, ...] = ()
        self._neutral_within = 0.0  # frames in which the next face is still taken as the neutral one

    def set_neutral(self, *, wait: bool) -> None:
        self._neutral_within = math.inf if wait else 1

    @property
    def neutral_is_set(self) -> bool:
        return self._neutral is not None and self._neutral.held

    def see(self, picture: Picture, time: float) -> tuple[Points, Points] | None:
        """The landmarks in the next frame, and the same face's at rest; None if it is not seen."""
        if picture.shape != self._shape:  # the neutral face is in the old picture's pixels
            self._shape, self._neutral = picture.shape, None
        wanted, self._neutral_within = self._neutral_within > 0, self._neutral_within - 1
        if (source := self._tracker.track(picture, time)) is None:
            return None
        self._neutral = self._neutral or RunningNeutral(source, time)
        if wanted:
            self._neutral.hold(source)
            self._neutral_within = 0
        return source, self._neutral.update(source, time)
