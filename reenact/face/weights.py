"""Finding dlib's 68-point weights. `python -m reenact.face.weights` fetches them if need be and prints the path."""

import bz2
import hashlib
import logging
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reenact.errors import ReenactError
from reenact.files import replacing

NAME = "shape_predictor_68_face_landmarks.dat"
SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"
RECOGNISER = "dlib_face_recognition_resnet_model_v1.dat"
_RECOGNISER_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
RELEASE = f"https://github.com/davisking/dlib-models/raw/master/{NAME}.bz2"
# Where Debian's libdlib-data puts the file: unpacked into the virtual environment by `make`, or installed.
FOLDERS = (Path(sys.prefix) / "share/dlib", Path("/usr/share/dlib"))

log = logging.getLogger(__name__)


def landmark_weights() -> Path:
    """The checked weights: from the folder in REENACT_MODELS, from Debian's package, or from dlib's release."""
    if named := os.environ.get("REENACT_MODELS"):
        path = Path(named) / NAME
        if not path.is_file():
            raise ReenactError(f"{path}: no such file. Put dlib's weights there, or unset REENACT_MODELS.")
    else:
        path = next((folder / NAME for folder in FOLDERS if (folder / NAME).is_file()), None) or _cached()
    return _checked(path, SHA256)


def recognition_weights() -> Path | None:
    """The checked weights of dlib's face recogniser, if they are in REENACT_MODELS or beside the landmarks'."""
    folders = [Path(named)] if (named := os.environ.get("REENACT_MODELS")) else FOLDERS
    path = next((folder / RECOGNISER for folder in folders if (folder / RECOGNISER).is_file()), None)
    return path and _checked(path, _RECOGNISER_SHA256)


def _checked(path: Path, checksum: str) -> Path:
    if not _is_genuine(path, checksum):
        raise ReenactError(f"{path}: these are not dlib's weights (the checksum differs). Delete or replace the file.")
    return path


def _is_genuine(path: Path, checksum: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum


def _cached() -> Path:
    import pooch

    path = Path(pooch.os_cache("face-reenact")) / NAME
    if path.is_file():
        return path
    log.info("Downloading dlib's landmark weights (64 MB, once) from %s", RELEASE)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as folder, replacing(path) as partial:
            packed = Path(folder) / "weights.bz2"
            pooch.HTTPDownloader(timeout=30)(RELEASE, str(packed), None)
            with bz2.open(packed) as unpacked, partial.open("wb") as file:
                shutil.copyfileobj(unpacked, file)
            if not _is_genuine(partial, SHA256):
                raise OSError("the checksum differs")
    except (OSError, EOFError) as error:
        raise ReenactError(
            f"{NAME}: dlib's weights could not be downloaded from {RELEASE}. Install Debian's libdlib-data, "
            "or set REENACT_MODELS to a folder that holds the file."
        ) from error
    return path


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        print(landmark_weights())
    except ReenactError as problem:
        sys.exit(str(problem))
