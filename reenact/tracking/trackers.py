"""The trackers by name. A new one is a class that satisfies `reading.Tracker`, and a case in each function here."""

import logging
from functools import cache

from reenact.face.weights import VARIABLE, Unobtainable
from reenact.settings import TrackerName
from reenact.tracking import mesh_networks
from reenact.tracking.mesh_tracker import MeshTracker
from reenact.tracking.reading import Tracker

log = logging.getLogger(__name__)


def load_models(name: TrackerName) -> None:
    """Do now what the tracker's first frame would."""
    if name == "mesh":
        mesh_networks.load_models()
    else:
        from reenact.tracking import dlib_faces

        dlib_faces.load_models()


@cache
def available(name: TrackerName) -> TrackerName:
    """The tracker that will run: dlib stands in if the mesh's weights cannot be had. That is said once."""
    if name == "mesh":
        try:
            load_models(name)
        except Unobtainable:
            log.warning(
                "The mesh tracker's weights could not be downloaded from Google, so dlib takes over. "
                f"Put them in the folder that {VARIABLE} names, or choose --tracker dlib."
            )
            return "dlib"
    return name


def new_tracker(name: TrackerName) -> Tracker:
    if available(name) == "mesh":
        return MeshTracker()
    from reenact.tracking.dlib_tracker import DlibTracker  # only now is dlib loaded

    return DlibTracker()
