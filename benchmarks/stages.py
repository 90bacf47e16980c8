"""Time each stage of the pipeline alone, on one core, with your own video.

    python benchmarks/stages.py VIDEO [TARGET...]

Run nothing else meanwhile. In a real run the stages overlap, so a frame takes less than their sum.
"""

import sys
from functools import partial
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from timing import seconds

from reenact import Target
from reenact.aflc.paper import PaperConverter
from reenact.aflc.relative import Relative
from reenact.aflc.rests import Rests
from reenact.media.reader import Video
from reenact.media.writer import write_silent_video
from reenact.plumbing.threads import one_core_each
from reenact.tracking.follower import Follower

FRAMES = 200


def stages(video: Video, target: Target) -> dict[str, float]:
    """Milliseconds a frame."""
    frames, motions, pictures, found = [], [], [], {}
    found["Decode"] = seconds(lambda: frames.extend(islice(video.frames(), FRAMES)))
    for name in ("dlib", "mesh"):
        (follower := Follower(name)).track(frames[0].picture, 0)
        track, sightings = [], map(follower.track, (x.picture for x in frames), (float(x.time) for x in frames))
        found[f"Track, `{name}`"] = seconds(partial(track.extend, sightings))
    if not all(sighting.reading for sighting in track):
        sys.exit("The face must be in view throughout the first frames.")
    rests, relative, seen = Rests(), Relative(), []

    def convert() -> None:
        list(map(rests.see, track))
        seen.extend(rests.at(sighting, frame.picture) for sighting, frame in zip(track, frames, strict=True))
        motions.extend(map(relative.convert, seen))

    found["The rest, and the `relative` converter"] = seconds(convert)

    def draw(person: Target) -> float:
        renderer = person.renderer("cpu")
        batches = [motions[start : start + renderer.batch] for start in range(0, len(motions), renderer.batch)]
        renderer.render(batches[0])
        pictures.clear()
        return seconds(lambda: pictures.extend(picture for some in batches for picture in renderer.render(some)))

    found["Prior"] = draw(target.without_generator()) if target.has_prior else 0.0
    found["Generator"] = draw(target) - found["Prior"] if target.info.steps else 0.0
    with TemporaryDirectory() as folder:
        found["Encode"] = seconds(lambda: write_silent_video(Path(folder) / "out.mp4", pictures, video.rate))
    (paper := PaperConverter(target.neutral, target.portrait("cpu"))).convert(seen[0])
    found["`paper` converter, in place of `relative`"] = seconds(lambda: list(map(paper.convert, seen)))
    return {name: 1000 * spent / len(track) for name, spent in found.items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    names = sys.argv[2:] or ["grid-s1", "blend"]
    with one_core_each():
        columns = [stages(Video(sys.argv[1]), Target.load(name)) for name in names]
    print(f"| Stage, ms | {' | '.join(names)} |\n|---|{'---|' * len(names)}")
    for stage in columns[0]:
        print(f"| {stage} | {' | '.join(f'{column[stage]:.1f}' for column in columns)} |")
