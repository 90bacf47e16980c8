"""Putting names and numbers into a message."""

import unicodedata
from collections.abc import Sequence

_MOST_LISTED = 3  # names in one line


def plain(text: object) -> str:
    """One line, without the control characters by which a name or a statement could rewrite the terminal."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in str(text))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[object]) -> str:
    """The first few, and how many more there are."""
    more = len(names) - _MOST_LISTED
    return ", ".join(map(str, names[:_MOST_LISTED])) + (f" and {more} more" if more > 0 else "")
