"""How the tracker holds up in a simulated dim room and under a drawn hand, with your own well-lit videos.

    python benchmarks/conditions.py mesh|dlib VIDEO...

Each is held against the same tracker on the untouched frames.
"""

import sys
from itertools import islice
from pathlib import Path

import numpy as np

from reenact.face.landmarks import width
from reenact.media.reader import Video
from reenact.tracking.follower import Follower

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from faces import dimmed, distance, gap, with_hand

FRAMES = 72


def follow(pictures: list, times: list[float]) -> list:
    sightings = map(Follower(sys.argv[1]).track, pictures, times)
    return [sighting.reading and sighting.reading.points for sighting in sightings]


def conditions(path: str) -> dict[str, np.ndarray]:
    """For each condition, a row for each frame that was followed: the lips' two gaps, centred, and the error."""
    frames = list(islice(Video(path).frames(), FRAMES))
    pictures, times = [frame.picture for frame in frames], [float(frame.time) for frame in frames]
    clean = follow(pictures, times)
    if len(clean) < FRAMES or any(points is None for points in clean):
        sys.exit(f"{path}: the face must be in view throughout the first {FRAMES} frames.")
    shown = {f"{light:.0%} of the grey levels": dimmed(pictures, light) for light in (0.5, 0.25, 0.12)}
    shown["A hand passes"] = list(map(with_hand, pictures, clean, np.linspace(-2.5, 2.5, FRAMES)))
    found = {}
    for name, altered in shown.items():
        pairs = [(a, b) for a, b in zip(clean, follow(altered, times), strict=True) if b is not None]
        found[name] = np.reshape([(gap(a), gap(b), distance(a, b) / width(a)) for a, b in pairs], (-1, 3))
        found[name][:, :2] -= found[name][:, :2].mean(0)
    return found


if __name__ == "__main__":
    results = list(map(conditions, sys.argv[2:]))
    print("| | Frames followed | Mouth gain | Worst frame, % of the face's width |\n|---|---|---|---|")
    for name in results[0]:
        clean, altered, errors = np.vstack([result[name] for result in results]).T
        followed, gain = len(errors) / len(results) / FRAMES, np.polyfit(clean, altered, 1)[0]
        print(f"| {name} | {followed:.0%} | {gain:.2f} | {100 * errors.max():.1f} |")
