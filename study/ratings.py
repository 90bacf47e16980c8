"""Ratings as the analysis takes them, from a study's database or from a CSV file; and their export."""

import csv
import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from reenact.errors import ReenactError
from study import schema
from study.plan import PLAN_FILE, SCALE, SCORES, Exclusions, load_plan
from study.schedule import SAME_NEEDS
from study.store import check_meaning

KEYS = ["question", "participant", "stimulus", "method"]
UNFINISHED = "unfinished"
ONE_QUESTION = "overall"  # the question of a file that names none
_NEEDED = ("participant", "stimulus", "method", "score")
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_ABOUT = ["age", "gender", "prolific_pid", "prolific_study", "prolific_session", "completion_code"]
_EXPORTED = [*KEYS, "score", "trial_kind", "position", "told", "response_ms", "rated_at", "slot", *_ABOUT, "exclusion"]
_EXPORT_ONLY = {"trial_kind", "told", "exclusion"}


@dataclass(frozen=True)
class Ratings:
    rows: pd.DataFrame  # KEYS and `score`, for the rated trials alone
    people: pd.DataFrame  # by participant: `exclusion` ("" if none) and, where known, `age` and `gender`
    questions: list[str]
    methods: list[str]
    sat_out: set[tuple[str, str]]  # (question, method)
    scale: list[str] = field(default_factory=lambda: SCALE)
    planned: int | None = None
    withdrawn: int | None = None


def spreadsheet_text(rows: Iterable[Sequence[object]]) -> str:
    """CSV in which no text can start a formula."""
    text = io.StringIO()
    safe = (
        [f"'{cell}" if isinstance(cell, str) and re.match(_FORMULA, cell) else cell for cell in row] for row in rows
    )
    csv.writer(text).writerows(safe)
    return text.getvalue().replace("\r\n", "\n")


def _cleaned(cell: str) -> str:
    cell = unicodedata.normalize("NFC", cell).strip()
    return cell[1:] if cell[:1] == "'" and re.match(_FORMULA, cell[1:]) else cell


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line's number and its cells by column, below whatever a spreadsheet put above the header."""
    try:
        lines = io.StringIO(path.read_text("utf-8-sig")).readlines()
    except UnicodeDecodeError:
        raise ReenactError(f'{path}: this is not UTF-8 text. In Excel, save it as "CSV UTF-8".') from None
    headers = (
        (number, mark, [_cleaned(cell).strip('"').lower() for cell in line.split(mark)])
        for number, line in enumerate(lines[:50])
        for mark in ",;\t|"
    )
    skipped, delimiter, names = max(headers, key=lambda h: len(set(_NEEDED) & set(h[2])), default=(0, ",", []))
    if missing := [name for name in _NEEDED if name not in names]:
        raise ReenactError(f"{path}: there is no column {', '.join(missing)}. It needs {', '.join(_NEEDED)}.")
    reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    try:
        names = [_cleaned(cell).lower() for cell in next(reader)]
        if twice := [name for name in (*KEYS, "score") if names.count(name) > 1]:
            raise ReenactError(f"{path}: two columns are called {twice[0]}. Remove one.")
        for cells in reader:
            cells, line = [_cleaned(cell) for cell in cells], skipped + reader.line_num
            if any(cells[len(names) :]):
                raise ReenactError(
                    f"{path}, line {line}: there are more cells than columns. Quote any that hold {delimiter!r}."
                )
            if any(cells) and [cell.lower() for cell in cells] != names:
                yield line, dict(zip(names, cells + [""] * len(names), strict=False))
    except csv.Error as error:
        raise ReenactError(f"{path}, line {skipped + reader.line_num}: this is not CSV ({error}). Mend it.") from None


def read_csv(path: Path) -> Ratings:
    rows, people = [], {}
    spelt: dict[tuple[str, str], str] = {}
    for line, record in _records(path):
        record.setdefault("question", ONE_QUESTION)
        exported = record.keys() >= _EXPORT_ONLY  # our own export, which must give the scores that its study does
        people[record["participant"]] = {
            name: record.get(name, "") for name in ("exclusion", "age", "gender") * exported
        }
        if exported and record["trial_kind"] != "rated":
            continue
        for key in KEYS:
            if not (name := record[key]):
                raise ReenactError(f"{path}, line {line}: the {key} is empty. Fill it in, or remove the line.")
            if (other := spelt.setdefault((key, name.casefold()), name)) != name:
                raise ReenactError(f"{path}, line {line}: the {key} {name!r} is {other!r} above. Spell it one way.")
        if not (score := re.fullmatch(r"\+?0*([1-5])([.,]0*)?([eE][+-]?0+)?", record["score"])):
            raise ReenactError(
                f"{path}, line {line}: the score {record['score']!r:.40} is not a whole number from "
                f"{SCORES[0]} to {SCORES[-1]}. Correct it, or remove the line."
            )
        rows.append([*(record[key] for key in KEYS), int(score[1])])
    frame = pd.DataFrame(rows, columns=[*KEYS, "score"])
    questions, methods = (list(frame[key].unique()) for key in ("question", "method"))
    asked = set(zip(frame.question, frame.method, strict=True))
    persons = pd.DataFrame(
        [{"exclusion": ""} | person for person in people.values()] or {"exclusion": []}, list(people)
    )
    return Ratings(frame, persons, questions, methods, {(q, m) for q in questions for m in methods} - asked)


def _exclusion(person: Any, answers: list[Any], rules: Exclusions) -> str:
    failed = [
        f"gave {a.score} to the reference against itself" for a in answers if a.kind == "same" and a.score < SAME_NEEDS
    ]
    failed += [f"gave {a.score} when told to give {a.told}" for a in answers if a.kind == "told" and a.score != a.told]
    scores = [answer.score for answer in answers if answer.kind == "rated"]
    reasons = [] if person.completion_code else [UNFINISHED]
    reasons += failed if 0 < rules.failed_checks <= len(failed) else []
    reasons += ["gave one score throughout"] * (
        rules.one_score_throughout and len(scores) > 1 and len(set(scores)) == 1
    )
    return "; ".join(reasons)


def _stored(folder: Path, database: str | None, meaning: dict[str, Any]) -> tuple[pd.DataFrame, pd.DataFrame, int]:
    """Every answer, every participant, and the number who withdrew."""
    url, people, answers, withdrawn = schema.database_url(folder, database), [], [], 0
    if database or Path(str(url.database)).exists():  # reading must not make a database
        with schema.opened_database(url) as engine, engine.connect() as connection:
            check_meaning(connection, meaning, folder / PLAN_FILE)
            study = connection.execute(sa.select(schema.study)).one()
            # People first: whoever has finished by then has all their answers in the second query.
            people = list(connection.execute(sa.select(schema.participants).order_by("id")))
            answers = list(connection.execute(sa.select(schema.ratings).order_by("participant", "position")))
            rules, withdrawn = Exclusions(**study.meaning["exclude"]), study.withdrawn
    theirs: dict[int, list[Any]] = {person.id: [] for person in people}
    for answer in answers:
        theirs.get(answer.participant, []).append(answer)
    persons = pd.DataFrame(people, columns=schema.participants.c.keys(), dtype=object)
    persons["exclusion"] = pd.Series([_exclusion(person, theirs[person.id], rules) for person in people], dtype=object)
    persons["participant"] = pd.Series([schema.label(person.id) for person in people], dtype=object)
    rows = pd.DataFrame(answers, columns=schema.ratings.c.keys(), dtype=object)
    rows = rows.rename(columns={"participant": "id", "clip": "stimulus", "kind": "trial_kind"}).merge(persons, on="id")
    return rows.astype({"score": int}), persons.set_index("participant"), withdrawn


def read_study(folder: Path, database: str | None = None) -> Ratings:
    plan = load_plan(folder)
    rows, people, withdrawn = _stored(folder, database, plan.meaning())
    rated, sat_out = rows[rows.trial_kind == "rated"], {(q.name, method) for q in plan.questions for method in q.skip}
    about = people[["exclusion", "age", "gender"]]
    return Ratings(
        rated[[*KEYS, "score"]],
        about,
        plan.question_names,
        plan.methods,
        sat_out,
        plan.scale,
        plan.participants,
        withdrawn,
    )


def export(folder: Path, database: str | None = None) -> str:
    """Every stored answer as CSV. The plan matters only to tell an outside database from another study's."""
    own = not database and (folder / schema.DATABASE_FILE).exists()
    rows = _stored(folder, database, {} if own else {"seed": load_plan(folder).seed})[0][_EXPORTED].astype(object)
    return spreadsheet_text([_EXPORTED, *rows.where(rows.notna(), None).itertuples(index=False)])
