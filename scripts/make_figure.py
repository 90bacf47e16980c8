"""Make the manual's picture of the three converters. Its sources are drawn by bundled targets.

python scripts/make_figure.py
"""

from pathlib import Path

import numpy as np

from demo.tabs.widgets import EXAMPLE_PHOTO, EXAMPLE_VIDEO
from reenact import Reenactor
from reenact.media.label import labelled
from reenact.media.pictures import fitted, read_picture, write_picture

SIDE = 224
TALKERS = (("blend-2", 18), ("grid-s1", 30), ("blend-3", 42))  # and the frame of the example video


def main() -> None:
    sources = [list(Reenactor(name).results(EXAMPLE_VIDEO))[frame].picture for name, frame in TALKERS]
    sources += [read_picture(EXAMPLE_PHOTO), Reenactor("blend-2").photo(EXAMPLE_PHOTO)]
    rows = [[fitted(source, SIDE) for source in sources]]
    for name in ("none", "paper", "relative"):
        rows.append(
            [labelled(fitted(Reenactor(converter=name, label=False).photo(source), SIDE)) for source in sources]
        )
    write_picture(Path(__file__).parent.parent / "docs" / "converters.jpg", np.vstack(list(map(np.hstack, rows))))


if __name__ == "__main__":
    main()
