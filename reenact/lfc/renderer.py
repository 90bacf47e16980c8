"""A trained LFC, of either preset, behind one call."""

from collections.abc import Callable

import cv2
import numpy as np

from reenact.arrays import Array, Picture, Points
from reenact.face.landmarks import width
from reenact.lfc.face_mesh import darken_throat
from reenact.lfc.landmark_map import landmark_map
from reenact.lfc.prior import Prior
from reenact.settings import Preset

_WINDOW = 1.5  # face widths
_FADE = 0.08  # of the window's side


class Renderer:
    """Draws the target for any landmarks. It keeps no state, so threads may share it.

    With a prior, the generator works only in a window round the face, and may be absent.
    """

    def __init__(self, size: int, neutral: Points, prior: Prior | None = None) -> None:
        self.size, self.prior = size, prior
        self._generate: Callable[[Array], Picture] | None = None
        side = min(size, max(64, round(_WINDOW * width(neutral) / 16) * 16)) if prior else size
        left, top = np.clip(np.round(neutral.mean(0) - side / 2), 0, size - side).astype(int)
        self.window = np.s_[top : top + side, left : left + side]
        ramp = np.minimum(1, np.minimum(np.arange(side), np.arange(side)[::-1]) / (_FADE * side), dtype=np.float32)
        self._blend = np.outer(ramp, ramp)

    def load_generator(self, preset: Preset, tensors: dict[str, Array], device_name: str | None) -> None:
        import torch  # seconds to import, and a target that is only a prior never needs it

        from reenact.lfc.devices import choose_device
        from reenact.lfc.networks import Generator, from_network, to_network

        device = choose_device(device_name)
        with torch.device("meta"):
            generator = Generator(preset)
        generator.load_state_dict({name: torch.tensor(value).float() for name, value in tensors.items()}, assign=True)
        generator.eval().to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]

        @torch.inference_mode()
        def generate(condition: Array) -> Picture:
            return from_network(generator(to_network(torch.from_numpy(condition)[None].to(device))))[0].cpu().numpy()

        self._generate = generate

    def condition(self, points: Points, prior: Picture | None) -> Array:
        """What the generator is given: the window of the landmark map and, after it, of the prior's picture."""
        pictures = [landmark_map(points, self.size)] + ([] if prior is None else [prior])
        return np.concatenate([picture[self.window] for picture in pictures], 2)

    def render(self, points: Points) -> Picture:
        if self.prior is None:
            assert self._generate, "without a prior there is always a generator"
            return np.ascontiguousarray(self._generate(self.condition(points, None)))
        picture = self.prior.render(points)
        if self._generate:
            generated = self._generate(self.condition(points, picture))
            picture[self.window] = cv2.blendLinear(generated, picture[self.window], self._blend, 1 - self._blend)
        darken_throat(picture, points, self.prior.geometry.widest)  # last, or the generator learns to paint it out
        return picture
