"""Giving a dim picture the contrast that the trackers were trained on. Without it they see half the motion, or none."""

import cv2

from reenact.plumbing.arrays import Array, Picture

_CONTRAST = 20  # the standard deviation of an evenly lit face's grey levels
_MOST_GAIN = 16
_MID_GREY = 128
SHADOW = 40  # the brightest grey level of a face against the light


def grey(picture: Picture) -> Array:
    return picture if picture.ndim == 2 else cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def lit(image: Array, judged: Array) -> tuple[Array, float]:
    """The image with its contrast raised until the part `judged` has enough; and the gain that this took."""
    mean, spread = (value.item() for value in cv2.meanStdDev(grey(judged)))
    if spread >= _CONTRAST:
        return image, 1.0
    gain = _CONTRAST / max(spread, _CONTRAST / _MOST_GAIN)
    return cv2.addWeighted(image, gain, image, 0, max(mean, min(gain * mean, _MID_GREY)) - gain * mean), gain
