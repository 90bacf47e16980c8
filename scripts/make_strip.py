"""Make the README's strip. Its top row is one bundled target, posed by units; those pictures then drive the two others.

python scripts/make_strip.py
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from reenact import Motion, Reenactor, Target
from reenact.aflc.motion import AT_REST
from reenact.face import units
from reenact.face.pose import Pose
from reenact.media.label import labelled
from reenact.media.pictures import fitted, write_picture

SOURCE, DRIVEN = "blend-2", ("blend", "blend-3")
SIDE, HEAD = 280, np.s_[40:480, 36:476]
# Yaw, pitch and roll in degrees, and units: anger, surprise, a laugh, and a turn.
ACTS = (
    ((-5, 4, 0), {"browDown": 1, "noseSneer": 0.7, "mouthUpperUp": 0.6, "eyeSquint": 0.4, "jawOpen": 0.15}),
    ((0, -3, 0), {"browInnerUp": 1, "browOuterUp": 0.8, "eyeWide": 0.35, "jawOpen": 0.75, "mouthPucker": 0.3}),
    ((8, -5, 6), {"mouthSmile": 1, "jawOpen": 0.45, "mouthUpperUp": 0.7, "mouthLowerDown": 0.2, "eyeSquint": 0.8}),
    ((-25, 0, 0), {}),
)


def acted(degrees: tuple[int, ...], named: dict[str, float]) -> Motion:
    values = np.zeros(len(units.NAMES))
    for name, weight in named.items():
        values[units.named(name)] = weight
    return Motion(Pose(*np.radians(degrees), 1.0, np.zeros(2)).on_neck(AT_REST.pose.neck), values, AT_REST.residual)


def main() -> None:
    source = Target.load(SOURCE)
    rows = [list(source.renderer().render([acted(*act) for act in ACTS]))]
    with TemporaryDirectory() as folder:
        write_picture(rest := Path(folder) / "rest.png", source.portrait())
        rows += [list(map(Reenactor(name, rest=rest, label=False).photo, rows[0])) for name in DRIVEN]
    strip = np.vstack([np.hstack([labelled(fitted(picture[HEAD], SIDE)) for picture in row]) for row in rows])
    write_picture(Path(__file__).parent.parent / "docs" / "strip.jpg", strip)


if __name__ == "__main__":
    main()
