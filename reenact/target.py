"""The target file: one safetensors file that holds a model of a person, and their consent statement."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from importlib.resources import files
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import StringConstraints
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from reenact.arrays import Array, Picture, Points
from reenact.errors import ReenactError
from reenact.files import PathLike, replacing
from reenact.lfc.prior import Prior
from reenact.lfc.renderer import Renderer
from reenact.settings import DEFAULT_TARGET, PRESETS, Settings, TrainSettings

FORMAT_VERSION = 1
SUFFIX = ".safetensors"
_KEY = "face-reenact"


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
    frames: int = 0  # learned from
    steps: int = 0  # of Algorithm 1
    scores: Scores | None = None


@dataclass(frozen=True, eq=False)
class Target:
    """A person who can be driven. `Target.load` takes a bundled target's name or a file's path."""

    info: TargetInfo
    tensors: dict[str, Array] = field(repr=False)  # "neutral", "turns", "prior.*" and "generator.*"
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

    def renderer(self, device: str | None = None) -> Renderer:
        """The LFC, made once for each device."""
        if device not in self._renderers:
            prior, generator = self._group("prior."), self._group("generator.")
            renderer = Renderer(self.size, self.neutral, Prior.from_tensors(prior, self.neutral) if prior else None)
            if generator:
                renderer.load_generator(PRESETS[self.info.settings.preset], generator, device)
            self._renderers[device] = renderer
        return self._renderers[device]

    def portrait(self, device: str | None = None) -> Picture:
        """The person at rest, as the model draws them."""
        return self.renderer(device).render(self.neutral)

    def _group(self, prefix: str) -> dict[str, Array]:
        return {name.removeprefix(prefix): value for name, value in self.tensors.items() if name.startswith(prefix)}

    def save(self, path: PathLike) -> None:
        tensors = {name: np.ascontiguousarray(value) for name, value in self.tensors.items()}
        header = {"format": FORMAT_VERSION, "sha256": _digest(tensors), "info": self.info.model_dump()}
        with replacing(Path(path)) as partial:
            partial.write_bytes(save(tensors, {_KEY: json.dumps(header)}))

    @classmethod
    def load(cls, target: PathLike = DEFAULT_TARGET) -> "Target":
        path = target_path(target)
        with _opened(path) as (file, info, digest):
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is not a mapping)
            if _digest(tensors) != digest:
                raise ValueError("the checksum differs")
        return cls(info, tensors)


def _digest(tensors: dict[str, Array]) -> str:
    digest = hashlib.sha256()
    for name, value in sorted(tensors.items()):
        digest.update(f"{name} {value.dtype} {value.shape}".encode() + value.tobytes())
    return digest.hexdigest()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Any, TargetInfo, str]]:
    try:
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {})[_KEY])
            if header["format"] > FORMAT_VERSION:
                raise ReenactError(f"{path}: this target was made by a newer release. Upgrade face-reenact.")
            yield file, TargetInfo.model_validate(header["info"]), header["sha256"]
    except (SafetensorError, KeyError, ValueError, TypeError) as error:
        raise ReenactError(
            f"{path}: this is not a target file, or it is damaged. Copy it again, or make one with `reenact train`."
        ) from error


def read_info(path: Path) -> TargetInfo:
    """A target file's name, consent statement and settings, without its tensors."""
    with _opened(path) as (_, info, _):
        return info


def targets_in(folder: Path) -> dict[Path, TargetInfo]:
    """The targets among a folder's safetensors files."""
    found = {}
    for path in sorted(folder.glob(f"*{SUFFIX}")):
        with suppress(ReenactError, OSError):
            found[path] = read_info(path)
    return found


def bundled_targets() -> dict[str, Path]:
    return {path.stem: path for path in targets_in(Path(str(files("reenact.checkpoints"))))}


def target_path(target: PathLike) -> Path:
    if Path(target).is_file():
        return Path(target)
    bundled = bundled_targets()
    if str(target) not in bundled:
        raise ReenactError(f"{target}: no such target. Give a target file, or one of: {', '.join(bundled)}.")
    return bundled[str(target)]
