"""Naming results, and telling an earlier one from any other file."""

from pathlib import Path

from reenact.media.pictures import is_picture, picture_job
from reenact.media.writer import video_job
from reenact.plumbing.errors import ReenactError


def result_name(source: Path, taken: dict[str, Path]) -> str:
    """What a source's result is called in a folder of them. `taken` keeps the names so far, so that none clash."""
    name = source.stem + (".png" if is_picture(source) else ".mp4")
    if (other := taken.setdefault(name.casefold(), source)) != source:
        raise ReenactError(f"{source}: its result would have the same name as that of {other}. Rename one.")
    return name


def recorded_job(path: Path) -> str | None:
    """None unless the file is an earlier result.

    A video that records no job, such as a Live recording, was made from no file. It cannot be made again, and so does
    not count.
    """
    try:
        return picture_job(path) if is_picture(path) else video_job(path) or None
    except ReenactError:
        return None


def check_replaceable(path: Path, *, overwrite: bool) -> None:
    if not overwrite and path.exists() and path.stat().st_size and recorded_job(path) is None:
        raise ReenactError(
            f"{path}: this exists and is not an earlier result of a command. Use another name, or --overwrite."
        )
