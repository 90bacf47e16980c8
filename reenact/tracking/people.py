"""Who has been seen in one video: the people who were followed, and the others beside them.

Looks are those of `face/likeness.py`. They stay in memory, and go with the video.
"""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from reenact.face import likeness
from reenact.face.landmarks import centre, width
from reenact.plumbing.arrays import Array, Points

# Distances from the nearest of a person's known looks. One person's are mostly under 0.25, and a stranger's over 0.4.
SURELY_SAME, LIKELY_SAME, SURELY_OTHER = 0.25, 0.35, 0.6
_NEW_LOOK = 0.05  # a nearer one adds nothing
_WAITING_LOOKS, _STRANGE_LOOKS = 4, 3  # so that a dissolve is noticed before its own frames have been learned
_MOST_LOOKS, _MOST_PEOPLE = 16, 8
_FORGET = 10.0  # seconds for which a bystander who is missed is taken to be there still
# What being a face's width or more from someone's last place adds to the distance between looks: within a shot, and
# after a cut, where it only tells twins apart.
_PLACE, _PLACE_AFTER_CUT = 0.5, 0.05


def apart(a: Points, b: Points) -> float:
    """In widths of the second face."""
    return math.dist(centre(a), centre(b)) / width(b)


def unlikeness(looks: float, face: Points, last: Points, *, cut: bool) -> float:
    """How unlikely a face is to be someone's, from the distance between their `looks` and where they were `last`."""
    return looks + (_PLACE_AFTER_CUT if cut else _PLACE) * math.tanh(apart(face, last))


class Followed:
    """The people whom the target has followed, numbered from 0. The last few are known again when they come back."""

    def __init__(self) -> None:
        self.current, self._count = 0, 1
        self._looks: dict[int, list[Array]] = {0: []}
        self._lately: deque[Array] = deque()  # the current person's last few looks, which are not yet among those
        self._strange = 0  # how many of them in a row were unlike the rest

    def distance(self, look: Array) -> float:
        """From the current person. Anyone is they until one of their looks is known."""
        return _nearest(look, [*self._looks[self.current], *self._lately])

    def came_before(self, look: Array) -> bool:
        """Whether this is someone who was followed before the current person first was."""
        return any(_nearest(look, x) <= SURELY_SAME for person, x in self._looks.items() if person < self.current)

    def recognise(self, look: Array, limit: float) -> None:
        """After a gap or a cut, make `current` whoever has this look; someone new if it is past `limit` from them.

        Of those who surely have it, the one seen first wins, which mends taking one person for two.
        """
        distances = {person: _nearest(look, looks) for person, looks in self._looks.items()}
        distances[person := self.current] = self.distance(look)
        if sure := [other for other, distance in distances.items() if distance <= SURELY_SAME]:
            person = min(sure)
        elif distances[person] > limit:
            person = min(distances, key=distances.__getitem__)
            if distances[person] > LIKELY_SAME:
                person, self._count = self._count, self._count + 1
        if person != self.current:
            self.current, self._strange, self._looks[person] = person, 0, self._looks.pop(person, [look])
            self._lately.clear()
            if len(self._looks) > _MOST_PEOPLE:
                del self._looks[next(iter(self._looks))]

    def watch(self, look: Array) -> None:
        """Learn a look of someone who has stayed in view. Only a dissolve turns them into someone else."""
        known = self._looks[self.current]
        self._strange = self._strange + 1 if _nearest(look, known) > SURELY_OTHER else 0
        if self._strange >= _STRANGE_LOOKS:
            self._lately.clear()
        self.recognise(look, SURELY_OTHER if self._strange >= _STRANGE_LOOKS else math.inf)
        self._lately.append(look)
        known = self._looks[self.current]
        if not known or len(self._lately) > _WAITING_LOOKS:
            oldest = self._lately.popleft()
            known += [oldest] * (not known or _nearest(oldest, known) > _NEW_LOOK)
            del known[_MOST_LOOKS // 2 : -_MOST_LOOKS // 2]  # the first and the latest stay


def _nearest(look: Array, known: list[Array]) -> float:
    return float(likeness.distances(np.array(known), look).min()) if known else 0.0


@dataclass(frozen=True)
class _Bystander:
    face: Points
    look: Array
    time: float
    shot: int


class Bystanders:
    def __init__(self) -> None:
        self._seen: list[_Bystander] = []

    def note(self, others: list[tuple[Points, Array]], ours: Points, time: float, shot: int) -> None:
        """Remember other people's faces and looks, in place of whoever was there or where ours is now."""
        taken = [ours, *(face for face, _ in others)]
        self._seen = [
            other
            for other in self._seen
            if abs(time - other.time) < _FORGET and (other.shot != shot or all(apart(x, other.face) > 1 for x in taken))
        ] + [_Bystander(face, look, time, shot) for face, look in others]

    def places(self, shot: int) -> list[Points]:
        return [other.face for other in self._seen if other.shot == shot]

    def unlikeness(self, face: Points, look: Array, time: float, shot: int, *, cut: bool) -> float:
        """That of the likeliest bystander. One from another shot, or from long ago, must look like this face."""
        found = [math.inf]
        for other in self._seen:
            distance, elsewhere = float(likeness.distances(look, other.look)), cut or other.shot != shot
            if distance <= likeness.APART or not (elsewhere or abs(time - other.time) >= _FORGET):
                found.append(unlikeness(distance, face, other.face, cut=elsewhere))
        return min(found)
