"""The whole fit. One photo, a few and a video all take this path.

The generic model explains what it can of each frame, and regressions learn the remainder. With one photo there is none.
"""

from reenact.lfc.fitting.face import FaceFit
from reenact.lfc.fitting.footage import Footage
from reenact.lfc.fitting.generic import generic
from reenact.lfc.fitting.hair_and_collar import FLOW_FRAMES, ROUNDS, fit_hair_and_collar
from reenact.lfc.fitting.textures import Textures
from reenact.plumbing.arrays import Array
from reenact.plumbing.progress import Progress, silent

_STAGE = "Fitting the prior"


def fit_prior(
    footage: Footage, chosen: Array, progress: Progress = silent
) -> tuple[dict[str, Array], dict[str, Array]]:
    """The prior's tensors for the `chosen` frames, and each part's codes for each of them had it been held out."""
    done, total = 0, (1 + ROUNDS) * min(len(chosen), FLOW_FRAMES) + 1.3 * len(chosen) + 2  # roughly

    def count(frames: int) -> None:
        nonlocal done
        done += frames
        progress(_STAGE, min(done, 0.99 * total), total)

    textures = Textures(footage, chosen, count)
    shading, generic_drift = generic().fitted(textures.surface)
    still, drift = fit_hair_and_collar(textures, generic_drift)
    face = FaceFit(textures.drifting(drift), still, shading)
    held_out = face.fit_parts()
    progress(_STAGE, total, total)
    return drift | face.tensors | {"relief": textures.relief}, held_out
