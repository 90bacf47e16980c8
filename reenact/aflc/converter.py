"""What the converters have in common, and the simplest of them."""

from collections.abc import Callable
from typing import Protocol

import numpy as np

from reenact.aflc.motion import Motion
from reenact.aflc.rests import Seen
from reenact.face.in_frame import kept_in_frame
from reenact.face.landmarks import aligned, centre, fit_head, similarity, transform, width
from reenact.face.shapes import shapes
from reenact.plumbing.arrays import Points

_SAME_TRACKER = 0.007  # face widths. On a target's picture its own tracker is under 0.004 off, and the other over 0.01.


class Converter(Protocol):
    needs_picture: bool  # whether it looks at the source's picture
    undetected: int  # frames so far in which it had to do without a face that it looked for

    def convert(self, seen: Seen) -> Motion:
        """What the target is to do."""


class Unconverted:
    """The paper's ablation: the source's own landmarks, moved to where the target's face is."""

    needs_picture, undetected = False, 0

    def __init__(self, target: Points, portrait: Callable[[], Seen | None] = lambda: None) -> None:
        """`portrait` gives what the source's tracker sees in the target's own picture."""
        self._target, self._portrait = target, portrait

    def convert(self, seen: Seen) -> Motion:
        face = placed(seen, self._target)
        if (offsets := tracker_offsets(self._target, self._portrait())) is not None:
            face = face + offsets @ fit_head(self._target, face)[:, :2].T
        return Motion.fitted(face, self._target)


def tracker_offsets(target: Points, portrait: Seen | None) -> Points | None:
    """If the target was learned with another tracker: how far that one puts each landmark from where this one does."""
    if portrait is None:
        return None
    offsets = target - aligned(portrait.reading.points, target)
    return offsets if np.linalg.norm(offsets, axis=1).mean() > _SAME_TRACKER * width(target) else None


def placed(seen: Seen, target: Points) -> Points:
    """The source's landmarks in the target's picture, by the one similarity that takes its usual pose to the target's.

    A photo keeps its own tilt.
    """
    face = seen.reading.points
    if seen.usual is None:
        matrix = similarity(width(target) / width(face), -seen.reading.pose.sideways, centre(face), centre(target))
    else:
        resting = np.column_stack([seen.rest.shape, shapes().depth])
        matrix = fit_head(seen.usual.project(resting, np.zeros_like(face)), target)
    return kept_in_frame(transform(matrix, face), target)
