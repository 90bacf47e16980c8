"""`train` and `prepare`: the whole job, with its checks."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from reenact.arrays import Array, Picture
from reenact.errors import ReenactError
from reenact.files import PathLike, check_output
from reenact.lfc.footage import FRAMES_FILE, LANDMARKS_FILE, Footage
from reenact.media.pictures import PREVIEW_SUFFIX, is_marked_picture, write_picture
from reenact.progress import Progress, silent
from reenact.settings import PRESETS, FeaturesName, FootageSettings, PresetName, Size, TrainSettings, checked
from reenact.target import Target, TargetInfo
from reenact.training.coverage import lacking
from reenact.training.learning import learn, new_trainer
from reenact.training.report import held_out_scores, preview_sheet
from reenact.training.workspace import fingerprint, workspace


def preview_path(out: PathLike) -> Path:
    return Path(out).with_suffix(PREVIEW_SUFFIX)


def train(
    footage: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    consent: str,
    name: str | None = None,
    preset: PresetName = "fast",
    size: Size | None = None,
    minutes: float | None = None,
    features: FeaturesName | None = None,
    face: int | None = None,
    seed: int = 0,
    device: str | None = None,
    overwrite: bool = False,
    progress: Progress = silent,
    preview: Callable[[Picture], None] | None = None,
) -> Target:
    """Learn a person from videos, photos or folders of them (or one folder from `prepare`), and save the target.

    `minutes` bounds the adversarial stage, and 0 skips it; it and `features` default to the preset's. `size` defaults
    to 256. A preview sheet is written beside `out`; `preview` is given one every ten seconds of the adversarial stage.
    After an interruption, the same call resumes.
    """
    paths, out = _paths(footage), Path(out)
    prepared = Footage.load(paths[0]) if len(paths) == 1 and Footage.is_in(paths[0]) else None
    if prepared and size not in (None, prepared.size):
        raise ReenactError(f"{paths[0]}: this was prepared at {prepared.size} px. Prepare it again with --size {size}.")
    if prepared and face is not None:
        raise ReenactError(f"{paths[0]}: the face was chosen when this was prepared. Give --face to `prepare`.")
    cut = checked(FootageSettings, size=(prepared.size if prepared else 256) if size is None else size, face=face)
    recipe = PRESETS.get(preset, PRESETS["fast"])  # a wrong name is reported just below
    minutes, features = recipe.minutes if minutes is None else minutes, features or recipe.features
    settings = checked(TrainSettings, preset=preset, size=cut.size, minutes=minutes, features=features, seed=seed)
    info = checked(TargetInfo, name=out.stem if name is None else name, consent=consent, settings=settings)
    if not recipe.prior and not minutes:
        raise ReenactError("--minutes 0 leaves the paper preset with nothing to draw with. Give it some minutes.")

    if prepared:
        files = [paths[0] / FRAMES_FILE, paths[0] / LANDMARKS_FILE]
    else:
        from reenact.training.clips import open_clips  # dlib and PyAV, which a GPU server may lack
        from reenact.training.preparing import prepare_footage

        clips = open_clips(paths)
        files = [clip.path for clip in clips]
    _check_names(out, files, overwrite)
    trainer = new_trainer(settings, device) if minutes else None  # first, so that a failed download wastes nothing

    job = fingerprint(files, face=face, **settings.model_dump(exclude={"minutes"}))
    with workspace(out, job, overwrite=overwrite) as folder:
        if not prepared and not Footage.is_in(folder):
            prepare_footage(clips, folder, cut, progress)
        frames = prepared or Footage.load(folder)

        def show(tensors: dict[str, Array], frames: Footage = frames) -> None:
            if preview:
                preview(preview_sheet(Target(info, tensors).renderer(device), frames))

        tensors = learn(frames, settings, trainer, folder, progress, show if preview else None)
        renderer = Target(info, tensors).renderer(device)
        outcome = {
            "frames": len(frames.split()[0]),
            "steps": trainer.steps if trainer else 0,
            "scores": held_out_scores(renderer, frames, progress),
            "lacks": lacking(frames.landmarks[frames.usable], frames.neutral),
        }
        target = Target(info.model_copy(update=outcome), tensors)
        write_picture(preview_path(out), preview_sheet(renderer, frames))
        del frames, show  # Windows cannot remove a file that is still mapped
        _check_unused(out, overwrite)
        target.save(out)
    return target


def prepare(
    footage: PathLike | Sequence[PathLike],
    out: PathLike,
    *,
    size: Size = 256,
    face: int | None = None,
    progress: Progress = silent,
) -> None:
    """Write a new folder of framed pictures and landmarks, from which `train` works without dlib or PyAV."""
    from reenact.training.clips import open_clips
    from reenact.training.preparing import prepare_footage

    out, cut, clips = Path(out), checked(FootageSettings, size=size, face=face), open_clips(_paths(footage))
    if out.exists():
        raise ReenactError(f"{out}: this exists already. Name a new folder.")
    check_output(out)
    with workspace(out, fingerprint([clip.path for clip in clips], **cut.model_dump()), overwrite=False) as folder:
        if not Footage.is_in(folder):
            prepare_footage(clips, folder, cut, progress)
        out.mkdir(mode=0o700)
        for name in (FRAMES_FILE, LANDMARKS_FILE):
            (folder / name).replace(out / name)


def _paths(footage: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(footage)] if isinstance(footage, str | os.PathLike) else [Path(path) for path in footage]
    if not paths:
        raise ReenactError("No footage was given. Name at least one video, photo or folder.")
    return paths


def _check_unused(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise ReenactError(f"{out}: this file exists already. Choose another name, or add --overwrite to replace it.")


def _check_names(out: Path, footage: list[Path], overwrite: bool) -> None:
    check_output(out, *footage)
    _check_unused(out, overwrite)
    check_output(preview := preview_path(out), *footage)
    _check_unused(preview, overwrite or (preview.exists() and is_marked_picture(preview)))
