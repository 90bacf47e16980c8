"""Ratings from a CSV file: anyone's own, or one from `export`."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from pathlib import Path
from typing import Any, get_args

import pandas as pd

from reenact.plumbing.errors import ReenactError
from study.design.plan import SCORES
from study.design.schedule import Kind
from study.report.ratings import KEYS, PERSONAL, Ratings
from study.report.spreadsheet import cleaned

ONE_QUESTION = "overall"  # the question of a file that names none
_NEEDED = ("participant", "stimulus", "method", "score")
_EXPORT_ONLY = {"trial_kind", "told", "exclusion"}
_SCORE = re.compile(r"\+?0*([1-5])([.,]0*)?([eE][+-]?0+)?")
_TITLE_LINES = 50  # the most that may stand above the header


def _first_rows(lines: list[str]) -> Iterator[tuple[int, list[str], Any]]:
    """Each early line with each delimiter: the number of lines above it, its cells, and the reader of the rest."""
    for above, mark in product(range(min(len(lines), _TITLE_LINES)), ",;\t|"):
        reader = csv.reader(islice(lines, above, None), delimiter=mark, skipinitialspace=mark != "\t", strict=True)
        with suppress(csv.Error):
            yield above, [cleaned(cell).lower() for cell in next(reader)], reader


def _header(path: Path, lines: list[str]) -> tuple[int, list[str], Any]:
    rows = list(_first_rows(lines))
    above, names, reader = max(rows, key=lambda row: len(set(_NEEDED) & set(row[1])), default=(0, [], None))
    if missing := [name for name in _NEEDED if name not in names]:
        if len(names) == 1 and all(name in names[0] for name in _NEEDED):
            raise ReenactError(f"{path}: the whole header is one cell. Split it into columns, and save it as CSV.")
        raise ReenactError(f"{path}: there is no column {missing[0]}. Give it the header {','.join(_NEEDED)}.")
    read = [*KEYS, "score", "trial_kind", *PERSONAL] if set(names) >= _EXPORT_ONLY else [*KEYS, "score"]
    if twice := [name for name in read if names.count(name) > 1]:
        raise ReenactError(f"{path}: two columns are called {twice[0]}. Remove one.")
    for number, cells, _ in rows:  # sorting a sheet can move its header down
        record = dict(zip(names, cells, strict=False))
        if number < above and all(map(record.get, _NEEDED)) and _SCORE.fullmatch(record["score"]):
            raise ReenactError(f"{path}, line {number + 1}: this rating is above the header. Move the header up.")
    return above, names, reader


def _records(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    """Each line's place, for messages, and its cells by column."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise ReenactError(f'{path}: this is not a CSV file in UTF-8. In Excel, save it as "CSV UTF-8".') from None
    if "\0" in text:  # pandas would take two names that differ only after one for the same
        raise ReenactError(f'{path}: this is damaged, or is not UTF-8 text. Restore it, or save it as "CSV UTF-8".')
    above, names, reader = _header(path, io.StringIO(text).readlines())
    try:
        for cells in reader:
            cells, where = [cleaned(cell) for cell in cells], f"{path}, line {above + reader.line_num}"
            if any(cells[len(names) :]):
                mark = reader.dialect.delimiter
                raise ReenactError(f"{where}: there are more cells than columns. Quote any that hold {mark!r}.")
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield where, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error as error:
        raise ReenactError(
            f"{path}, line {above + reader.line_num}: this is not CSV ({error}). Check the quotation marks up to there."
        ) from None


def _person(where: str, record: dict[str, str], people: dict[str, dict[str, str]]) -> None:
    """Note what a line of our own export says of its participant."""
    if record["trial_kind"] not in get_args(Kind):
        kinds = ", ".join(get_args(Kind))
        raise ReenactError(f"{where}: the trial_kind {record['trial_kind']!r:.40} is not one of {kinds}. Correct it.")
    person = {name: record.get(name, "") for name in PERSONAL}
    known = people.setdefault(record["participant"], person)
    if differing := [name for name in PERSONAL if person[name] != known[name]]:
        raise ReenactError(f"{where}: this participant has another {differing[0]} above. Make all their lines agree.")


def _likeness(name: str) -> str:
    """What a name shares with its slips: letter case, full-width letters, runs of spaces, a full stop at the end."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".")


def read_csv(path: Path) -> Ratings:
    rows = []
    people: dict[str, dict[str, str]] = {}
    spelt: dict[tuple[str, str], str] = {}
    for where, record in _records(path):
        record.setdefault("question", ONE_QUESTION)
        rated = True
        if record.keys() >= _EXPORT_ONLY:  # our own export, which must give the scores that its study does
            _person(where, record, people)
            rated = record["trial_kind"] == "rated"
        for key in KEYS if rated else ["participant"]:
            if not (name := record[key]):
                raise ReenactError(f"{where}: the {key} is empty. Fill it in, or remove the line.")
            if (other := spelt.setdefault((key, _likeness(name)), name)) != name:
                raise ReenactError(f"{where}: the {key} {name!r:.60} is {other!r:.60} above. Spell it one way.")
        if not rated:
            continue
        if not (score := _SCORE.fullmatch(record["score"])):
            raise ReenactError(
                f"{where}: the score {record['score']!r:.40} is not a whole number from "
                f"{SCORES[0]} to {SCORES[-1]}. Correct it, or remove the line."
            )
        people.setdefault(record["participant"], {"exclusion": ""})
        rows.append([*(record[key] for key in KEYS), int(score[1])])
    if not people:
        raise ReenactError(f"{path}: there are no ratings below the header. Add a line for each.")
    frame = pd.DataFrame(rows, columns=[*KEYS, "score"])
    questions, methods = (list(frame[key].unique()) for key in ("question", "method"))
    return Ratings(
        rows=frame,
        people=pd.DataFrame(list(people.values()), list(people)),
        questions=questions,
        methods=methods,
        sat_out=set(product(questions, methods)) - set(zip(frame.question, frame.method, strict=True)),
    )
