"""The renderer of both presets, which draws the target for their landmarks."""

from collections.abc import Callable, Sequence

import numpy as np

from reenact.aflc.held import SMILE
from reenact.aflc.motion import Motion
from reenact.face.landmarks import outline, width
from reenact.lfc.head.pixels import Grid, Pixels
from reenact.lfc.head.posing import Posing
from reenact.lfc.head.prior import Prior
from reenact.lfc.landmark_map import landmark_map
from reenact.plumbing.arrays import Array, Picture, Points
from reenact.plumbing.memory import keep_freed_memory
from reenact.plumbing.threads import one_blas_thread
from reenact.settings import Preset

_WINDOW = 1.25  # face widths
_FADE = 0.05  # of the window's side
_CPU_BATCH = {256: 4, 512: 2}  # more would leave the processor's cache
_GPU_BATCH = {256: 128, 512: 32}


class LandmarkRenderer:
    """Draws the target for any landmarks. It keeps no state, so threads may share it.

    With a prior, the generator works only in a window round the face, and may be absent.
    """

    def __init__(
        self,
        size: int,
        neutral: Points,
        preset: Preset,
        prior: dict[str, Array],
        generator: dict[str, Array] | None = None,
        device: str | None = None,
        turns: Array | float = 0.0,
    ) -> None:
        self.size, self.pixels, self.batch = size, Pixels(), _CPU_BATCH[size]
        self._posing = Posing(neutral, turns)
        keep_freed_memory()
        self._generate: Callable[..., Grid] | None = None
        if generator or device not in (None, "cpu"):  # torch takes seconds to import, and a prior alone needs none
            from reenact.lfc.devices import choose_device, pixels_on
            from reenact.lfc.gan.inference import Inference

            chosen = choose_device(device)
            self.pixels = pixels_on(chosen)
            self.batch = _GPU_BATCH[size] if chosen.type == "cuda" else self.batch
            self._generate = Inference(preset, generator, chosen) if generator else None
        self.prior = Prior(prior, neutral, self.pixels) if prior else None
        side = min(size, max(64, round(_WINDOW * width(neutral) / 16) * 16)) if prior else size
        face = outline(neutral)
        self._corner = np.clip(np.round((face.min(0) + face.max(0) - side) / 2), 0, size - side).astype(int)
        self.window = np.s_[:, self._corner[1] : self._corner[1] + side, self._corner[0] : self._corner[0] + side]
        ramp = np.minimum(1, np.minimum(np.arange(side), np.arange(side)[::-1]) / (_FADE * side))
        self._edge = self.pixels.put(np.outer(ramp, ramp))
        if self.batch > _CPU_BATCH[size]:  # torch loads its CUDA solvers on first use, which two threads may not share
            self.draw(neutral)

    def landmarks(self, motion: Motion) -> Points:
        return self._posing.landmarks(motion)

    def render(self, motions: Sequence[Motion]) -> Array:
        smiles = [np.inf if motion.exact else motion.values[SMILE].mean() for motion in motions]
        return self.draw_all(np.array([self.landmarks(motion) for motion in motions]), np.array(smiles))

    def maps(self, points: Array) -> Array:
        """The windows of the landmark maps."""
        return np.array([landmark_map(face - self._corner, len(self._edge), self.size // 256) for face in points])

    def draw_all(self, points: Array, smiles: Array | float = np.inf) -> Array:
        """(n, size, size, 3) pictures for (n, 70, 2) landmarks. `smiles` is as for `Prior.draw`."""
        if self.prior is None:
            assert self._generate, "without a prior there is always a generator"
            return self.pixels.fetch(self._generate(self.pixels.picture(self.maps(points))))
        with one_blas_thread:
            pictures, skin = self.prior.draw(points, smiles=smiles, skin=self._generate is not None)
        if self._generate:
            maps, share = self.pixels.picture(self.maps(points)), skin[self.window] * self._edge
            pictures[self.window] = self._generate(maps, pictures[self.window], share)
        return self.pixels.fetch(pictures)

    def draw(self, points: Points) -> Picture:
        return self.draw_all(points[None])[0]
