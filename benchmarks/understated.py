"""How much of a movement each tracker reports. Movements of a known size are drawn on portraits, and read back.

python benchmarks/understated.py PHOTO...
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from reenact import train
from reenact.aflc.motion import AT_REST
from reenact.face import layout, units
from reenact.face.proportion import average_face
from reenact.plumbing.arrays import Array, Points
from reenact.tracking.follower import Follower

ACROSS = average_face()[layout.MOUTH, 0] / average_face()[layout.MOUTH_CORNERS[1], 0]
TRACKERS = ("mesh", "dlib")


def movement(*parts: tuple[Array, int, Array | float]) -> Points:
    """From landmarks, an axis, and face widths."""
    moves = np.zeros((layout.COUNT, 2))
    for landmarks, axis, amount in parts:
        moves[landmarks, axis] += amount
    return moves


MOVEMENTS = {
    "Brows raised": movement((layout.BROWS, 1, -0.03)),
    "Their inner ends lowered": movement((layout.BROWS[3:7], 1, 0.02)),
    "Eyes widened": movement((layout.UPPER_LIDS, 1, -0.015)),
    "Eyes narrowed": movement((layout.UPPER_LIDS, 1, 0.025)),
    "A look aside": movement((layout.PUPILS, 0, 0.025)),
    "A look down": movement((layout.PUPILS, 1, 0.015)),
    "Mouth narrowed": movement((layout.MOUTH, 0, -0.035 * ACROSS)),
    "Its corners lowered": movement((layout.MOUTH, 1, 0.02 * ACROSS**2)),
    "Fuller lips": movement((layout.UPPER_LIP_TOP, 1, -0.012), (layout.LOWER_LIP_BOTTOM, 1, 0.012)),
    "Jaw dropped": units.movements()[units.NAMES.index("jawOpen")] / 2,
}


def shares(photo: Path) -> Array:
    """(movements, trackers), with NaN where no face was found."""
    with TemporaryDirectory() as folder:
        renderer = train(photo, Path(folder) / "target", consent="For a benchmark").renderer()
    still, *pictures = renderer.render([AT_REST, *(replace(AT_REST, residual=moves) for moves in MOVEMENTS.values())])
    found = np.full((len(MOVEMENTS), len(TRACKERS)), np.nan)
    for column, tracker in enumerate(TRACKERS):
        before = Follower(tracker).photo(still).reading
        for row, (picture, moves) in enumerate(zip(pictures, MOVEMENTS.values(), strict=True)):
            if before and (after := Follower(tracker).photo(picture).reading):
                found[row, column] = np.vdot(after.shape - before.shape, moves) / np.vdot(moves, moves)
    return found


if __name__ == "__main__":
    medians = np.nanmedian([shares(Path(photo)) for photo in sys.argv[1:]], 0)
    print("| Share reported | `mesh` | `dlib` |\n|---|---|---|")
    for name, (mesh, dlib) in zip(MOVEMENTS, medians, strict=True):
        print(f"| {name} | {mesh:.2f} | {dlib:.2f} |")
