"""Following one face from frame to frame."""

import math

import cv2
import numpy as np

from reenact.face.landmarks import centre, eye_middles, inverse, transform, width
from reenact.face.layout import OUTLINED
from reenact.plumbing.arrays import Array, Picture, Points
from reenact.tracking import dlib_faces
from reenact.tracking.dlib_eyes import read_eyes, with_eyes
from reenact.tracking.dlib_steadying import carried, steadied, steadied_eyes
from reenact.tracking.occlusion import Occlusion

_THOROUGH_EVERY = 1.0  # seconds; a thorough search of a large picture costs as much as hundreds of tracked frames
_LOOK_ROUND_EVERY = 2.0  # seconds between looks for other people
_CONFIRM_EVERY = 0.25  # seconds between checks that it is still a face, while the flow and the predictor agree
_FORGET = 10.0  # seconds
_BOTH_EVERY = 7  # frames
_AGREE = 0.015  # face widths
_JUMP = 0.05  # face widths; past this the patch was cut too far from the face for a good prediction


class Tracker:
    """Gives the landmarks of one face in each frame, and stays with that face among several.

    `face` counts from 1, from the left of the first frame that has so many; None takes the largest. `near` instead
    takes up a face that was last seen there.
    """

    def __init__(self, face: int | None = None, near: Points | None = None) -> None:
        self._face = face
        self._points = near  # where the face was last seen
        self._others: list[tuple[Points, float]] = []  # and when each was last seen
        self._patch: tuple[Array, Points] | None = None  # the last frame's patch and landmarks, while tracking
        self._eyes, self._lean, self._turn = np.zeros((2, 3)), np.zeros((OUTLINED, 2)), 0
        self._shape: tuple[int, ...] | None = None
        self._time = self._searched = self._looked = self._confirmed = -math.inf
        self._alone, self._occlusion, self.most_faces = False, Occlusion(), 0

    def track(self, picture: Picture, time: float) -> Points | None:
        """The landmarks in an RGB or grey frame taken at `time` seconds, or None if the face is not seen."""
        image = dlib_faces.grey(picture)
        if self._shape not in (None, image.shape):  # positions mean nothing once the resolution changes
            self._points, self._patch, self._others, self._searched = None, None, [], -math.inf
        seconds, self._time, self._shape = abs(time - self._time), time, image.shape

        points = None if self._points is None or self._patch is None else self._followed(image, self._points, seconds)
        if points is None:
            self._patch = None
            if (found := self._found(image)) is not None:
                points = self._followed(image, found, seconds)
        elif abs(time - self._looked) >= _LOOK_ROUND_EVERY:
            self._note_others(dlib_faces.find_faces(image, thorough=False), points)
        if points is not None:
            self._points = points
        return points

    def place_among_others(self) -> int | None:
        """The face's number from the left, if others have lately been seen beside it."""
        if self._points is None or not self._others:
            return None
        return 1 + sum(int(centre(other)[0] < centre(self._points)[0]) for other, _ in self._others)

    def photo(self, picture: Picture) -> Points | None:
        """The landmarks in a picture that stands alone."""
        self._alone = True
        if (points := self.track(picture, 0)) is not None or self.most_faces or (self._face or 1) > 1:
            return points
        image = dlib_faces.grey(picture)
        return next((self._followed(image, face, 0) for face in dlib_faces.faint_faces(image)), None)

    def _followed(self, image: Array, near: Points, seconds: float) -> Points | None:
        for _ in range(3):  # again while the face is far from where the patch was cut
            patch, matrix = dlib_faces.cut_patch(image, near)
            measured, guess = self._measured(patch), transform(matrix, near[:OUTLINED])
            near = transform(inverse(matrix), measured)
            if np.linalg.norm(centre(measured) - centre(guess)) < _JUMP * dlib_faces.PATCH_FACE:
                break
        small = cv2.pyrDown(patch)
        if self._patch is None:
            self._occlusion.look(patch, dlib_faces.face_score(patch), near, self._time)
            if self._occlusion.covered:
                return None
        else:
            expected = carried(*self._patch, small, guess)
            agreed = np.linalg.norm(expected - measured, axis=1).mean() < _AGREE * dlib_faces.PATCH_FACE
            if not agreed or abs(self._time - self._confirmed) >= _CONFIRM_EVERY:
                self._occlusion.look(patch, score := dlib_faces.face_score(patch), guess, self._time)
                if score <= dlib_faces.NO_FACE or self._occlusion.covered:
                    return None
                self._confirmed = self._time
            measured = steadied(guess, expected, measured, seconds)
        eyes = read_eyes(small, eye_middles(measured) / 2)
        self._eyes = eyes if self._patch is None else steadied_eyes(self._eyes, eyes, seconds)
        self._patch = small, measured
        return transform(inverse(matrix), with_eyes(measured, self._eyes, dlib_faces.PATCH_FACE, alone=self._alone))

    def _measured(self, patch: Array) -> Points:
        """The mean of the predictor's two opinions, for little more than the price of one.

        Most frames ask for one of them, in turn, and correct it by how the two have lately differed.
        """
        self._turn += 1
        if self._patch is None or self._turn % _BOTH_EVERY == 0:
            plain, mirrored = (dlib_faces.predict(patch, mirrored=side) for side in (False, True))
            self._lean += (1 if self._patch is None else 0.25) * ((plain - mirrored) / 2 - self._lean)
            return (plain + mirrored) / 2
        side = bool(self._turn % 2)
        return dlib_faces.predict(patch, mirrored=side) + (self._lean if side else -self._lean)

    def _found(self, image: Array) -> Points | None:
        thorough = abs(self._time - self._searched) >= _THOROUGH_EVERY
        if thorough:
            self._searched = self._time
        if self._points is None:
            faces = dlib_faces.find_faces(image, thorough=thorough, at_least=self._face or 1)
            self.most_faces = max(self.most_faces, len(faces))
            if len(faces) < (self._face or 1):
                return None
            chosen = faces[self._face - 1] if self._face else dlib_faces.largest(faces)
        else:
            last = self._points
            ours = self._without_others(self._faces_round(image, last), last)
            faces = ours or dlib_faces.find_faces(image, thorough=thorough, at_least=len(self._others) + 1)
            if not (ours := self._without_others(faces, last)):
                return None
            chosen = min(ours, key=lambda face: _distance(face, last))
        self._note_others(faces, chosen)
        return chosen

    @staticmethod
    def _faces_round(image: Array, last: Points) -> list[Points]:
        """Faces of about the last size near the last place. This is quick however small they are in the picture."""
        low, high = (np.maximum(0, centre(last) + side * 1.5 * width(last)).astype(int) for side in (-1, 1))
        part = image[low[1] : high[1], low[0] : high[0]]
        return [face + low for face in dlib_faces.search(part, 100 / width(last))] if part.size else []

    def _without_others(self, faces: list[Points], last: Points) -> list[Points]:
        """The faces that are nearer to where ours was than to where anyone else was."""
        return [f for f in faces if all(_distance(f, last) < _distance(f, other) for other, _ in self._others)]

    def _note_others(self, faces: list[Points], ours: Points) -> None:
        """Remember where other people are. One who is missed is taken, for a while, to be where they were."""
        self._looked = self._time
        seen = [face for face in faces if _distance(face, ours) > width(ours) / 2]
        self._others = [
            (other, time)
            for other, time in self._others
            if abs(self._time - time) < _FORGET and all(_distance(other, face) > width(other) for face in [*seen, ours])
        ] + [(face, self._time) for face in seen]


def _distance(a: Points, b: Points) -> float:
    return float(np.linalg.norm(centre(a) - centre(b)))
