"""Deleting participants at the researcher's command."""

from pathlib import Path

import sqlalchemy as sa

from reenact.plumbing.errors import ReenactError
from study.collect.opening import stored_study
from study.collect.schema import label, participants
from study.collect.store import delete_participants


def withdraw_named(folder: Path, database: str | None, names: list[str]) -> None:
    """By the names in a report, or by Prolific IDs. If one is unknown, nobody is deleted."""
    with stored_study(folder, database) as connection:
        if connection is None:
            raise ReenactError(f"{folder}: nobody has taken part in this study. Check the folder's name.")
        rows = connection.execute(sa.select(participants)).all()
        tokens = {row.prolific_pid: row.token for row in rows} | {label(row.id): row.token for row in rows}
        if unknown := [name for name in names if name not in tokens]:
            raise ReenactError(
                f"{folder}: there is no participant {unknown[0]}, so nobody was deleted. "
                "`reenact-study export` lists them."
            )
        delete_participants(connection, [tokens[name] for name in names])
