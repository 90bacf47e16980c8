"""What footage does not show, and so what its target will not do well."""

import numpy as np

from reenact.face.landmarks import aligned, lid_gaps, lip_gap, mouth_width, normalised
from reenact.lfc.head.posing import turns_shown
from reenact.plumbing.arrays import Array, Points

_FEW = 0.004  # the share of the frames that must show a thing; a single one may be the tracker slipping


def lacking(track: Array, neutral: Points) -> tuple[str, ...]:
    """A short phrase for each kind of movement that the (n, 70, 2) landmarks never make."""
    rest = normalised(neutral)
    faces = np.array([rest, *(aligned(points, rest) for points in track)])
    lips, mouth, lids = lip_gap(faces), mouth_width(faces), lid_gaps(faces).mean(1)

    def seen(shown: Array) -> bool:
        return bool(shown[1:].mean() > _FEW)

    found = {
        "no talking seen": seen(lips > 0.03) and seen(lips < 0.02),
        "no smile seen": seen(mouth > 1.15 * mouth[0]),
        "no wide-open mouth seen": seen(lips > 0.13),
        "no blink seen": seen(lids < 0.65 * lids[0]),
        "no turn to each side seen": turns_shown(track, neutral)[:, 0].min() > 0.1,
    }
    found["the eyes are shut at rest, and cannot open"] = bool(lids[0] > 0.01)
    return tuple(phrase for phrase, present in found.items() if not present)
