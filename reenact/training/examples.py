"""The pairs that the generator learns from."""

from functools import partial

import numpy as np

from reenact.face.landmarks import width
from reenact.lfc.fitting.flow import matched
from reenact.lfc.fitting.footage import Footage
from reenact.lfc.head.pixels import mixed
from reenact.lfc.landmark_renderer import LandmarkRenderer
from reenact.plumbing.arrays import Array
from reenact.plumbing.progress import Progress
from reenact.plumbing.threads import CORES, mapped

_STIFFNESS = 0.03  # face widths


def draw_examples(
    renderer: LandmarkRenderer, footage: Footage, chosen: Array, held_out: dict[str, Array], progress: Progress
) -> Array:
    """(n, side, side, channels): the landmark map, the prior's picture if there is a prior, and the real picture.

    The prior is drawn as it would be had it not seen that stretch of footage; on its own frames it leaves too little to
    mend. The real face is then bent onto it. Otherwise most of the error is where an edge lies, which the landmarks
    do not say, and the generator learns to blur.
    """
    window, stiffness = renderer.window, _STIFFNESS * width(footage.neutral)

    def batch(numbers: Array) -> Array:
        points, real = footage.landmarks[chosen[numbers]], footage.frames[chosen[numbers]][window]
        if renderer.prior is None:
            return np.concatenate([renderer.maps(points), real], 3)
        drawn, skin = renderer.prior.draw(points, {name: codes[numbers] for name, codes in held_out.items()}, skin=True)
        drawn = drawn[window]
        real = np.array(list(map(partial(matched, coarseness=footage.size // 512, stiffness=stiffness), drawn, real)))
        real = mixed(drawn.astype(np.float32), real, skin[window].clip(0, 1)).round().astype(np.uint8)
        return np.concatenate([renderer.maps(points), drawn, real], 3)

    batches = np.split(np.arange(len(chosen)), range(renderer.batch, len(chosen), renderer.batch))
    examples = np.empty((len(chosen), *batch(batches[0][:1]).shape[1:]), np.uint8)
    for numbers, made in zip(batches, mapped(batch, batches, CORES), strict=True):
        examples[numbers] = made
        progress("Drawing the examples", int(numbers[-1]) + 1, len(chosen))
    return examples
