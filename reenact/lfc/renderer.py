"""A trained LFC, of either preset, behind one call."""

from collections.abc import Callable
from contextlib import nullcontext
from threading import Lock

import cv2
import numpy as np

from reenact.arrays import Array, Picture, Points
from reenact.face.landmarks import forehead, width
from reenact.lfc.face_mesh import darken_throat
from reenact.lfc.landmark_map import landmark_map
from reenact.lfc.prior import Prior
from reenact.settings import Preset

_WINDOW = 1.35  # face widths
_FADE = 0.05  # of the window's side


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
        self._edge, self._feather = np.outer(ramp, ramp), 2 * round(0.06 * width(neutral)) + 1

    def load_generator(self, preset: Preset, tensors: dict[str, Array], device_name: str | None) -> None:
        import torch  # seconds to import, and a target that is only a prior never needs it

        from reenact.lfc.devices import choose_device
        from reenact.lfc.networks import Generator, from_network, to_network

        device = choose_device(device_name)
        with torch.device("meta"):
            generator = Generator(preset)
        generator.load_state_dict({name: torch.tensor(value).float() for name, value in tensors.items()}, assign=True)
        generator.eval().to(device).to(memory_format=torch.channels_last)

        turn = Lock() if device.type == "mps" else nullcontext()  # that backend is not safe to share between threads

        def generate(condition: Array) -> Picture:
            with turn, torch.inference_mode():
                return (
                    from_network(generator(to_network(torch.from_numpy(condition)[None].to(device))))[0].cpu().numpy()
                )

        self._generate = generate

    def condition(self, points: Points, prior: Picture | None) -> Array:
        """What the generator is given: the window of the landmark map and, after it, of the prior's picture."""
        pictures = [landmark_map(points, self.size)] + ([] if prior is None else [prior])
        return np.concatenate([picture[self.window] for picture in pictures], 2)

    def on_face(self, window: Picture, prior: Picture, points: Points) -> Picture:
        """The prior's window with its face taken from `window`.

        Landmarks do not say where hair and collar are, and a generator that is let guess draws halos.
        """
        face = np.zeros((self.size, self.size), np.uint8)
        hull = cv2.convexHull(np.round(16 * np.vstack([points, forehead(points)])).astype(np.int32))
        cv2.fillConvexPoly(face, hull, (255,), cv2.LINE_AA, 4)
        blurred = cv2.blur(face[self.window].astype(np.float32), (self._feather, self._feather))
        share = np.maximum(0, blurred / 127.5 - 1) * self._edge  # 0 at the outline, 1 a little inside it
        return cv2.blendLinear(window, prior[self.window], share, 1 - share)

    def render(self, points: Points) -> Picture:
        if self.prior is None:
            assert self._generate, "without a prior there is always a generator"
            return np.ascontiguousarray(self._generate(self.condition(points, None)))
        picture = self.prior.render(points)
        if self._generate:
            picture[self.window] = self.on_face(self._generate(self.condition(points, picture)), picture, points)
        darken_throat(picture, points, self.prior.geometry.widest)  # last, or the generator learns to paint it out
        return picture
