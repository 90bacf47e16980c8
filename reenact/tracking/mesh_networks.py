"""Running MediaPipe's three networks with LiteRT, which lets go of Python's lock while it works."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from zipfile import ZipFile

import numpy as np

from reenact.face.weights import mesh_weights
from reenact.plumbing.arrays import Array

_STANDARD_ERROR = 2
_this_thread, _making = threading.local(), threading.Lock()


@cache
def load_models() -> dict[str, bytes]:
    bundle, detector = mesh_weights()
    with ZipFile(bundle) as files:
        mesh, blendshapes = (files.read(f"face_{name}.tflite") for name in ("landmarks_detector", "blendshapes"))
    return {"detector": detector.read_bytes(), "mesh": mesh, "blendshapes": blendshapes}


class _Network:
    _greeted = False

    def __init__(self, content: bytes) -> None:
        from ai_edge_litert.interpreter import Interpreter

        with _making, nullcontext() if _Network._greeted else _silenced():
            self._model = Interpreter(model_content=content, num_threads=1)
            self._model.allocate_tensors()
            _Network._greeted = True
        self._input = self._model.tensor(self._model.get_input_details()[0]["index"])
        self._outputs = [output["index"] for output in self._model.get_output_details()]

    def __call__(self, values: Array, scale: float = 1.0, offset: float = 0.0) -> list[Array]:
        np.multiply(values, np.float32(scale), out=self._input()[0], casting="same_kind")
        if offset:
            self._input()[0] += offset
        self._model.invoke()
        return [self._model.get_tensor(index).squeeze() for index in self._outputs]


@contextmanager
def _silenced() -> Iterator[None]:
    """LiteRT's C++ announces its first interpreter on standard error, and has no setting against that."""
    with open(os.devnull, "w") as nowhere:  # noqa: PTH123 (first, so that it stands in if there is no standard error)
        kept = os.dup(_STANDARD_ERROR)
        os.dup2(nowhere.fileno(), _STANDARD_ERROR)
        try:
            yield
        finally:
            os.dup2(kept, _STANDARD_ERROR)
            os.close(kept)


def network(name: str) -> _Network:
    """This thread's own copy, since an interpreter holds its inputs and outputs."""
    own = vars(_this_thread)
    if name not in own:
        own[name] = _Network(load_models()[name])
    return own[name]
