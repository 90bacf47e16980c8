"""The source's side of a live stream: the face in each frame, and a running estimate of it at rest."""

from reenact.aflc.neutral import RunningNeutral
from reenact.arrays import Picture, Points
from reenact.face.tracker import Tracker


class Stream:
    def __init__(self, face: int | None) -> None:
        self._tracker = Tracker(face)
        self._neutral: RunningNeutral | None = None
        self._shape: tuple[int, ...] = ()
        self._neutral_wanted = False

    def set_neutral(self) -> None:
        self._neutral_wanted = True

    def see(self, picture: Picture, time: float) -> tuple[Points, Points] | None:
        """The landmarks in the next frame, and the same face's at rest; None if it is not seen."""
        if picture.shape != self._shape:  # the neutral face is in the old picture's pixels
            self._shape, self._neutral = picture.shape, None
        if (source := self._tracker.track(picture, time)) is None:
            return None
        self._neutral = self._neutral or RunningNeutral(source, time)
        if self._neutral_wanted:
            self._neutral.hold(source)
            self._neutral_wanted = False
        return source, self._neutral.update(source, time)
