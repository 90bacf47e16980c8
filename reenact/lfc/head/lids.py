"""Blinks and gaze, drawn on a picture of open eyes. The lids slide over the eyeballs, so an iris is never squashed.

Each eye has its own coordinates, in eye widths: u from its left corner (0) to its right (1), and v downward.
"""

import cv2
import numpy as np

from reenact.face.landmarks import as_complex, eased, ramp, width
from reenact.face.layout import EYE_CORNERS, EYES, LOWER_LIDS, PUPILS, UPPER_LIDS
from reenact.lfc.head.pixels import mixed, sampled
from reenact.plumbing.arrays import Array, Points

_IRIS = 0.26  # its radius, with a margin
_LASHES = 0.07  # the band that moves with the upper lid
_REACH = 0.22  # the skin above the lid that stretches. Any more would drag the frame of a pair of glasses.
# Landmarks are a little off, and the white of an eye left outside them would show in a blink. So more is cut out.
_BEYOND_CORNERS, _BEYOND_UPPER, _BEYOND_LOWER = 0.06, 0.01, 0.035
EYE_WIDTH = 1 + 2 * _BEYOND_CORNERS  # the unit of gaze, as a multiple of the distance between the corners
_WIDEST = 0.25  # of the opening, which widening nears. More looks like a cartoon, since nothing round the eye moves.
_IRIS_RADIUS = 0.19  # as it is in nearly every adult
_RIM = 0.045  # of the opening, where lashes and the lids' wet edges lie over the eyeball
_CORNERS = (0.45, 0.3)  # from the middle of the eye. No more of those comes to show.
_WHITE_IN_SHADOW = 0.75  # of its brightest, under the upper lid


def eyes_box(face: Points, size: int) -> Array:
    """Left, top, right and bottom of all that `Lids` changes."""
    margin = width(face) * np.array([0.03, 0.075])
    return np.clip(np.r_[face[EYES].min(0) - margin, face[EYES].max(0) + margin * (1, 0.6) + 2], 0, size).astype(int)


def _single(values: Array) -> Array:
    return np.ascontiguousarray(values, np.float32)


def _lid(u: Array, curve: Array) -> Array:
    return u * (1 - u) * (curve[0] + curve[1] * u)


def _eyeball_colours(picture: Array, from_pupil: Array, inside: Array, eye: Array) -> tuple[Array, Array]:
    """For each pixel: the colour of its eye's iris, and of its white. `inside` is how far it is between the lids."""
    colours = np.zeros((2, *picture.shape), np.float32)
    for side in (eye == 0, eye == 1):
        if (bare := side & (inside > _RIM / 2)).any():
            order = picture[bare][picture[bare].sum(1).argsort()]
            iris = bare & (from_pupil < _IRIS_RADIUS)
            colours[0, side] = np.quantile(picture[iris], 0.3, axis=0) if iris.any() else order[0]
            colours[1, side] = _WHITE_IN_SHADOW * order[-max(1, len(order) // 8) :].mean(0)
    return colours[0], colours[1]


class Lids:
    def __init__(self, picture: Array, face: Points) -> None:
        """`picture` is a square RGB one of 0 to 255, whose eyes are as the landmarks `face` say."""
        self.box = eyes_box(face, len(picture))
        left, top, right, bottom = self.box
        self._picture = _single(picture[top:bottom, left:right, :3])
        points = as_complex(face - (left, top))
        start, end = points[EYE_CORNERS].T
        start, axis = start - _BEYOND_CORNERS * (end - start), (end - start) * EYE_WIDTH

        curves = np.empty((2, 2, 2))  # lid, coefficient, eye
        for lid, (numbers, beyond) in enumerate(((UPPER_LIDS, -_BEYOND_UPPER), (LOWER_LIDS, _BEYOND_LOWER))):
            for eye, at in enumerate((points[numbers].reshape(2, 2) - start[:, None]) / axis[:, None]):
                u = np.clip(at.real, (0.2, 0.55), (0.45, 0.8))
                curves[lid, :, eye] = np.polyfit(u, (at.imag + beyond) / (u * (1 - u)), 1)[::-1]

        place = np.arange(right - left) + 1j * np.arange(bottom - top)[:, None]
        eye = (np.abs(place - start[1] - axis[1] / 2) < np.abs(place - start[0] - axis[0] / 2)).astype(int)
        own = (place - start[eye]) / axis[eye]
        within = np.clip(own.real, 0, 1)
        upper, lower = _lid(within, curves[0][:, eye]), _lid(within, curves[1][:, eye])
        pupils = ((points[PUPILS] - start) / axis)[eye]
        pupil, self._pupil_v = pupils.real.clip(0.3, 0.7), _single(pupils.imag)
        self._iris, self._white = _eyeball_colours(
            self._picture, np.abs(own - pupils), np.minimum(own.imag - upper, lower - own.imag), eye
        )
        self._u, self._v, self._upper, self._gap = map(_single, (own.real, own.imag, upper, (lower - upper).clip(0)))
        self._curves, self._pupil, self._right = _single(curves[..., eye]), _single(pupil), _single(1.0 * eye)
        self._frame = _single(np.array([f(z[eye]) for z in (start, axis) for f in (np.real, np.imag)]))
        self._pixel = float(1 / np.abs(axis).mean())
        self._skin = _single(self._lid_skin(picture[top:bottom, left:right, :3], own, upper, lower))

    def _lid_skin(self, picture: Array, own: Array, upper: Array, lower: Array) -> Array:
        """What a closed lid looks like: the skin round the eye, in its own light, rounded by the eyeball."""
        away = np.maximum(upper - own.imag - 1.5 * _LASHES, own.imag - lower - _LASHES)
        near = (away > 0) & (away < _REACH) & (np.abs(own.real - 0.5) < 0.55)
        brightness = picture.mean(2)
        # The darkest pixels are brows or the frame of a pair of glasses, and the brightest are glare.
        low, high = np.quantile(brightness[near], (0.45, 0.92)) if near.any() else (0, 255)
        weight = (near & (brightness >= low) & (brightness <= high)).astype(np.float32)[..., None] + 1e-6
        total = cv2.GaussianBlur(np.dstack([weight * picture, weight]).astype(np.float32), (0, 0), 0.25 / self._pixel)
        rounded = 0.84 + 0.2 * np.exp(-np.square((own.real - 0.5) / 0.33) - np.square((own.imag + 0.07) / 0.17))
        return total[..., :3] / total[..., 3:] * rounded[..., None]

    def _read(self, u: Array, v: Array) -> Array:
        u, v = np.broadcast_arrays(u, v)
        x, y, across, down = self._frame
        at = np.stack([x + u * across - v * down, y + u * down + v * across], -1)
        return sampled(self._picture, at.reshape(-1, *at.shape[2:]), cv2.INTER_CUBIC).reshape(*at.shape[:3], 3)

    def change(self, openness: Array, gaze: Array, squint: Array) -> Array:
        """(batch, height, width, 3) to add within `box`.

        `openness` is (batch, 2), as a share of the picture's own; `gaze` is (batch, 2), a shift in eye widths;
        `squint` is (batch,), the share of the closing that the lower lids do.
        """
        values = np.c_[
            np.where(openness > 1, -eased(openness - 1, _WIDEST), 1 - openness.clip(0)),
            gaze.clip((-0.22, -0.08), (0.22, 0.12)),
            squint,
        ]
        one, other, across, down, squint = _single(values.T[..., None, None])
        closing = one + self._right * (other - one)
        fall, rise = (closing - closing.clip(0) * squint) * self._gap, closing.clip(0) * squint * self._gap
        above, below = self._upper + fall - self._v, self._v - (self._upper + self._gap - rise)  # of the moved lids

        skin = self._moved_skin(above, below, fall, rise)
        ball = self._eyeball(across, down, (-closing).clip(0) * self._gap.max())
        ball = ball * (1 - 0.5 * closing.clip(0) * ramp(above, -0.14, 0))[..., None]  # the lid's shadow
        pixel = self._pixel
        between = (0.5 - np.maximum(above, below) / pixel).clip(0, 1) * (-(above + below) / pixel).clip(0, 1)
        lashes = np.exp(-((above / (0.035 + 0.3 * pixel)) ** 2)) * ramp(closing, 0.4, 1) * ramp(self._gap, 0, 0.1)
        return mixed(skin, ball, between) * (1 - 0.55 * lashes[..., None]) - self._picture

    def _moved_skin(self, above: Array, below: Array, fall: Array, rise: Array) -> Array:
        """The skin, stretched to follow the lids. The part of the upper lid that a blink unfolds is made up."""
        u, v = self._u, self._v
        stretch = ((above - _LASHES) / (_REACH + abs(fall))).clip(0, 1)
        skin_v = np.where(above > below, v - fall * (1 - stretch), v + rise * (1 - below / _REACH).clip(0, 1))
        uncovered = ramp(above, 0.6 * _LASHES, 1.6 * _LASHES) * ramp(fall + 1.8 * _LASHES - above, 0, 1.5 * _LASHES)
        return mixed(self._read(u, skin_v), self._skin, 0.85 * uncovered * ramp(fall, 0.02, 0.14))

    def _eyeball(self, across: Array, down: Array, wider: Array) -> Array:
        """The eye with its gaze shifted. The iris moves whole, and the white stretches between it and the corners."""
        u, v, pupil = self._u, self._v, self._pupil + across
        follows = np.minimum(u / (pupil - _IRIS).clip(0.12), (1 - u) / (1 - pupil - _IRIS).clip(0.12)).clip(0, 1)
        ball_u = (u - across * follows).clip(0, 1)
        top, bottom = _lid(ball_u, self._curves[0]), _lid(ball_u, self._curves[1])
        stirred = ((0.3 * abs(across) + abs(down) + wider) / _RIM).clip(0, 1)
        inset, ball_v = _RIM * (1.4 * stirred - 0.4), v - down * follows  # or the lids' own edges would be read
        seen = self._read(ball_u, np.minimum(np.maximum(ball_v, top + inset), bottom - inset))
        # What the lids hid is made up: the rest of a round iris, and the white beyond it.
        from_pupil = np.sqrt(np.square(u - pupil) + np.square(v - down - self._pupil_v))
        made_up = mixed(self._iris, self._white, ramp(from_pupil - _IRIS_RADIUS, -self._pixel, self._pixel))
        bared = ((wider + down.clip(0)) / _RIM).clip(0, 1) * ramp(abs(u - 0.5), *_CORNERS)
        return mixed(seen, made_up, bared * ramp(top - ball_v, -2 * _RIM, -_RIM / 2))
