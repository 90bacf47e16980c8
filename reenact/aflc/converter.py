"""What the converters have in common, and the simplest of them."""

from typing import Protocol

from reenact.aflc.motion import Motion
from reenact.aflc.rests import Seen
from reenact.face.in_frame import kept_in_frame
from reenact.face.landmarks import centre, roll, similarity, transform, width
from reenact.plumbing.arrays import Points


class Converter(Protocol):
    needs_picture: bool  # whether it looks at the source's picture
    undetected: int  # frames so far in which it had to do without a face that it looked for

    def convert(self, seen: Seen) -> Motion:
        """What the target is to do."""


class Unconverted:
    """The paper's ablation: the source's own landmarks, moved to where the target's face is."""

    needs_picture, undetected = False, 0

    def __init__(self, target: Points) -> None:
        self._target = target

    def convert(self, seen: Seen) -> Motion:
        return Motion.fitted(placed(seen, self._target), self._target)


def placed(seen: Seen, target: Points) -> Points:
    """The source's landmarks in the target's picture, by the one similarity that takes its usual pose to the target's.

    A photo keeps its own tilt.
    """
    face, pose = seen.reading.points, seen.reading.pose
    usual = seen.usual or pose
    tilt = roll(target) - usual.roll if seen.usual else 0.0
    size = width(face) * usual.scale / pose.scale
    place = centre(face) + usual.position - pose.position
    return kept_in_frame(transform(similarity(width(target) / size, tilt, place, centre(target)), face), target)
