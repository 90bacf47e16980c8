"""A model on disk: one safetensors file, with a JSON header that says what it is, and a checksum."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

import numpy as np
from pydantic import BaseModel
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from reenact.arrays import Array
from reenact.errors import OtherRelease, ReenactError
from reenact.files import PathLike, replacing

SUFFIX = ".safetensors"

Info = TypeVar("Info", bound=BaseModel)


def digest(tensors: dict[str, Array]) -> str:
    found = hashlib.sha256()
    for name, value in sorted(tensors.items()):
        found.update(f"{name} {value.dtype} {value.shape}".encode() + value.tobytes())
    return found.hexdigest()


@dataclass(frozen=True)
class FileKind(Generic[Info]):
    noun: str
    command: str  # that makes one
    key: str  # of the header, in the metadata
    version: int
    info: type[Info]

    def damaged(self, path: PathLike) -> ReenactError:
        advice = f"Copy it again, or make one with `{self.command}`."
        return ReenactError(f"{path}: this is not a {self.noun} file, or it is damaged. {advice}")

    def save(self, path: Path, info: Info, tensors: dict[str, Array]) -> None:
        tensors = {name: np.ascontiguousarray(value) for name, value in tensors.items()}
        header = {"format": self.version, "sha256": digest(tensors), "info": info.model_dump()}
        with replacing(path) as partial:
            partial.write_bytes(save(tensors, {self.key: json.dumps(header)}))

    def load(self, path: Path) -> tuple[Info, dict[str, Array]]:
        with self._opened(path) as (file, info, checksum):
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (it is not a mapping)
            if digest(tensors) != checksum:
                raise ValueError("the checksum differs")
        return info, tensors

    def read_info(self, path: Path) -> Info:
        """What the header says, without the tensors."""
        with self._opened(path) as (_, info, _):
            return info

    @contextmanager
    def _opened(self, path: Path) -> Iterator[tuple[Any, Info, str]]:
        try:
            with safe_open(path, "numpy") as file:
                header = json.loads((file.metadata() or {})[self.key])
                if header["format"] > self.version:
                    raise OtherRelease(f"{path}: this {self.noun} was made by a newer release. Upgrade face-reenact.")
                if header["format"] < self.version:
                    raise OtherRelease(f"{path}: this {self.noun} was made by an older release. Train it again.")
                yield file, self.info.model_validate(header["info"]), header["sha256"]
        except (SafetensorError, KeyError, ValueError, TypeError) as error:
            raise self.damaged(path) from error
