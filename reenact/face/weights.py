"""Finding dlib's weights. `python -m reenact.face.weights` fetches the landmarks' if need be and prints the path."""

import bz2
import hashlib
import logging
import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from reenact.plumbing.errors import ReenactError, downloading
from reenact.plumbing.files import replacing

NAME = "shape_predictor_68_face_landmarks.dat"
SHA256 = "fbdc2cb80eb9aa7a758672cbfdda32ba6300efe9b6e6c7a299ff7e736b11b92f"
_RECOGNISER = "dlib_face_recognition_resnet_model_v1.dat"
_RECOGNISER_SHA256 = "55533b28a95800a551ba546ba62fe69625c7e95a7061c338adffead08719da30"
RELEASE = f"https://github.com/davisking/dlib-models/raw/master/{NAME}.bz2"
# Where Debian's libdlib-data puts the file: unpacked into the virtual environment by `make`, or installed.
FOLDERS = (Path(sys.prefix) / "share/dlib", Path("/usr/share/dlib"))

log = logging.getLogger(__name__)


def landmark_weights() -> Path:
    return _weights(NAME, SHA256, RELEASE, "Install Debian's libdlib-data, or set")


def recognition_weights() -> Path:
    """Those of dlib's face recogniser, which only measuring needs."""
    return _weights(_RECOGNISER, _RECOGNISER_SHA256, RELEASE.replace(NAME, _RECOGNISER), "Set")


def _weights(name: str, checksum: str, release: str, advice: str) -> Path:
    """The checked file: from the folder in REENACT_MODELS, from Debian's package, or from dlib's release."""
    if named := os.environ.get("REENACT_MODELS"):
        path = Path(named) / name
        if not path.is_file():
            raise ReenactError(f"{path}: no such file. Put dlib's weights there, or unset REENACT_MODELS.")
    else:
        installed = next((folder / name for folder in FOLDERS if (folder / name).is_file()), None)
        path = installed or _cached(name, checksum, release, advice)
    if not _is_genuine(path, checksum):
        raise ReenactError(f"{path}: these are not dlib's weights (the checksum differs). Delete or replace the file.")
    return path


def _is_genuine(path: Path, checksum: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum


def _cached(name: str, checksum: str, release: str, advice: str) -> Path:
    import pooch

    path = Path(pooch.os_cache("face-reenact")) / name
    if path.is_file():
        return path
    log.info("Downloading dlib's weights, once, from %s", release)
    with downloading(
        f"{name}: dlib's weights could not be downloaded from {release}. "
        f"{advice} REENACT_MODELS to a folder that holds the file."
    ):
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory() as folder, replacing(path) as partial:
            packed = Path(folder) / "weights.bz2"
            pooch.HTTPDownloader(timeout=30)(release, str(packed), None)
            with bz2.open(packed) as unpacked, partial.open("wb") as file:
                shutil.copyfileobj(unpacked, file)
            if not _is_genuine(partial, checksum):
                raise OSError("the checksum differs")
    return path


if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    try:
        print(landmark_weights())
    except ReenactError as problem:
        sys.exit(str(problem))
