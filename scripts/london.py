"""The London Set, which has a folder for each person, with {neutral,smiling}_{front,left45,right45}.jpg."""

from pathlib import Path

HELD_OUT_EVERY = 7


def learned_from(london: Path) -> list[Path]:
    """The people's folders, without every seventh. Those are kept for measuring."""
    return [path for n, path in enumerate(sorted(p for p in london.iterdir() if p.is_dir())) if n % HELD_OUT_EVERY]
