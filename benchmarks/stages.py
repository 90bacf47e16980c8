"""Time each stage of the pipeline alone, on one core, with your own video.

    python benchmarks/stages.py VIDEO [TARGET...]

Run nothing else meanwhile. In a real run the stages overlap, so a frame takes less than their sum.
"""

import sys
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from reenact.aflc.neutral import clip_neutral
from timing import seconds

from reenact import Target
from reenact.aflc.paper import PaperConverter
from reenact.aflc.relative import Relative
from reenact.media.reader import Video
from reenact.media.writer import write_silent_video
from reenact.plumbing.threads import one_core_each
from reenact.tracking.reading import Tracker

FRAMES = 200


def stages(video: Video, target: Target) -> dict[str, float]:
    """Milliseconds a frame."""
    greys, track, points, pictures, found = [], [], [], [], {}
    found["Decode"] = seconds(lambda: greys.extend(islice(video.frames(grey=True), FRAMES)))
    (tracker := Tracker()).track(greys[0].picture, 0)
    found["Track"] = seconds(lambda: track.extend(tracker.track(f.picture, float(f.time)) for f in greys))
    if any(face is None for face in track):
        sys.exit("The face must be in view throughout the first frames.")
    neutral, relative = clip_neutral(np.array(track)), Relative(target.neutral, target.turns)
    found["`relative` converter"] = seconds(lambda: points.extend(relative.convert(x, neutral, None) for x in track))

    def draw(person: Target) -> float:
        renderer = person.renderer("cpu")
        batches = np.split(np.array(points), range(renderer.batch, len(points), renderer.batch))
        renderer.draw_all(batches[0])
        pictures.clear()
        return seconds(lambda: pictures.extend(picture for some in batches for picture in renderer.draw_all(some)))

    found["Prior"] = draw(target.without_generator()) if target.has_prior else 0.0
    found["Generator"] = draw(target) - found["Prior"] if target.info.steps else 0.0
    with TemporaryDirectory() as folder:
        found["Encode"] = seconds(lambda: write_silent_video(Path(folder) / "out.mp4", pictures, video.rate))
    paper, colour = PaperConverter(target.neutral, target.portrait("cpu")), list(islice(video.frames(), len(track)))
    paper.convert(track[0], neutral, colour[0].picture)
    found["`paper` converter, in place of `relative`"] = seconds(
        lambda: [paper.convert(face, neutral, frame.picture) for face, frame in zip(track, colour, strict=True)]
    )
    return {name: 1000 * spent / len(track) for name, spent in found.items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    names = sys.argv[2:] or ["grid-s1", "blend"]
    with one_core_each():
        columns = [stages(Video(sys.argv[1]), Target.load(name)) for name in names]
    print(f"| Stage, ms | {' | '.join(names)} |\n|---|{'---|' * len(names)}")
    for stage in columns[0]:
        print(f"| {stage} | {' | '.join(f'{column[stage]:.1f}' for column in columns)} |")
