"""Choosing the frames to learn from, and the square of each that shows head and shoulders."""

import numpy as np

from reenact.face.landmarks import centre, eased, normalised, nose_offset, similarity, width
from reenact.face.layout import EYES, MOUTH
from reenact.plumbing.arrays import Array, Matrix

SMALLEST_FACE = 40  # pixels wide
FRONTAL = 0.12  # face widths of `turns`, up to which both cheeks are in full view
_SIDE = 2.6  # face widths: room for tall hair above, and for the shoulders below
_FACE_AT = np.array([0.5, 0.54])  # where the face's centre goes in the square
_WANDER, _ZOOM = 0.2, 0.1  # how far the head may stray (face widths) or grow before the square follows it
_SAME_COLOURS = 20
_NUDGE = 0.25  # face widths that a square may be moved by to keep it inside the frame


def usable(rows: Array) -> Array:
    """Which rows show the whole face, large enough to learn."""
    points = rows["points"]
    widths = np.array([width(face) for face in points])
    slack = 0.03 * widths[:, None]
    inside = (points.min(1) > -slack) & (points.max(1) < rows["extent"] + slack)
    return inside.all(1) & (widths >= SMALLEST_FACE)


def varied(track: Array, most: int) -> Array:
    """The numbers of at most `most` frames, spread over the track but denser where lips and lids do rare things."""
    if len(track) <= most:
        return np.arange(len(track))
    rarity = np.ones(len(track))
    faces = np.array([normalised(points) for points in track], np.float32)
    for part in (MOUTH, EYES):
        shape = faces[:, part] - faces[:, part].mean(1, keepdims=True)
        distance = np.square(shape - np.median(shape, 0)).sum((1, 2))
        rarity += np.minimum(distance / (distance.mean() + 1e-12), 4) / 2
    total = rarity.cumsum()
    return np.unique(np.searchsorted(total, (np.arange(most) + 0.5) * total[-1] / most))


def crops(rows: Array, size: int) -> list[Matrix]:
    """For each row, the map from its frame to the square.

    The square stands still within a clip, so the background does too, until the head strays; then it follows.
    """
    centres, extents = centre(rows["points"]).astype(float) + 0.5, rows["extent"]
    widths = np.array([width(points) for points in rows["points"]])
    for clip in np.unique(rows["clip"]):
        these = rows["clip"] == clip
        usual = np.median(widths[these])
        centres[these] -= eased(centres[these] - np.median(centres[these], 0), _WANDER * usual)
        widths[these] /= np.exp(eased(np.log(widths[these] / usual), _ZOOM))

    # One layout for all clips: as generous as the frames usually allow, so that no edge has to be made up.
    room = extents.min(1)
    sides = widths * min(_SIDE, np.quantile(room / widths, 0.25))
    sides = np.clip(room, sides * np.exp(-_ZOOM), sides)[:, None]
    slack = np.maximum(extents - sides, 0)
    face_at = np.median((centres - np.clip(centres - _FACE_AT * sides, 0, slack)) / sides, 0)
    corners = centres - face_at * sides
    corners += np.clip(np.clip(corners, 0, slack) - corners, -_NUDGE * widths[:, None], _NUDGE * widths[:, None])
    edge = np.full(2, -0.5)  # pixel 0 is centred on 0
    return [similarity(size / side, 0, corner + edge, edge) for corner, side in zip(corners, sides[:, 0], strict=True)]


def turns(track: Array) -> Array:
    """How far each face is turned to either side: the nose's offset, in face widths."""
    return np.abs([nose_offset(face)[0] for face in map(normalised, track)])


def frontal(track: Array) -> Array:
    """Which faces look at the camera or, if none does, come nearest to it."""
    turned = turns(track)
    return turned <= turned.min() + FRONTAL


def dominant_look(thumbnails: Array, candidates: Array) -> Array:
    """Which frames show the commonest look among the candidates. Another day's hair and shirt would blend in."""
    rows = thumbnails.reshape(len(thumbnails), -1)
    distances = np.array([np.abs(rows - row).mean(1) for row in rows[candidates][:: -(-candidates.sum() // 100)]])
    # The typical frame of the largest group: the one with the most others within the distance of an ordinary change.
    limit = np.clip(3 * np.median(np.quantile(distances, 0.2, axis=1)), 14, 40)
    typical = np.minimum(distances, limit).sum(1).argmin()
    # From the side nothing lies where it does from the front, so those frames need only have the same colours.
    colours = np.sort(thumbnails.reshape(len(thumbnails), -1, 3), 1)
    apart = np.abs(colours - colours[distances[typical].argmin()]).mean((1, 2))
    return (distances[typical] <= limit) | (~candidates & (apart <= _SAME_COLOURS))
