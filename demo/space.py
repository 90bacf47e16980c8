"""Writing the demo as a Hugging Face Space, and uploading it."""

import filecmp
import logging
import shutil
from collections.abc import Sequence
from importlib.metadata import distribution, requires, version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from demo.server.catalog import offered_files
from reenact.face.weights import VARIABLE, Unobtainable, mediapipe_weights
from reenact.plumbing.errors import ReenactError
from reenact.plumbing.files import replacing
from reenact.plumbing.model_files import SUFFIX
from reenact.targets.lookup import bundled_targets
from reenact.targets.target import Target

_DISTRIBUTION = "face-reenact"
_PACKAGES = ("reenact", "reenact.checkpoints", "study", "demo")
_OUR_TARGETS = f"targets/[0-9][0-9]{SUFFIX}"  # any other there is the owner's
_WEIGHTS = "weights"
_MARK = '"""The face-reenact demo, as written by `reenact-demo space`."""'
_APP = f"""{_MARK}

import os
from pathlib import Path

from demo.app import serve

if (weights := Path(__file__).parent / "{_WEIGHTS}").is_dir():
    os.environ.setdefault("{VARIABLE}", str(weights))

serve(
    sorted((Path(__file__).parent / "targets").glob("*{SUFFIX}")),
    host=os.environ.get("GRADIO_SERVER_NAME", "0.0.0.0" if "SPACE_ID" in os.environ else "127.0.0.1"),
    port=int(os.environ.get("GRADIO_SERVER_PORT", 7860)),
    auth=os.environ.get("REENACT_AUTH") or None,
    training={{training}},
)
"""
_README = """---
title: face-reenact
emoji: 🎭
colorFrom: green
colorTo: gray
sdk: gradio
sdk_version: {gradio}
python_version: "3.12"
app_file: app.py
license: mit
short_description: Any face drives one target person, live on a CPU
---

Any face, in a photo, a video or a webcam, drives one target person. Every result is marked as AI-generated, and each
target's consent statement is shown with it.

The code is under the MIT licence, and Google's MediaPipe weights under Apache-2.0. dlib's landmark weights, which the
paper's converter and the frontalizer use, exclude commercial use. NOTICES.md has the credits.
"""

log = logging.getLogger(__name__)


def write_space(
    folder: Path, named: Sequence[str], *, training: bool, overwrite: bool, push: str | None, public: bool
) -> list[str]:
    """Write the Space, and upload it if `push` names one. Returns the names of the targets that it offers."""
    if push is not None and not (push.count("/") == 1 and all(push.split("/"))):
        raise ReenactError(f"{push}: this names no Space. Write it as OWNER/NAME.")
    targets = offered_files(named, public=True)
    names = [Target.load(path).name for path in targets]
    with TemporaryDirectory() as name:
        _build(built := Path(name), targets, training)
        _install(built, folder, overwrite)
        if push:
            _push(built, push, public)  # not `folder`, where the owner may have left anything
    return names


def _package_files(source: Path) -> list[Path]:
    """Whatever else lies in a checkout, and every bundled target, stays behind. Each model of ours has a card."""
    models = {card.stem for card in source.glob("*.md") if card.with_suffix(SUFFIX).exists()} - set(bundled_targets())
    patterns = ["**/*.py", "**/static/*", "examples/**/*", *(name + end for name in models for end in (".md", SUFFIX))]
    return [path for pattern in patterns for path in source.glob(pattern) if path.is_file()]


def _build(folder: Path, targets: list[Path], training: bool) -> None:
    for package in _PACKAGES:
        for path in _package_files(source := Path(str(files(package)))):
            copy = folder.joinpath(*package.split(".")) / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    (folder / "targets").mkdir()
    for number, path in enumerate(targets, 1):
        shutil.copyfile(path, folder / "targets" / f"{number:02}{SUFFIX}")
    _add_weights(folder / _WEIGHTS)
    texts = {
        "app.py": _APP.format(training=training),
        "README.md": _README.format(gradio=version("gradio")),
        "requirements.txt": "".join(f"{line}\n" for line in requires(_DISTRIBUTION) or [] if "extra ==" not in line),
        "packages.txt": "libdlib-data\n",
    }
    for name in ("LICENSE", "NOTICES.md"):
        texts[name] = distribution(_DISTRIBUTION).read_text(f"licenses/{name}") or Path(name).read_text("utf-8")
    for name, text in texts.items():
        (folder / name).write_text(text, "utf-8", newline="\n")


def _add_weights(folder: Path) -> None:
    try:
        paths = mediapipe_weights()
    except Unobtainable:
        log.warning(
            "The mesh tracker's weights could not be downloaded here. The Space will fetch them when it starts."
        )
        return
    folder.mkdir()
    for path in paths:
        shutil.copyfile(path, folder / path.name)


def _install(built: Path, folder: Path, overwrite: bool) -> None:
    """File by file, and app.py first: it marks the folder as ours, so the same command ends an interrupted one."""
    app = folder / "app.py"
    marked = app.is_file() and app.read_bytes().startswith(_MARK.encode())
    if folder.is_file() or (not marked and set(folder.glob("*")) - set(folder.glob(".*.partial"))):
        raise ReenactError(f"{folder}: this is not empty, and holds no Space of ours. Name a new folder.")
    names = [path.relative_to(built) for path in built.rglob("*") if path.is_file()]
    _, changed, missing = filecmp.cmpfiles(built, folder, names, shallow=False)
    packaged = [path for package in _PACKAGES for path in _package_files(folder.joinpath(*package.split(".")))]
    stale = {*folder.glob(_OUR_TARGETS), *packaged} - {folder / name for name in names}
    if (changed or stale) and not overwrite:
        raise ReenactError(f"{folder}: this holds another version of the Space. Add --overwrite to replace it.")
    for path in stale:
        path.unlink()
    for name in sorted([*changed, *missing], key=lambda name: folder / name != app):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(folder / name) as partial:
            shutil.copyfile(built / name, partial)


def _push(folder: Path, space: str, public: bool) -> None:
    from huggingface_hub import HfApi

    hub, stale = HfApi(), [_OUR_TARGETS, *(f"{name}/*" for name in _PACKAGES if "." not in name)]
    try:
        hub.create_repo(space, repo_type="space", space_sdk="gradio", private=not public, exist_ok=True)
        hub.upload_folder(repo_id=space, repo_type="space", folder_path=folder, delete_patterns=stale)
    except Exception as error:  # the Hub's client raises its own errors, the system's and its HTTP library's
        cause = " ".join(str(error).split())[:200]
        raise ReenactError(f"{space}: the upload failed ({cause}). Check the name and `hf auth login`.") from error
