"""The smile of someone who was photographed smiling. It was taken off their texture, and comes back as they smile."""

import numpy as np

from reenact.face.landmarks import ramp
from reenact.lfc.head.cues import Cues
from reenact.lfc.head.layer import region
from reenact.plumbing.arrays import Array

_LEAST_OPENING = 0.004  # face widths, with which a photo shows anything between the lips
# How far a mouth may be from the photo's while its inside is the photo's: in its opening, and in its smile.
_SAME_OPENING, _SAME_SMILE = (0.008, 0.025), (0.12, 0.35)


class OwnSmile:
    def __init__(self, tensors: dict[str, Array]) -> None:
        self._amount, self._opening = tensors["smile.shown"].tolist()
        self._box, picture = region(tensors["face.box"]), tensors["smile.picture"].astype(np.float32)
        colours = picture * np.array([1, 1, 1, 0], np.float32)  # whole pixels add much faster
        self._inside = colours * picture[..., 3:]  # the fourth channel says where that is
        self._skin = colours - self._inside

    def nearness(self, cues: Cues) -> float:
        """1 for one face whose mouth is as the photo's, and 0 for one whose is not.

        A source's mouth only passes through that shape, where a change of teeth would be a flash.
        """
        if self._opening < _LEAST_OPENING or not cues.stances[0].exact:
            return 0.0
        opening, smile = np.abs(cues.opening - self._opening), np.abs(cues.smile - self._amount)
        return float(
            (
                ramp(opening, *np.minimum(_SAME_OPENING, (self._opening / 3, self._opening))[::-1])
                * ramp(smile, *_SAME_SMILE[::-1])
            )[0]
        )

    def draw(self, textures: Array, cues: Cues, *, strength: float = 1.0, inside: bool = True) -> None:
        """Add it to one face's (1, size, size, channels) texture, in place."""
        if self._amount > 0 and (share := float(np.clip(cues.smile[0] / self._amount, 0, 1))):
            textures[self._box] += strength * share * self._skin[..., : textures.shape[-1]]
        if inside and (nearness := self.nearness(cues)):
            textures[self._box] += strength * nearness * self._inside
