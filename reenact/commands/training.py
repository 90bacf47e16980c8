"""Making a target: `train` and `prepare`."""

from pathlib import Path
from typing import Annotated, cast

from typer import Option

from reenact.commands.options import DeviceOption, FaceOption, FootageArgument, TrackerOption
from reenact.plumbing.terminal import resumable, showing_progress
from reenact.plumbing.wording import counted, plain
from reenact.settings import (
    DEFAULT_TRACKER,
    PRESETS,
    FeaturesName,
    PresetName,
    Size,
)

_BY_FACE = "512 for a face over about 120 pixels wide, else 256"


def _by_preset(field: str) -> str:
    return "  [default: " + ", ".join(f"{getattr(p, field)} for {name}" for name, p in sorted(PRESETS.items())) + "]"


def train(
    footage: FootageArgument,
    out: Annotated[Path, Option(help="The target file to write, such as me.safetensors.")],
    consent: Annotated[str, Option(help="Who this is and what they agreed to. It travels with the target.")],
    name: Annotated[str | None, Option(help="The target's name.  [default: the file's]")] = None,
    preset: Annotated[PresetName, Option(help="fast suits a CPU; paper is the published network.")] = "fast",
    size: Annotated[
        int | None,
        Option(metavar="256|512", help=f"The result's side in pixels.  [default: {_BY_FACE}; 256 for paper]"),
    ] = None,
    minutes: Annotated[
        float | None, Option(help="How long the GAN trains. 0 skips it, as do under 40 frames." + _by_preset("minutes"))
    ] = None,
    features: Annotated[
        FeaturesName | None, Option(help="The network of the identity loss." + _by_preset("features"))
    ] = None,
    face: FaceOption = None,
    tracker: TrackerOption = DEFAULT_TRACKER,
    full_frame: Annotated[bool, Option("--full-frame", help="Keep one whole picture, for `run --full-frame`.")] = False,
    frontalize: Annotated[
        bool, Option("--frontalize", help="First turn one photo from the side to the front.")
    ] = False,
    seed: Annotated[int, Option(help="For the networks' first weights and the order of examples.")] = 0,
    device: DeviceOption = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace the target, or another run's progress.")] = False,
) -> None:
    """Learn a person from one photo, a few, or video. If it is stopped, the same command resumes."""
    from reenact.training import job
    from reenact.training.torchrun import is_first

    with resumable(), showing_progress() as progress:
        target = job.train(
            footage,
            out,
            consent=consent,
            name=name,
            preset=preset,
            size=cast(Size | None, size),
            minutes=minutes,
            features=features,
            face=face,
            tracker=tracker,
            full_frame=full_frame,
            frontalize=frontalize,
            seed=seed,
            device=device,
            overwrite=overwrite,
            progress=progress,
        )
    if not is_first():
        return
    info = target.info
    learned = f"{counted(info.frames, 'frame')} and {counted(info.steps, 'step')}"
    print(f"Wrote {plain(out)} ({target.size} px, {out.stat().st_size / 1e6:.1f} MB), from {learned}.")
    print(*info.sentences(), sep="\n")
    print(f"Preview: {plain(job.preview_path(out))}")


def prepare(
    footage: FootageArgument,
    out: Annotated[Path, Option(help="The new folder to write.")],
    size: Annotated[
        int | None, Option(metavar="256|512", help=f"The frames' side in pixels.  [default: {_BY_FACE}]")
    ] = None,
    face: FaceOption = None,
    tracker: TrackerOption = DEFAULT_TRACKER,
) -> None:
    """Cut footage into frames and landmarks. `train` takes these on a server without a tracker or PyAV."""
    from reenact.training import job

    with showing_progress() as progress:
        job.prepare(footage, out, size=cast(Size | None, size), face=face, tracker=tracker, progress=progress)
    print(f"Wrote {plain(out)}. Give this folder to `reenact train` as its footage.")
