"""Finding the photos and videos in folders."""

import re
from collections.abc import Sequence
from pathlib import Path

from reenact.media import pictures, reader
from reenact.plumbing.errors import ReenactError


def media_in(folder: Path) -> list[Path]:
    """In the order a person would put them: frame2 comes before frame10."""
    suffixes = pictures.READ_SUFFIXES | reader.SUFFIXES
    found = [p for p in folder.iterdir() if p.suffix.lower() in suffixes and p.is_file()]
    found = [p for p in found if not p.name.startswith(".") and not p.name.endswith(pictures.PREVIEW_SUFFIX)]
    return sorted(found, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(12), path.name))


def media_files(paths: Sequence[Path]) -> list[Path]:
    """The files, with each folder's photos and videos in its place."""
    files = []
    for path in paths:
        if not (found := media_in(path) if path.is_dir() else [path]):
            raise ReenactError(f"{path}: the folder holds no photos or videos. Give one that does.")
        files += found
    return files
