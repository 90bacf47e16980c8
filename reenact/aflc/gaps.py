"""What the target does while no face is seen."""

import math

import numpy as np

from reenact.plumbing.arrays import Points

_HOLD = 0.2  # seconds for which the last expression is kept, so that a missed frame or two does not show
_TO_REST = 0.4  # seconds, the time constant of easing to rest after that
_RETURN = 0.06  # seconds, the time constant of taking up the face again


class GapBridge:
    """Passes the target's landmarks through, and fills the frames that have none without a jump."""

    def __init__(self, rest: Points) -> None:
        self._rest = self._shown = self._last = rest
        self._seen_at = -math.inf
        self._gap_at: float | None = None  # the last frame without a face
        self._offset = np.zeros_like(rest)  # between what was shown in the gap and where the face came back

    def step(self, points: Points | None, time: float) -> Points:
        if points is None:
            kept = math.exp(-max(0, abs(time - self._seen_at) - _HOLD) / _TO_REST)
            self._shown, self._gap_at = self._rest + kept * (self._last - self._rest), time
            return self._shown
        if self._gap_at is not None:
            self._offset, self._seen_at, self._gap_at = self._shown - points, self._gap_at, None
        if self._offset.any():
            self._offset = self._offset * math.exp(-abs(time - self._seen_at) / _RETURN)
        self._shown = self._last = points + self._offset
        self._seen_at = time
        return self._shown
