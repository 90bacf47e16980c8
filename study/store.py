"""What happens to the database while a study runs. Each call is one transaction, committed before it returns."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import asdict, dataclass
from datetime import UTC, datetime, timedelta
from threading import Lock
from typing import Any

import sqlalchemy as sa

from reenact.errors import ReenactError
from study.schedule import Trial
from study.schema import SCHEMA_VERSION, has_ratings, holds_study, metadata, participants, ratings, study, unusable

_DONE = sa.select(sa.func.count()).where(ratings.c.participant == participants.c.id).scalar_subquery()
_PERSON = sa.select(*participants.c["id", "token", "slot", "prolific_pid", "completion_code"], _DONE.label("position"))
_LOCK = study.update().values(id=1)


@dataclass(frozen=True)
class Participant:
    id: int
    token: str
    slot: int
    prolific_pid: str | None
    completion_code: str | None
    position: int  # of their next trial


def _now() -> datetime:
    return datetime.now(UTC).replace(tzinfo=None)


def check_meaning(connection: sa.Connection, meaning: dict[str, Any], where: object) -> bool:
    """Whether ratings exist. If they do, any part of `meaning` that differs from theirs is refused."""
    if not has_ratings(connection):
        return False
    stored = connection.scalar(sa.select(study.c.meaning))
    for name, value in meaning.items():
        if stored.get(name) != value:
            was = "" if name == "media" else f" It was {json.dumps(stored.get(name), ensure_ascii=False)}."
            raise ReenactError(
                f"{where}: `{name}` has changed since the first rating, which would alter what ratings mean.{was} "
                "Change it back, or start a new study."
            )
    return True


class Store:
    def __init__(self, engine: sa.Engine, meaning: dict[str, Any], where: object) -> None:
        self._engine, self._meaning, self._where = engine, meaning, where
        # SQLite has one writer, and the others would poll for it with sleeps.
        self._turn = Lock() if engine.name == "sqlite" else nullcontext()
        with self._transaction() as connection:
            if engine.name == "sqlite":
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # so that a report never holds up a rating
            metadata.create_all(connection)
            if not holds_study(connection):
                connection.execute(study.insert().values(id=1, schema_version=SCHEMA_VERSION, meaning={}, withdrawn=0))
            connection.execute(_LOCK)  # or another server could store the first rating between the next two lines
            if not check_meaning(connection, meaning, where):
                connection.execute(study.update().values(meaning=meaning))

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        try:
            with self._turn, self._engine.connect() as connection:
                yield connection
                connection.commit()
        except sa.exc.IntegrityError:
            raise
        except sa.exc.SQLAlchemyError as error:
            raise unusable(self._engine.url, error) from None

    def _check_current(self, connection: sa.Connection) -> None:
        """Until there is a rating, a second server may replace the plan. Call this after a write, which locks."""
        if connection.scalar(sa.select(study.c.meaning).with_for_update(read=True)) != self._meaning:
            raise ReenactError(f"{self._where}: another server has started with a changed plan. Stop this one.")

    def find(self, token: str | None, prolific_pid: str | None = None) -> Participant | None:
        with self._transaction() as connection:
            return _find(connection, token, prolific_pid)

    def has_room(self, slots: int, dropout_minutes: float) -> bool:
        with self._transaction() as connection:
            return _free_slot(connection, slots, dropout_minutes) is not None

    def join(
        self, slots: int, dropout_minutes: float, token: str, columns: dict[str, str | None]
    ) -> Participant | None:
        """The participant, new or known; None if the study is full."""
        with self._transaction() as connection:
            connection.execute(_LOCK)  # so that two newcomers never get one slot
            self._check_current(connection)
            if known := _find(connection, token, columns["prolific_pid"]) or _find(connection, token):
                return known
            if (slot := _free_slot(connection, slots, dropout_minutes)) is None:
                return None
            times = dict.fromkeys(("joined_at", "seen_at"), _now())
            connection.execute(participants.insert(), {"token": token, "slot": slot, **times, **columns})
            return _find(connection, token)

    def rate(self, person: Participant, trials: Sequence[Trial], score: int, response_ms: int, code: str) -> bool:
        """Store the answer to their next trial, and `code` if it is the last. False if it has been answered already."""
        row = {"participant": person.id, "position": person.position, **asdict(trials[person.position])}
        update = {"seen_at": (now := _now()), "completion_code": code if person.position == len(trials) - 1 else None}
        try:
            with self._transaction() as connection:
                connection.execute(
                    ratings.insert(), row | {"score": score, "response_ms": response_ms, "rated_at": now}
                )
                self._check_current(connection)
                connection.execute(participants.update().where(participants.c.id == person.id), update)
        except sa.exc.IntegrityError:  # a second click or tab got there first, or they have just withdrawn
            return False
        return True

    def withdraw(self, token: str) -> None:
        with self._transaction() as connection:
            delete_participants(connection, [token])


def delete_participants(connection: sa.Connection, tokens: Sequence[str]) -> None:
    """This commits, and so ends the transaction."""
    if count := connection.execute(participants.delete().where(participants.c.token.in_(tokens))).rowcount:
        connection.execute(study.update().values(withdrawn=study.c.withdrawn + count))
    connection.commit()
    if connection.engine.name == "sqlite":
        connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the rows


def _find(connection: sa.Connection, token: str | None, prolific_pid: str | None = None) -> Participant | None:
    """Prolific's ID comes first: the token may be that of the last person at this browser."""
    match = participants.c.prolific_pid == prolific_pid if prolific_pid else participants.c.token == (token or "")
    row = connection.execute(_PERSON.where(match)).first()
    return Participant(**row._asdict()) if row else None


def _free_slot(connection: sa.Connection, slots: int, dropout_minutes: float) -> int | None:
    """The first slot in which nobody has finished or is at work."""
    recent = participants.c.seen_at > _now() - timedelta(minutes=dropout_minutes)
    taken = set(
        connection.scalars(sa.select(participants.c.slot).where(recent | participants.c.completion_code.is_not(None)))
    )
    return next((slot for slot in range(slots) if slot not in taken), None)
