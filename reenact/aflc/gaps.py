"""What the target does while no face is seen."""

import math

from reenact.aflc.motion import AT_REST, Motion
from reenact.aflc.rests import Seen

_HOLD = 0.2  # seconds for which the last expression is kept, so that a missed frame or two does not show
_TO_REST = 0.4  # seconds, the time constant of easing to rest after that
_RETURN = 0.06  # seconds, the time constant of taking up the face again
_NOTHING_LEFT = 1e-3  # of that return
# A face that is lost this far round has most likely turned further, and the turn is held. By the end of that time the
# person has more likely gone.
_TURNED_AWAY, _HOLD_TURN = math.radians(30), 10.0


class GapBridge:
    """Passes motions through, and fills the frames that have none without a jump."""

    def __init__(self) -> None:
        self._last = self._in_gap = AT_REST
        self._seen_at = self._gap_at = -math.inf
        self._pose_held = _HOLD

    def step(self, seen: Seen | None, motion: Motion | None, time: float) -> Motion:
        if seen is None or motion is None:
            gone = abs(time - self._seen_at)
            kept = (math.exp(-max(0, gone - held) / _TO_REST) for held in (_HOLD, self._pose_held))
            self._in_gap, self._gap_at = self._last.scaled(*kept), time
            return self._in_gap
        left = math.exp(-abs(time - self._gap_at) / _RETURN)
        self._last = motion.toward(self._in_gap, left) if left > _NOTHING_LEFT else motion
        self._seen_at = time
        self._pose_held = _HOLD_TURN if abs(seen.reading.pose.yaw) > _TURNED_AWAY else _HOLD
        return self._last
