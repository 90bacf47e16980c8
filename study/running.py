"""A study in progress: what each participant is shown next. No method's name leaves this module."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from secrets import token_hex
from typing import Any, Literal, get_args
from urllib.parse import quote

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from reenact.errors import ReenactError
from study import schema
from study.plan import PLAN_FILE, SCORES, Plan, load_plan
from study.schedule import trials_of
from study.stimuli import Index, checked_media, media_path
from study.store import Participant, Store

Age = Literal["18 to 24", "25 to 34", "35 to 44", "45 to 54", "55 to 64", "65 or over"]
Gender = Literal["Woman", "Man", "Non-binary", "Other"]
_PROLIFIC_RETURN = "https://app.prolific.com/submissions/complete?cc="
_LEFT = {"source": "Source", "target": "Target person"}
_ID = r"^[\w-]{1,64}$"


class Caller(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
    token: str | None = Field(None, pattern=r"^[A-Z0-9]{16}$")  # the page makes it, so that joining can be repeated
    prolific_pid: str | None = Field(None, pattern=_ID)


class Joining(Caller):
    token: str = Field(pattern=r"^[A-Z0-9]{16}$")
    consent: Literal[True]
    age: Age | None = None
    gender: Gender | None = None
    prolific_study: str | None = Field(None, pattern=_ID)
    prolific_session: str | None = Field(None, pattern=_ID)


class AtTrial(Caller):
    position: int = Field(ge=0)


class Wanted(AtTrial):
    side: Literal["left", "right"]


class Answer(AtTrial):
    score: int = Field(ge=SCORES[0], le=SCORES[-1], strict=True)
    response_ms: int = Field(ge=0, lt=2**31)


class Running:
    def __init__(self, folder: Path, plan: Plan, media: Index, store: Store) -> None:
        self.plan, self._folder, self._media, self._store = plan, folder, media, store
        self._trials = cache(partial(trials_of, plan))
        self._room: tuple[int, float] = plan.participants, plan.dropout_minutes

    def state(self, caller: Caller) -> dict[str, Any]:
        if person := self._store.find(caller.token, caller.prolific_pid):
            return self._next(person)
        if not self._store.has_room(*self._room):
            return {"page": "full"}
        return {"page": "consent", "consent": self.plan.consent, "age": get_args(Age), "gender": get_args(Gender)}

    def join(self, joining: Joining) -> dict[str, Any]:
        about = joining.model_dump(exclude={"token"}) | {"consent": self.plan.consent}
        person = self._store.join(*self._room, joining.token, about)
        return self._next(person) if person else {"page": "full"}

    def rate(self, answer: Answer) -> dict[str, Any]:
        """An answer to any trial but the next changes nothing, so that sending one twice is harmless."""
        person, stored = self._store.find(answer.token), False
        if person and answer.position == person.position < len(trials := self._trials(person.slot)):
            code = self.plan.completion.code or token_hex(4).upper()
            stored = self._store.rate(person, trials, answer.score, answer.response_ms, code)
        return self.state(Caller(token=answer.token)) | {"stored": stored}

    def withdraw(self, caller: Caller) -> dict[str, Any]:
        self._store.withdraw(caller.token or "")
        return {"page": "withdrawn"}

    def withdraw_named(self, names: list[str]) -> None:
        """For the researcher, by the names in a report or by Prolific IDs."""
        tokens = self._store.tokens()
        if unknown := [name for name in names if name not in tokens]:
            raise ReenactError(f"{self._folder}: there is no participant {unknown[0]}. `export` lists them.")
        for name in names:
            self._store.withdraw(tokens[name])

    def clip(self, wanted: Wanted) -> bytes | None:
        """One side of the participant's next trial, or of the one after it."""
        person = self._store.find(wanted.token)
        if not person or wanted.position > min(person.position + 1, len(trials := self._trials(person.slot)) - 1):
            return None
        trial = trials[wanted.position]
        name = trial.method if wanted.side == "right" and trial.method else self.plan.question(trial.question).reference
        return media_path(self._folder, self._media[name][trial.clip]).read_bytes()

    def _next(self, person: Participant) -> dict[str, Any]:
        if code := person.completion_code:
            from_prolific = person.prolific_pid and self.plan.completion.code
            link = self.plan.completion.return_url or (
                _PROLIFIC_RETURN + quote(code, safe="") if from_prolific else None
            )
            return {"page": "done", "token": person.token, "code": code, "link": link}
        trials = self._trials(person.slot)
        trial = trials[person.position]
        question = self.plan.question(trial.question)
        told = (
            trial.told and f"This trial checks your attention. Choose {trial.told}, {self.plan.scale[trial.told - 1]}."
        )
        return {
            "page": "trial",
            "token": person.token,
            "position": person.position,
            "total": len(trials) - 1,
            "question": told or question.text,
            "topic": question.text,
            "left": _LEFT[question.reference],
            "scale": self.plan.scale,
            "instructions": None if person.position else self.plan.instructions,
        }


@contextmanager
def opened_study(folder: Path, database: str | None = None) -> Iterator[Running]:
    """Everything that could go wrong is checked here, before anyone starts."""
    plan = load_plan(folder)
    media, url = checked_media(folder, plan), schema.database_url(folder, database)
    if os.environ.get("SPACE_ID") and url.get_backend_name() == "sqlite":
        raise ReenactError(
            f"{folder}: a Space's disk is wiped at each restart, and the ratings with it. "
            "Give a PostgreSQL --database, or set the secret REENACT_STUDY_DATABASE."
        )
    elsewhere = schema.described(url) != str(local := (folder / schema.DATABASE_FILE).resolve())
    if elsewhere and local.exists():
        with schema.opened_database(sa.URL.create("sqlite", database=str(local))) as engine, engine.connect() as ours:
            if ours.scalar(sa.select(schema.ratings.c.position).limit(1)) is not None:
                raise ReenactError(f"{local}: this holds ratings already. Leave out --database, or move the file away.")
    with schema.opened_database(url) as engine:
        store = Store(engine, plan.meaning() | {"media": media}, folder / PLAN_FILE)
        if elsewhere:
            (folder / schema.ELSEWHERE_FILE).write_text(schema.described(url) + "\n", "utf-8")
        yield Running(folder, plan, media, store)
