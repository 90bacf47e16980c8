"""How often footage of two people is said to be, and footage of one is wrongly said to be.

    python benchmarks/people.py LONDON PORTRAITS [VIDEO...]

Pairs of photos are prepared as `reenact train` would. They are of the people whom scripts/learn_likeness.py holds out.
Each VIDEO shows one person.
"""

import logging
import sys
from collections import Counter
from itertools import combinations
from logging.handlers import BufferingHandler
from pathlib import Path
from tempfile import TemporaryDirectory

from reenact import ReenactError
from reenact.training.job import prepare

HELD_OUT_EVERY = 7
TWO, ONE_LEFT_OUT, NOTHING = "Said to be two people", "One is named and left out", "Nothing is said"


def outcome(footage: tuple[Path, ...], warnings: BufferingHandler) -> str:
    warnings.flush()
    with TemporaryDirectory() as folder:
        try:
            prepare(footage, Path(folder) / "prepared", size=256)
            said = " ".join(record.getMessage() for record in warnings.buffer)
        except ReenactError as error:
            said = str(error)
    return TWO if "more than one person" in said else ONE_LEFT_OUT if said else NOTHING


def main(london: Path, portraits: Path, *videos: Path) -> None:
    logging.getLogger("reenact").addHandler(warnings := BufferingHandler(100))
    people = sorted(path for path in london.iterdir() if path.is_dir())[::HELD_OUT_EVERY]
    fronts, others = [person / "neutral_front.jpg" for person in people], ("smiling_front.jpg", "neutral_left45.jpg")
    cases = {
        "Two people in one studio, from the front": list(combinations(fronts, 2)),
        "The same, one of them turned": [(a, b.with_name(others[1])) for a, b in combinations(fronts, 2)],
        "Two synthetic portraits": list(combinations(sorted(portraits.glob("*.jpg"))[::HELD_OUT_EVERY], 2)),
        "One person: neutral, and smiling or turned": [(a, a.with_name(name)) for a in fronts for name in others],
        "One person's video": [(video,) for video in videos],
    }
    print(f"| Footage | Cases | {TWO} | {ONE_LEFT_OUT} | {NOTHING} |")
    for name, footages in cases.items():
        found = Counter(outcome(footage, warnings) for footage in footages)
        print(f"| {name} | {len(footages)} | {found[TWO]} | {found[ONE_LEFT_OUT]} | {found[NOTHING]} |", flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
