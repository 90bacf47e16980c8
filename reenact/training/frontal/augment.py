"""New people from few: blends of two, in other colours and light, with the errors that landmarks have."""

import cv2
import numpy as np

from reenact.frontal.layout import View
from reenact.frontal.people import Pair, is_frontal
from reenact.plumbing.arrays import Array

_BLENDED = 0.6  # the share of examples
_ALIKE = 24  # the photos nearest in pose and expression, from which the other person is drawn


class Augmenter:
    def __init__(self, pairs: list[Pair]) -> None:
        self._pairs, self._people = pairs, max(pair.person for pair in pairs) + 1
        self._shapes = np.array([pair.profile.face.ravel() for pair in pairs])
        chances = np.array([0.2 if is_frontal(pair.path) else 1 for pair in pairs])  # so that a frontal face is let be
        self._chances = chances / chances.sum()

    def draw(self, random: np.random.Generator) -> tuple[View, View, Array]:
        """A profile, its frontal view, and how much of each person they are."""
        first = self._pairs[number := random.choice(len(self._pairs), p=self._chances)]
        profile, front, shares = first.profile, first.front, np.zeros(self._people, np.float32)
        share = random.uniform(0.15, 0.5) * (random.random() < _BLENDED)
        shares[first.person] = 1 - share
        if share:
            near = np.square(self._shapes - self._shapes[number]).sum(1).argsort()[: max(_ALIKE, len(self._pairs) // 5)]
            second = self._pairs[random.choice(near)]
            profile, front = blended(profile, second.profile, share), blended(front, second.front, share)
            shares[second.person] += share
        levels = np.linspace(0, 1, 256)[:, None] ** np.exp(random.normal(0, 0.2) + random.normal(0, 0.04, 3))
        levels = 255 * levels * np.exp(random.normal(-0.05, 0.18) + random.normal(0, 0.06, 3)) + random.normal(0, 6)
        table = levels.clip(0, 255).astype(np.uint8)[None]
        face = profile.face + random.normal(0, 0.4, profile.face.shape)
        return View(cv2.LUT(profile.picture, table), face), View(cv2.LUT(front.picture, table), front.face), shares


def blended(a: View, b: View, share: float) -> View:
    face = a.face + share * (b.face - a.face)
    return View(cv2.addWeighted(a.bent(face), 1 - share, b.bent(face), share, 0), face)
