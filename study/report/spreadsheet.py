"""Cells of CSV, both ways, so that no text starts a formula in a spreadsheet."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence

_FORMULA = r"\s*[=+\-@]|[\t\r]"


def spreadsheet_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text can start a formula."""
    text = io.StringIO()
    safe = (
        [f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell for cell in row] for row in rows
    )
    csv.writer(text).writerows(safe)
    return text.getvalue().replace("\r\n", "\n")


def cleaned(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).strip()
    return cell[1:] if cell[:1] == "'" and re.match(_FORMULA, cell[1:]) else cell
