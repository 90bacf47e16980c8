"""Telling an earlier result from any other file."""

from pathlib import Path

from reenact.errors import ReenactError
from reenact.media.pictures import is_picture, picture_job
from reenact.media.writer import video_job


def recorded_job(path: Path) -> str | None:
    """None unless the file is an earlier result."""
    try:
        return picture_job(path) if is_picture(path) else video_job(path)
    except ReenactError:
        return None


def check_replaceable(path: Path, overwrite: bool) -> None:
    if not overwrite and path.exists() and path.stat().st_size and recorded_job(path) is None:
        raise ReenactError(f"{path}: this exists and is not an earlier result. Use another name, or --overwrite.")
