"""Writing files so that a crash never leaves half of one under its final name."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from secrets import token_hex
from typing import TypeAlias

from reenact.errors import ReenactError

PathLike: TypeAlias = str | os.PathLike[str]

SAVE_EVERY = 30.0  # seconds of work that a long job may lose


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`. It becomes `path` on success, and is removed otherwise."""
    partial = path.with_name(f".{token_hex(6)}.partial")
    try:
        yield partial
        with partial.open("rb+") as file:
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """The same for a folder, which must be absent or empty."""
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ReenactError(f"{path}: this exists already. Name a new folder.")
    partial = path.resolve().with_name(f".{token_hex(6)}.partial")
    partial.mkdir(parents=True)
    try:
        yield partial
        if path.exists():  # it may be someone's working directory, so it stays
            for entry in list(partial.iterdir()):
                entry.rename(path / entry.name)
        else:
            partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def check_input(path: Path) -> None:
    if not path.is_file():
        cause = "this is a folder" if path.is_dir() else "no such file"
        raise ReenactError(f"{path}: {cause}. Give the path of a photo or a video.")


def check_output(path: Path, *inputs: Path) -> None:
    """Refuse, before any work is done, an output that cannot be written or that is one of the inputs."""
    if path.is_dir():
        raise ReenactError(f"{path}: this is a folder. Give the name of a file to write.")
    if not path.parent.is_dir():
        raise ReenactError(f"{path}: the folder {path.parent} does not exist. Create it, or write elsewhere.")
    if not os.access(path.parent, os.W_OK):
        raise ReenactError(f"{path}: the folder {path.parent} is not writable. Write elsewhere.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise ReenactError(f"{path}: this is also an input. Give the output another name.")


def check_unused(out: Path, overwrite: bool) -> None:
    if out.exists() and not overwrite:
        raise ReenactError(f"{out}: this file exists already. Choose another name, or add --overwrite to replace it.")
