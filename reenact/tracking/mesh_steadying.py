"""Taking the shake out of a mesh without adding lag.

The head, and then each part of the face, keeps its last place for as long as the change is within the network's noise,
and follows at once when it is not.
"""

from functools import cache

import numpy as np

from reenact.face import layout, mesh_layout
from reenact.plumbing.arrays import Array

_SECONDS = 0.25  # over which a change within the noise is taken up
_HEAD_NOISE = 0.004  # face widths
# Each part's landmarks, and its noise in face widths. The irises are one more part, the last.
_PARTS = (
    (np.r_[layout.CHEEK, layout.NOSE], 0.005),
    *((brow, 0.004) for brow in layout.EACH_BROW),
    *((eye, 0.002) for eye in layout.EACH_EYE),
    (layout.MOUTH, 0.0025),
)
_NOISE = np.array([*(noise for _, noise in _PARTS), 0.004])


@cache
def _parts() -> tuple[Array, Array]:
    """The part that each point of the mesh is nearest to; and (478, parts), which averages over each."""
    model = mesh_layout.mesh_model()
    apart = np.linalg.norm(model.mean[:, None] - model.head, axis=2)
    part = np.argmin([apart[:, points].min(1) for points, _ in _PARTS], 0)
    part[mesh_layout.IRISES] = len(_PARTS)
    members = part[:, None] == np.arange(len(_NOISE))
    return part, members / members.sum(0)


def steadied(last: Array, measured: Array, face_width: float, seconds: float) -> Array:
    """For two (478, 3) meshes that are `seconds` apart."""
    part, averaging = _parts()
    change = measured - last
    head = change[part == 0].mean(0)
    own = change - head
    kept = np.exp(-seconds / _SECONDS - np.square(head[:2]).sum() / (_HEAD_NOISE * face_width) ** 2)
    squares = np.square(own[:, :2]).sum(1) @ averaging / (_NOISE * face_width) ** 2
    return measured - kept * head - np.exp(-seconds / _SECONDS - squares**2)[part, None] * own
