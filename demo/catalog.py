"""The targets on offer: the owner's, which everyone sees, and each visitor's own."""

import logging
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from pathlib import Path
from typing import Any

from demo.storage import Storage
from reenact.errors import ReenactError
from reenact.model_files import SUFFIX
from reenact.pipeline import Reenactor
from reenact.target import Target
from reenact.target_lookup import read_info

_MOST_OWN = 6

log = logging.getLogger(__name__)


class Catalog:
    def __init__(self, shared: Sequence[Path], storage: Storage, device: str | None) -> None:
        self.storage, self.device = storage, device
        self.shared: dict[str, Target] = {}
        for target in map(Target.load, dict.fromkeys(path.resolve() for path in shared)):
            self.shared[_unused(target.name, list(self.shared))] = target
        self.default = next(iter(self.shared))
        self._loaded = lru_cache(maxsize=_MOST_OWN)(Target.load)

    def names(self, request: Any) -> list[str]:
        return [*self.shared, *self._own(request)]

    def get(self, request: Any, name: str | None) -> Target:
        if (name := name or self.default) in self.shared:
            return self.shared[name]
        if not (path := self.file(request, name)):
            raise ReenactError(f"There is no target {name!r:.60}. Choose from: {', '.join(self.names(request))}.")
        return self._loaded(path)

    def file(self, request: Any, name: str | None) -> Path | None:
        """That of a visitor's own target."""
        return None if not name or name in self.shared else self._own(request).get(name)

    def keep(self, request: Any, name: str | None) -> None:
        """Start the time until a visitor's target is deleted again."""
        if path := self.file(request, name):
            path.touch()

    def reenactor(self, request: Any, target: str | None, *, small: bool = False, **settings: Any) -> Reenactor:
        """Every result on the page comes from here, with the visible label on. `small` takes `Target.smaller`."""
        self.keep(request, target)
        chosen = self.get(request, target)
        return Reenactor(chosen.smaller if small else chosen, label=True, device=self.device, **settings)

    def check_room(self, request: Any) -> None:
        if len(self._own(request)) >= _MOST_OWN:
            raise ReenactError(f"You have {_MOST_OWN} targets here, which is the limit. Press Delete my files now.")

    def add(self, request: Any, target: Target) -> str:
        """Keep a target for this visitor alone. Returns its name, made unique."""
        self.check_room(request)
        name = _unused(target.name, self.names(request))
        path = self.storage.new_folder(request, "targets") / (re.sub(r"\W+", "-", name)[:40] + SUFFIX)
        Target(target.info.model_copy(update={"name": name}), target.tensors).save(path)
        return name

    def forget(self, request: Any) -> None:
        """Delete a visitor's files. A face is personal, so it leaves the memory too."""
        self.storage.forget(request)
        self._loaded.cache_clear()

    def sweep(self) -> None:
        """The same for whatever is past its time. A target that is still there is loaded again when it is used."""
        try:
            self.storage.sweep()
        except OSError as error:  # the next sweep must still come
            log.error("Visitors' old files could not be deleted (%s). Check that folder.", error)
        self._loaded.cache_clear()

    def _own(self, request: Any) -> dict[str, Path]:
        return {read_info(path).name: path for path in sorted(self.storage.home(request).glob(f"targets/*/*{SUFFIX}"))}


def _unused(name: str, taken: list[str]) -> str:
    numbered = (f"{name[:190]} ({number})" for number in count(2))
    return next(other for other in numbered if other not in taken) if name in taken else name
