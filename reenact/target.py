"""The target file: one safetensors file that holds a model of a person, and their consent statement."""

import logging
from dataclasses import dataclass, field
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import StringConstraints

from reenact.arrays import Array, Picture, Points
from reenact.errors import OtherRelease, ReenactError
from reenact.files import PathLike
from reenact.full_frame import FullFrame
from reenact.lfc.prior import halved
from reenact.lfc.renderer import Renderer
from reenact.model_files import SUFFIX, FileKind, digest
from reenact.settings import DEFAULT_TARGET, PRESETS, Settings, TrainSettings

FORMAT_VERSION = 2
_HUB = "hf://"


class Scores(Settings):
    """PSNR in dB on frames that training never saw, pixel for pixel, with nothing aligned afterwards."""

    frames: int
    face_psnr: float
    picture_psnr: float
    prior_face_psnr: float | None  # before the generator corrects it


class TargetInfo(Settings):
    name: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
    consent: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]
    settings: TrainSettings
    real_person: bool = True
    frontalized: bool = False  # whether the face that was learned was itself generated, from a side view
    lacks: tuple[Annotated[str, StringConstraints(max_length=100)], ...] = ()  # what the footage did not show
    frames: int = 0  # learned from
    steps: int = 0  # of Algorithm 1
    scores: Scores | None = None

    def sentences(self) -> list[str]:
        """How training went."""
        said = ["There are too few frames to hold any out, so there are no scores."]
        if scores := self.scores:
            alone = scores.prior_face_psnr
            prior = f" ({alone:.1f} for the prior alone)" if alone and self.steps else ""
            said = [
                f"On {scores.frames} held-out frames: face PSNR {scores.face_psnr:.1f} dB{prior}, "
                f"whole picture {scores.picture_psnr:.1f} dB."
            ]
        if self.lacks:
            said.append(f"In the footage: {', '.join(self.lacks)}. A generic model fills in what it can.")
        return said


_FILE = FileKind("target", "reenact train", "face-reenact", FORMAT_VERSION, TargetInfo)


@dataclass(frozen=True, eq=False)
class Target:
    """A person who can be driven. `Target.load` takes a bundled target's name, a file, or hf://OWNER/REPO/FILE."""

    info: TargetInfo
    tensors: dict[str, Array] = field(repr=False)  # "neutral", "turns", "prior.*", "generator.*", "frame.*"
    _renderers: dict[str | None, Renderer] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.info.name

    @property
    def consent(self) -> str:
        return self.info.consent

    @property
    def size(self) -> int:
        return self.info.settings.size

    @property
    def neutral(self) -> Points:
        """The person's landmarks at rest."""
        return self.tensors["neutral"]

    @cached_property
    def checksum(self) -> str:
        return digest(self.tensors)

    def renderer(self, device: str | None = None) -> Renderer:
        """The LFC, made once for each device."""
        if device not in self._renderers:
            preset, tensors = PRESETS[self.info.settings.preset], (self.part("prior"), self.part("generator"))
            self._renderers[device] = Renderer(self.size, self.neutral, preset, *tensors, device)
        return self._renderers[device]

    def without_generator(self) -> "Target":
        """The prior alone."""
        return Target(self.info, {name: x for name, x in self.tensors.items() if not name.startswith("generator.")})

    @cached_property
    def smaller(self) -> "Target":
        """The same person at 256 px, who is drawn three times as fast. A generator knows only its own size."""
        if self.size == 256 or self.part("generator"):
            return self
        info = self.info.model_copy(update={"settings": self.info.settings.model_copy(update={"size": 256})})
        prior = {f"prior.{name}": value for name, value in halved(self.part("prior")).items()}
        return Target(info, prior | {"neutral": (self.neutral - 0.5) / 2, "turns": self.tensors["turns"]})

    def portrait(self, device: str | None = None) -> Picture:
        """The person at rest, as the model draws them."""
        return self.renderer(device).render(self.neutral)

    def full_frame(self, device: str | None = None) -> FullFrame:
        if "frame.picture" not in self.tensors:
            raise ReenactError(f"{self.name}: this target has kept no original picture. Train it with --full-frame.")
        person = self.tensors["prior.texture"][..., 3] if "prior.texture" in self.tensors else None
        return FullFrame(self.tensors["frame.picture"], self.tensors["frame.crop"], self.portrait(device), person)

    def check(self, device: str | None, source: PathLike) -> None:
        """Refuse a target from a stranger whose tensors do not fit together, though their checksum is right."""
        try:
            if self.tensors["turns"].shape != (2, 2) or not np.isfinite(self.neutral).all():
                raise ValueError("the pose is malformed")
            self.portrait(device)
            self.smaller.portrait(device)
        except ReenactError:
            raise
        except Exception as error:  # NumPy, OpenCV and torch each have their own
            raise _FILE.damaged(source) from error

    def part(self, name: str) -> dict[str, Array]:
        """The tensors of the prior or of the generator."""
        prefix = f"{name}."
        return {key.removeprefix(prefix): value for key, value in self.tensors.items() if key.startswith(prefix)}

    def save(self, path: PathLike) -> None:
        _FILE.save(Path(path), self.info, self.tensors)

    @classmethod
    def load(cls, target: PathLike = DEFAULT_TARGET) -> "Target":
        info, tensors = _FILE.load(path := target_path(target))
        if "prior.texture" in tensors and tensors["prior.texture"].shape[:1] != (info.settings.size,):
            raise _FILE.damaged(path)
        return cls(info, tensors)


def read_info(path: Path) -> TargetInfo:
    """A target file's name, consent statement and settings, without its tensors."""
    return _FILE.read_info(path)


def targets_in(folder: Path) -> dict[Path, TargetInfo]:
    """The targets among a folder's safetensors files."""
    found = {}
    for path in sorted(folder.glob(f"*{SUFFIX}"), key=lambda path: path.stem):
        try:
            found[path] = read_info(path)
        except OtherRelease as error:
            logging.getLogger(__name__).warning("%s", error)
        except (ReenactError, OSError):
            continue  # some other safetensors file
    return found


def bundled_targets() -> dict[str, Path]:
    return {path.stem: path for path in targets_in(Path(str(files("reenact.checkpoints"))))}


def _downloaded(address: str) -> Path:
    from huggingface_hub import hf_hub_download

    parts = address.removeprefix(_HUB).split("/", 2)
    if len(parts) < 3 or not all(parts):
        raise ReenactError(f"{address}: this names no file on the Hub. Write it as {_HUB}OWNER/REPO/FILE.")
    try:
        return Path(hf_hub_download("/".join(parts[:2]), parts[2]))
    except Exception as error:  # the Hub's client raises its own errors, the system's and its HTTP library's
        raise ReenactError(
            f"{address}: the target could not be downloaded. Check the name, the connection and `hf auth login`."
        ) from error


def target_path(target: PathLike) -> Path:
    if str(target).startswith(_HUB):
        return _downloaded(str(target))
    if Path(target).is_file():
        return Path(target)
    bundled = bundled_targets()
    if str(target) not in bundled:
        raise ReenactError(f"{target}: no such target. Give a target file, or one of: {', '.join(bundled)}.")
    return bundled[str(target)]
