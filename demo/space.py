"""Writing the demo as a Hugging Face Space, and uploading it."""

import filecmp
import shutil
from collections.abc import Sequence
from importlib.metadata import distribution, requires, version
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from reenact.errors import ReenactError
from reenact.model_files import SUFFIX
from reenact.target import Target
from reenact.target_lookup import bundled_targets, read_info, target_path

_DISTRIBUTION = "face-reenact"
_PACKAGES = ("reenact", "reenact.checkpoints", "study", "demo")
_GENERIC = ("eyes", "face-shapes", "frontal", "generic-face")  # the bundled models that are not targets
_FOLDERS = ("reenact", "study", "demo", "targets")
_MARK = '"""The face-reenact demo, as written by `reenact-demo space`."""'
_APP = f"""{_MARK}

import os
from pathlib import Path

from demo.server import serve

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

The code is under the MIT licence. dlib's landmark weights exclude commercial use. NOTICES.md has the credits.
"""


def write_space(
    folder: Path, named: Sequence[str], *, training: bool, overwrite: bool, push: str | None, public: bool
) -> list[str]:
    """Write the Space, and upload it if `push` names one. Returns the names of the targets that it offers."""
    if push is not None and not (push.count("/") == 1 and all(push.split("/"))):
        raise ReenactError(f"{push}: this names no Space. Write it as OWNER/NAME.")
    nobodies = [path for path in bundled_targets().values() if not read_info(path).real_person]
    targets = list(dict.fromkeys(path.resolve() for path in [*map(target_path, named), *nobodies]))
    names = [Target.load(path).name for path in targets]
    with TemporaryDirectory() as name:
        _build(built := Path(name), targets, training)
        _install(built, folder, overwrite)
        if push:
            _push(built, push, public)  # not `folder`, where the owner may have left anything
    return names


def _build(folder: Path, targets: list[Path], training: bool) -> None:
    # Whatever else lies in a checkout, and every bundled target, stays behind.
    for package in _PACKAGES:
        source = Path(str(files(package)))
        wanted = [
            *source.rglob("*.py"),
            *source.glob("static/*"),
            *source.glob("examples/**/*"),
            *(path for name in _GENERIC for path in source.glob(f"{name}.*")),
        ]
        for path in filter(Path.is_file, wanted):
            copy = folder.joinpath(*package.split(".")) / path.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    (folder / "targets").mkdir()
    for number, path in enumerate(targets, 1):
        shutil.copyfile(path, folder / "targets" / f"{number:02}{SUFFIX}")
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


def _install(built: Path, folder: Path, overwrite: bool) -> None:
    if folder.exists() and any(folder.iterdir()):
        app = folder / "app.py"
        if not (app.is_file() and app.read_bytes().startswith(_MARK.encode())):
            raise ReenactError(f"{folder}: this is not empty, and holds no Space of ours. Name a new folder.")
        ours = [path.relative_to(built) for path in built.rglob("*") if path.is_file()]
        theirs = [path.relative_to(folder) for path in folder.glob("targets/*")]
        if not any(filecmp.cmpfiles(built, folder, [*ours, *theirs], shallow=False)[1:]):
            return
        if not overwrite:
            raise ReenactError(f"{folder}: this holds another version of the Space. Add --overwrite to replace it.")
        for name in _FOLDERS:
            shutil.rmtree(folder / name, ignore_errors=True)
    folder.mkdir(parents=True, exist_ok=True)
    for path in built.iterdir():
        (shutil.copytree if path.is_dir() else shutil.copyfile)(path, folder / path.name)


def _push(folder: Path, space: str, public: bool) -> None:
    from huggingface_hub import HfApi

    hub, stale = HfApi(), [f"{name}/*" for name in _FOLDERS]
    try:
        hub.create_repo(space, repo_type="space", space_sdk="gradio", private=not public, exist_ok=True)
        hub.upload_folder(repo_id=space, repo_type="space", folder_path=folder, delete_patterns=stale)
    except Exception as error:  # the Hub's client raises its own errors, the system's and its HTTP library's
        cause = " ".join(str(error).split())[:200]
        raise ReenactError(f"{space}: the upload failed ({cause}). Check the name and `hf auth login`.") from error
