"""The mesh tracker's three networks, which are MediaPipe's."""

import threading
from functools import cache
from zipfile import ZipFile

from reenact.face.weights import mesh_weights
from reenact.plumbing.litert import Network

_this_thread = threading.local()


@cache
def load_models() -> dict[str, bytes]:
    bundle, detector = mesh_weights()
    with ZipFile(bundle) as files:
        mesh, blendshapes = (files.read(f"face_{name}.tflite") for name in ("landmarks_detector", "blendshapes"))
    return {"detector": detector.read_bytes(), "mesh": mesh, "blendshapes": blendshapes}


def network(name: str) -> Network:
    """This thread's own copy, since an interpreter holds its inputs and outputs."""
    own = vars(_this_thread)
    if name not in own:
        own[name] = Network(load_models()[name])
    return own[name]
