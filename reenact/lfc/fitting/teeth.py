"""A person's teeth: the generic row in their light and sharpness, under their own wherever a smile shows them."""

import cmath

import cv2
import numpy as np

from reenact.face.landmarks import as_complex, as_points, lip_gap, normalised, ramp, roll, width
from reenact.face.layout import CHEEKBONES, EACH_EYE, MOUTH, NOSE_BASE, UPPER_LIP, WHOLE_LOWER_LIP
from reenact.face.warp import pixel_grid, sample
from reenact.lfc.fitting.generic import generic
from reenact.lfc.fitting.matte import hull
from reenact.lfc.fitting.textures import Textures
from reenact.lfc.head import teeth
from reenact.lfc.head.colour import colourfulness, toned
from reenact.lfc.head.cues import Cues
from reenact.lfc.head.lips import Lips
from reenact.lfc.head.pixels import mixed
from reenact.plumbing.arrays import Array, Points

_INSIDE = np.array([(0.2, 0.14, 0.15), (0.68, 0.52, 0.56)])  # the throat and the tongue, as shares of the lips' colour
_TOOTHY, _GAPING = 0.05, 0.15  # face widths between smiling lips, within which the upper teeth are worth cutting out
_FRONTAL = 0.12  # radians of yaw
_SHORTEST, _SHADOW = 0.04, (0.65, 0.45)  # face widths of a front tooth; and shares of its light, in the gap below it
_USUAL_MOUTH = 0.34  # face widths; a wider one gets wider teeth


def lip_colour(picture: Array, face: Points) -> Array:
    return np.median(picture[hull(face[WHOLE_LOWER_LIP], len(picture))], 0)


def white_colour(picture: Array, face: Points) -> Array:
    """The brightest of the eyes: the one white thing in a face, and so the measure of its light."""
    seen = picture[hull(face[EACH_EYE[0]], len(picture)) | hull(face[EACH_EYE[1]], len(picture))]
    brightness = seen.mean(1)
    return seen[brightness >= np.quantile(brightness, 0.85)].mean(0)


def tooth_places(face: Points, shape: tuple[int, ...]) -> Array:
    """(height, width, 2): where each pixel of a row of teeth is in the picture of a smiling face."""
    steps = (pixel_grid(max(shape))[: shape[0], : shape[1]] + 0.5) / shape[1::-1]
    level = as_complex(teeth.EXTENT[0] + steps * (teeth.EXTENT[1] - teeth.EXTENT[0]))
    unit = cmath.rect(width(face), roll(face))
    return as_points(as_complex(face[UPPER_LIP].mean(0)) + level * unit).astype(np.float32)


def lip_drop(face: Points) -> float:
    """How far the edge of the upper lip is below the nose, in face widths."""
    level = normalised(face)
    return float(level[UPPER_LIP, 1].mean() - level[NOSE_BASE, 1].mean())


def _generic_row(texture: Array, neutral: Points) -> Array:
    """The average person's upper teeth in this picture's light: RGB of 0 to 255, and a cover of 0 to 1."""
    model, whites = generic(), white_colour(texture, neutral)
    skin = np.quantile(texture[hull(neutral[CHEEKBONES], len(texture))], 0.9, axis=0)
    # Eyes in shadow or half shut understate the light, and the skin's highlights then say more.
    level = np.clip(max(whites.mean() / model.whites.mean(), 0.85 * skin.max() / model.teeth[..., 0].max()), 0.1, 1.15)
    tint = (whites / model.whites / np.mean(whites / model.whites + 1e-6)).clip(0.5, 1.5) ** 0.45
    extent = np.round((teeth.EXTENT[1] - teeth.EXTENT[0]) * max(1.5 * width(neutral), 100)).astype(int)
    row = cv2.resize(model.teeth, extent.tolist(), interpolation=cv2.INTER_AREA) / np.array([1, 1, 1, 255], np.float32)
    row[..., :3] = toned(row[..., :3] * level * tint, colourfulness(texture, neutral))
    return row


def _toothiest(cues: Cues) -> int | None:
    """The number of the frontal smile that shows the upper teeth best, if any does."""
    shows = np.minimum(cues.opening, 0.09) * (1 + cues.smile.clip(0, 1)) * (np.abs(cues.turn[:, 0]) < _FRONTAL)
    best = int(shows.argmax())
    # Talking shows mostly the lower teeth. If the lips never close, the face at rest is itself half a smile.
    least_smile = 0.1 if cues.opening.min() > _TOOTHY / 2 else 0.6
    return best if _TOOTHY < cues.opening[best] < _GAPING and cues.smile[best] > least_smile else None


def _with_own(row: Array, frame: Array, smile: Points, lips: Array) -> Array | None:
    """The row with the teeth of one smiling frame laid over it; None if too little there is paler than the `lips`."""
    places = tooth_places(smile, row.shape)
    seen = sample(frame.astype(np.float32), places, cv2.INTER_CUBIC)
    _, under, over = Lips(smile, opening := float(lip_gap(normalised(smile)))).gap(as_complex(places), opening)
    depth = np.minimum(under, over)  # inside the nearer lip, in face widths
    pale = seen[..., 1] / (seen[..., 0] + 1) - lips[1] / (lips[0] + 1)  # green over red, which light hardly changes
    inside = (depth > 0.003) & (row[..., 3] > 0.5)
    white = inside & (pale > 0.08) & (seen[..., 1] > 1.1 * lips[1])
    if not white.sum() > 0.35 * inside.sum() > 0:
        return None
    colours = row[..., :3] * np.median(seen[white], 0) / np.median(row[white][:, :3], 0)
    share = ramp(depth, 0.003, 0.014) * ramp(cv2.GaussianBlur(pale, (0, 0), 1), 0.02, 0.08)
    # Teeth that are shorter than the row end at the first shadow, or the row would show as a second one beneath them.
    tips = np.linspace(teeth.EXTENT[0, 1], teeth.EXTENT[1, 1], len(row))[:, None] > _SHORTEST
    shadow = tips * ramp(depth, 0, 0.006) * ramp(seen[..., 1] / np.median(seen[white][:, 1]), *_SHADOW)
    ended = cv2.blur(np.maximum.accumulate(shadow), (5, 1))
    return np.dstack([mixed(colours, seen, share), row[..., 3] * (1 - ended)])


def fit_teeth(texture: Array, textures: Textures) -> dict[str, Array]:
    """`texture` is the person's at rest."""
    neutral, frames, faces, numbers = (
        textures.neutral,
        textures.footage.frames,
        textures.footage.landmarks,
        textures.chosen,
    )
    row, lips = _generic_row(texture, neutral), lip_colour(frames[numbers[0]], faces[numbers[0]])
    drop = lip_drop(neutral) - float(generic().drop[0])
    scale = np.clip(np.ptp(normalised(neutral)[MOUTH, 0]) / _USUAL_MOUTH, 1, 1.15)
    if (best := _toothiest(textures.cues)) is not None:
        own = _with_own(row, frames[numbers[best]], faces[numbers[best]], lips)
        if own is not None:
            row, drop, scale = own, lip_drop(faces[numbers[best]]), 1.0
    return {
        "teeth.row": row.astype(np.float16),
        "teeth.drop": np.array([drop]),
        "teeth.scale": np.array([scale]),
        "teeth.inside": toned(_INSIDE * lips, colourfulness(texture, neutral)).astype(np.float32),
    }
