"""An evaluation as text, JSON, and a page with pictures."""

import json
from base64 import b64encode
from collections.abc import Iterator
from html import escape
from pathlib import Path

import numpy as np

from reenact.evaluation.measuring import Evaluation
from reenact.media.label import labelled
from reenact.media.pictures import encoded_picture
from reenact.plumbing.wording import plain

PAGE, FIGURES = "evaluation.html", "evaluation.json"
_TITLES = {"own": "Driven by their own held-out video", "others": "Driven by other people, through each converter"}
_KEYS = {
    "own": "PSNR is in dB, and higher is better. Sharpness is 1 at the real video's. A lower distance is better.",
    "others": "A gain of 1 is faithful, and r is the correlation. Strangers have an identity distance of about 0.8.",
}
_REAL = ("real", "source")  # the rows of pictures that are not generated
_STYLE = """
body { max-width: 70em; margin: 2em auto; padding: 0 1em; font: 15px/1.45 system-ui, sans-serif; color: #1e293b; }
table { border-collapse: collapse; border-block: 2px solid; font-variant-numeric: tabular-nums; }
th, td { padding: 0.15em 0.8em; text-align: right; } tr > :first-child { text-align: left; }
figure { margin: 0.6em 0; } img { max-width: 100%; display: block; }
"""


def _tables(found: Evaluation) -> Iterator[tuple[str, list[list[str]]]]:
    """Each table's key and cells: a column for each variant, and a row for each measure."""
    for key, columns in (("own", found.own), ("others", found.others)):
        if columns:
            cells = [["", *columns]]
            for measure in next(iter(columns.values())):
                digits = 0 if measure == "frames" else 2 if "psnr" in measure else 4 if "perceptual" in measure else 3
                values = [column[measure] for column in columns.values()]
                name = measure.replace("_", " ").replace("psnr", "PSNR")
                cells.append([name, *("-" if value is None else f"{value:.{digits}f}" for value in values)])
            yield key, cells


def as_text(found: Evaluation) -> str:
    lines = [plain(found.name)]
    for key, cells in _tables(found):
        rows = (f"{row[0]:20}" + "".join(f"{cell:>20}" for cell in row[1:]) for row in cells)
        lines += ["", _TITLES[key], *rows, _KEYS[key]]
    return "\n".join([*lines, *map(plain, found.notes)])


def as_page(found: Evaluation) -> str:
    title = f"Evaluation of {escape(found.name)}"
    parts = [f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>']
    parts += [f"<h1>{title}</h1>", *(f"<p>{escape(plain(note))}</p>" for note in found.notes)]
    for key, (header, *cells) in _tables(found):
        rows = [
            "".join(f"<{tag}>{cell}</{tag}>" for cell in row)
            for tag, row in [("th", header), *(("td", r) for r in cells)]
        ]
        parts.append(f"<h2>{_TITLES[key]}</h2><table><tr>{'<tr>'.join(rows)}</table><p>{_KEYS[key]}</p>")
        for name, pictures in found.pictures[key].items():
            if pictures:
                strip = b64encode(
                    encoded_picture(np.hstack(pictures if name in _REAL else list(map(labelled, pictures))))
                )
                image = f'<img alt="" src="data:image/jpeg;base64,{strip.decode()}">'
                parts.append(f"<figure><figcaption>{name}</figcaption>{image}</figure>")
    return "\n".join(parts)


def write(found: Evaluation, folder: Path) -> None:
    figures = {"target": found.name, "own": found.own, "others": found.others, "notes": found.notes}
    (folder / FIGURES).write_text(json.dumps(figures, indent=2), "utf-8")
    (folder / PAGE).write_text(as_page(found), "utf-8")
