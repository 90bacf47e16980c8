"""Noticing a hand over the face. A tracker would follow its edge, and drag the target into a grimace.

Two signs must come together: the tracker likes the face much less than it lately did, and its reading of the mirror
image dissents. A grimace or a moderate turn gives only the first, and a noisy camera only the second.
"""

import math
from collections.abc import Callable

_GET_USED = 2.5  # seconds. A hand that stays becomes the usual sight, and the rest of the face is followed again.


class Occlusion:
    def __init__(self, drop: float, dissent: float, turned: float) -> None:
        """The two signs: a `drop` in the tracker's score, and a `dissent` of so many face widths.

        Past a yaw of `turned` radians, both come without any hand.
        """
        self.covered = False
        self._drop, self._dissent, self._turned = drop, dissent, turned
        self._usual, self._time = 0.0, -math.inf

    def look(self, score: float, yaw: float, dissent: Callable[[], float], time: float) -> None:
        """Set `covered`. `dissent` is called only if the score is in doubt."""
        kept, self._time = math.exp(-abs(time - self._time) / _GET_USED), time
        self._usual = score + kept * max(0, self._usual - score)
        if score >= self._usual - self._drop:
            self.covered = False
        elif not self.covered:
            self.covered = abs(yaw) < self._turned and dissent() > self._dissent
