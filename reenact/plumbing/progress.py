"""How long jobs report where they are."""

from collections.abc import Callable
from typing import TypeAlias

# Called with the stage's name, the work done, and the work in all (None when that is unknown).
# An exception raised in it cancels the job.
Progress: TypeAlias = Callable[[str, float, float | None], None]


def silent(stage: str, done: float, total: float | None) -> None:
    """Report nothing."""
