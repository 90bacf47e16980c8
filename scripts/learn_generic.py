"""Learn what a smile does to a face's pixels, and a row of teeth.

    python scripts/learn_generic.py LONDON

LONDON has a folder for each person, with {neutral,smiling}_front.jpg. Every photo also counts mirrored.
The result is written to checkpoints/.
"""

import sys
from dataclasses import asdict, replace
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import save_file

from reenact.face.landmarks import fit_head, outline, ramp, transform
from reenact.face.layout import EACH_EYE, INNER_LIPS
from reenact.face.shapes import shapes
from reenact.face.warp import pixel_grid, resample, sample
from reenact.lfc.fitting.flow import flow, matched
from reenact.lfc.fitting.generic import FILE, Generic
from reenact.lfc.fitting.matte import distance_outside, hull
from reenact.lfc.fitting.teeth import lip_drop, tooth_places, white_colour
from reenact.lfc.head import teeth
from reenact.lfc.head.cues import cues_of
from reenact.lfc.head.geometry import Geometry
from reenact.lfc.head.pixels import Pixels, mixed
from reenact.media.pictures import read_picture
from reenact.plumbing.arrays import Array, Picture, Points
from reenact.tracking.follower import Follower

SIDE, FACE = 256, 170
NEUTRAL = shapes().mean * FACE + np.array([(SIDE - 1) / 2, 0.42 * SIDE])
MOODS = ("neutral", "smiling")
FOLDS = 1.2
ROW = (64, 208)
GEOMETRY = Geometry(SIDE, NEUTRAL, Pixels(), shoulders=False)


def views(folder: Path) -> dict[str, tuple[Picture, Points]]:
    found = {}
    for name in MOODS:
        photo = read_picture(folder / f"{name}_front.jpg")
        if reading := Follower("dlib").track(photo, 0).reading:
            points = reading.points
            found[name] = photo, points
    return found


def as_average(photo: Picture, points: Points, rest: Points) -> Array:
    """The photo with the average face's shape, at rest."""
    matrix = fit_head(points, NEUTRAL)
    cues = replace(cues_of(transform(matrix, points)[None], NEUTRAL), opening=cues_of(points[None], rest).opening)
    texture = GEOMETRY.unwrap([resample(photo, matrix, SIDE, cv2.INTER_CUBIC)], cues)
    return GEOMETRY.wrap(texture, GEOMETRY.rest.lips, GEOMETRY.field(GEOMETRY.rest))[0].clip(0, 255)


def mirrored(grid: Array) -> Array:
    return grid[:, ::-1] * ((-1, 1) if grid.shape[2] == 2 else 1)


def smile(people: list[dict[str, tuple[Picture, Points]]]) -> tuple[Array, Array]:
    """The changes of shading and of position in a broad smile, by least squares."""
    outside = distance_outside(hull(outline(NEUTRAL), SIDE)) / FACE
    drawn = np.any([hull(NEUTRAL[part], SIDE) for part in (*EACH_EYE, INNER_LIPS)], 0)
    skin = (ramp(outside, 0, -0.1) * ramp(distance_outside(drawn) / FACE, 0.015, 0.06))[..., None]
    total, squares = np.zeros((SIDE, SIDE, 5)), 0.0
    for person in people:
        rest = person["neutral"][1]
        neutral, smiling = (as_average(*person[mood], rest) for mood in MOODS)
        ratio = np.log((matched(neutral, smiling, coarseness=1, stiffness=8).clip(0) + 8) / (neutral + 8))
        ratio -= (ratio * skin).sum((0, 1)) / skin.sum()  # each photo has its own exposure
        amount = cues_of(person["smiling"][1][None], rest).generic[0, 0]
        total += amount * np.dstack([ratio, -cv2.GaussianBlur(flow(neutral, smiling, 1), (0, 0), 8)])
        squares += amount**2
    shading, drift = (skin * (each + mirrored(each)) / (2 * squares) for each in (total[..., :3], total[..., 3:]))
    # Everyone's folds lie a little apart, so their average is softer than anyone's.
    return shading + FOLDS * (shading - cv2.GaussianBlur(shading, (0, 0), 0.04 * FACE)) * ramp(
        np.abs(pixel_grid(SIDE)[..., :1] - SIDE / 2) / FACE, 0.1, 0.15
    ), drift


def row_of_teeth(smiles: list[tuple[Picture, Points, Points]]) -> Array:
    """The average of the widest smiles, each bent until its teeth lie on the others'."""
    rows = [
        sample(photo.astype("f4"), tooth_places(cues_of(face[None], rest), ROW), cv2.INTER_CUBIC)
        for photo, face, rest in smiles
    ]
    rows = [row * (200 / np.quantile(row[24:40, 70:138], 0.8)) for row in rows]
    rows += [np.ascontiguousarray(row[:, ::-1]) for row in rows]
    mean = np.mean(rows, 0)
    for stiffness in (6, 4, 3, 2, 2):
        mean = np.median([matched(mean, row, stiffness=stiffness) for row in rows], 0)
        mean = (mean + mean[:, ::-1]) / 2
    # Keep the teeth and the gum between them, and continue the gum upward in place of the lip.
    white = ramp(mean[..., 1] / mean[..., 0], 0.72, 0.86) * ramp(mean[..., 1], 45, 125)
    y = np.linspace(*teeth.EXTENT[:, 1], ROW[0])[:, None]
    x = np.linspace(*teeth.EXTENT[:, 0], ROW[1])
    white *= ramp(y + 1.2 * x * x, teeth.EDGE + 0.01, teeth.EDGE)
    cover = np.maximum(np.maximum.accumulate(white[::-1])[::-1], ramp(y + 0.9 * x * x, 0.055, 0.04)) * ramp(
        abs(x), 0.2, 0.15
    )
    gum = np.median(mean[round(np.interp(0.005, y[:, 0], range(ROW[0]))), abs(x) < 0.1], 0) * (1, 0.8, 0.8)
    mean = mixed(mean, gum * ramp(abs(x), 0.26, 0.05)[:, None], ramp(y, 0.004, -0.006) + 0 * x)
    return np.dstack([mean, 255 * cover])


def main(london: Path) -> None:
    people = [views(folder) for folder in sorted(london.iterdir()) if folder.is_dir()]
    smiles = [(*person["smiling"], person["neutral"][1]) for person in people]
    smiles = [one for one in smiles if cues_of(one[1][None], one[2]).opening[0] > teeth.EDGE + 0.005]
    whites = [white_colour(photo, face) for photo, face, _ in smiles]
    model = Generic(
        NEUTRAL,
        *smile(people),
        row_of_teeth(smiles),
        np.mean(whites, 0),
        np.array([np.mean([lip_drop(rest) - lip_drop(face) for _, face, rest in smiles])]),
    )
    tensors = {name: np.ascontiguousarray(value, np.float16) for name, value in asdict(model).items()}
    save_file(tensors, FILE)
    print(f"{len(people)} people; teeth from {len(smiles)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
