"""Putting names and numbers into a message."""

import unicodedata


def plain(text: object) -> str:
    """One line, without the control characters by which a name or a statement could rewrite the terminal."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs", "Zl", "Zp") else c for c in str(text))


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
