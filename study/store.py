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
from study.schema import SCHEMA_VERSION, label, metadata, participants, ratings, study

_DONE = sa.select(sa.func.count()).where(ratings.c.participant == participants.c.id).scalar_subquery()
_PERSON = sa.select(*participants.c["id", "token", "slot", "prolific_pid", "completion_code"], _DONE.label("position"))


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
    if connection.scalar(sa.select(ratings.c.position).limit(1)) is None:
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
        self._engine = engine
        # SQLite has one writer, and the others would poll for it with sleeps.
        self._turn = Lock() if engine.name == "sqlite" else nullcontext()
        metadata.create_all(engine)
        with self._transaction() as connection:
            if connection.scalar(sa.select(study.c.id)) is None:
                connection.execute(study.insert().values(id=1, schema_version=SCHEMA_VERSION, meaning={}, withdrawn=0))
            if not check_meaning(connection, meaning, where):
                connection.execute(study.update().values(meaning=meaning))

    @contextmanager
    def _transaction(self) -> Iterator[sa.Connection]:
        with self._turn, self._engine.begin() as connection:
            yield connection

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
            connection.execute(study.update().values(id=1))  # a lock, so that two newcomers never get one slot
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
                connection.execute(participants.update().where(participants.c.id == person.id), update)
        except sa.exc.IntegrityError:  # a second click or tab got there first, or they have just withdrawn
            return False
        return True

    def tokens(self) -> dict[str, str]:
        """Each participant's token, by their name in reports and by their Prolific ID."""
        with self._transaction() as connection:
            rows = connection.execute(sa.select(*participants.c["id", "prolific_pid", "token"])).all()
        return {name: row.token for row in rows for name in (row.prolific_pid, label(row.id)) if name}

    def withdraw(self, token: str) -> None:
        with self._transaction() as connection:
            if connection.execute(participants.delete().where(participants.c.token == token)).rowcount:
                connection.execute(study.update().values(withdrawn=study.c.withdrawn + 1))
        if self._engine.name == "sqlite":
            with self._transaction() as connection:  # the log still holds the rows
                connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")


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
