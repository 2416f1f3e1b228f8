"""The statements that a worker runs for every episode, as raw SQL.

The ORM takes ten times longer to compose one of these than the database takes to run it. Anything that runs less often
uses the ORM, apart from the upkeep that it cannot express, such as VACUUM. A keyword argument of a query is a column
that must equal its value.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BooleanField, JSONField, Model

from aftermath.database import JSONText, current, turn_to_write
from aftermath_runners.status import Status

M = TypeVar("M", bound=Model)
Columns = Mapping[str, object]

_STILL_HELD = "id = %s AND attempt = %s AND lease > 0"
_CLAIM_LOCK = 0xAF7E5
_READERS: dict[type, Any] = {BooleanField: bool, JSONField: json.loads, JSONText: json.loads}


def _execute(statement: str, values: Sequence[Any]) -> Any:
    """Run a statement, and return its cursor. On SQLite, Django's cursor would cost more than the statement."""
    database = current()
    if database.vendor == "sqlite" and database.connection and not database.queries_logged:
        database.validate_no_broken_transaction()
        return database.connection.execute(statement.replace("%s", "?"), values)
    cursor = database.cursor()
    cursor.execute(statement, values)
    return cursor


def _select(statement: str, *values: Any) -> list[Any]:
    with current().wrap_database_errors:
        return list(_execute(statement, values).fetchall())


def _change(statement: str, *values: Any) -> bool:
    with turn_to_write(), current().wrap_database_errors:
        return bool(_execute(statement, values).rowcount)


def _each(pattern: str, columns: Iterable[str], separator: str = ", ") -> str:
    return separator.join(map(pattern.format, columns))


def _where(equal: Columns) -> str:
    return _each('"{}" = %s', equal, " AND ") or "1 = 1"


def values(model: type[Model], *columns: str, **equal: object) -> list[Any]:
    """Return some columns of the rows that match, in no order."""
    return _select(f"SELECT {', '.join(columns)} FROM {model._meta.db_table} WHERE {_where(equal)}", *equal.values())


def count(model: type[Model], **equal: object) -> int:
    return int(values(model, "COUNT(*)", **equal)[0][0])


def load(model: type[M], only: tuple[str, ...] = (), **equal: object) -> list[M]:
    """Return the rows that match, in the order of their keys."""
    return _load(model, only, f"{_where(equal)} ORDER BY id", *equal.values())


def _load(model: type[M], only: tuple[str, ...], where: str, *given: object) -> list[M]:
    statement, names, readers = _reading(model, only)
    rows = list(map(list, _select(f"{statement} WHERE {where}", *given)))
    for row in rows:
        for index, read in readers:
            row[index] = None if row[index] is None else read(row[index])
    return [model.from_db(DEFAULT_DB_ALIAS, names, row) for row in rows]


@cache
def _reading(model: type[Model], only: tuple[str, ...]) -> tuple[str, frozenset[str], list[tuple[int, Any]]]:
    """Compose a model's SELECT, and return it with its column names and the conversions that some of them need.

    Times, which each database spells in its own way, are left to be read on first use.
    """
    fields = [
        field
        for field in model._meta.concrete_fields
        if (field.attname in only or not only) and field.get_internal_type() != "DateTimeField"
    ]
    names = [field.attname for field in fields]
    readers = [(index, _READERS[type(field)]) for index, field in enumerate(fields) if type(field) in _READERS]
    return f"""SELECT {_each('"{}"', names)} FROM {model._meta.db_table}""", frozenset(names), readers


def update(model: type[Model], columns: Columns, **equal: object) -> bool:
    """Set columns of the rows that match, and say whether any did."""
    return _update(model, columns, _where(equal), *equal.values())


def _update(model: type[Model], columns: Columns, where: str, *given: object) -> bool:
    statement = f'UPDATE {model._meta.db_table} SET "' + '" = %s, "'.join(columns) + f'" = %s WHERE {where}'
    return _change(statement, *columns.values(), *given)


def put(model: type[Model], key: int, column: str, value: object) -> None:
    """Add or replace a row of a table that has a key and one other column."""
    name = model._meta.pk.attname
    row = f"INSERT INTO {model._meta.db_table} ({name}, {column}) VALUES (%s, %s)"
    _change(f"{row} ON CONFLICT ({name}) DO UPDATE SET {column} = excluded.{column}", key, value)


def insert_many(model: type[Model], columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    names, marks = _each('"{}"', columns), _each("%s", columns)
    with current().cursor() as cursor:
        cursor.executemany(f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks})", rows)


def delete(model: type[Model], **equal: object) -> None:
    _change(f"DELETE FROM {model._meta.db_table} WHERE {_where(equal)}", *equal.values())


def update_if_held(model: type[Model], key: int, attempt: int, columns: Columns) -> bool:
    """Set columns of a leased row, only if it is still held under this attempt."""
    return _update(model, columns, _STILL_HELD, key, attempt)


def insert_if_held(job_id: int, attempt: int, model: type[Model], columns: Columns) -> bool:
    """Add a row, in one statement, only if a job is still held under this attempt."""
    row = f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) SELECT {_each('%s', columns)}"
    return _change(f"{row} FROM runs_job WHERE {_STILL_HELD}", *columns.values(), job_id, attempt)


def lock_claims() -> None:
    """Make all claims take turns until this transaction ends, as SQLite's one writer does anyway."""
    if current().vendor == "postgresql":
        _select("SELECT pg_advisory_xact_lock(%s)", _CLAIM_LOCK)


def live_jobs(now: float) -> list[tuple[str, int, int, int]]:
    """Return, for each agent and run, the number of jobs with a live lease and the most lapses of any."""
    return _select("SELECT agent, run_id, COUNT(*), MAX(lapses) FROM runs_job WHERE lease > %s GROUP BY 1, 2", now)


def free_jobs(job: type[M], run_id: int, now: float, without_agents: Sequence[str], most: int) -> list[M]:
    """Return a run's first open jobs that have no live lease."""
    free = f"run_id = %s AND open = %s AND lease <= %s{' AND agent <> %s' * len(without_agents)}"
    return _load(job, (), f"{free} ORDER BY lease, id LIMIT %s", run_id, True, now, *without_agents, most)


def agents_of(run_id: int) -> list[str]:
    joined = "runs_configuration JOIN runs_run_configurations ON configuration_id = runs_configuration.id"
    return [agent for (agent,) in _select(f"SELECT DISTINCT agent FROM {joined} WHERE run_id = %s", run_id)]


def close_job_if_done(job_id: int) -> None:
    left = "SELECT 1 FROM runs_episode WHERE job_id = %s AND status = %s AND NOT held"
    unreviewed = "SELECT 1 FROM runs_review WHERE job_id = %s AND opinion = 'pending'"
    closing = f"UPDATE runs_job SET open = EXISTS ({left}) OR EXISTS ({unreviewed}) WHERE id = %s"
    _change(closing, job_id, Status.PENDING, job_id, job_id)


def has_work(run_id: int) -> bool:
    """Say whether a run has an open job, or an episode that waits for a person."""
    jobs = "SELECT 1 FROM runs_job WHERE run_id = %s AND open = %s"
    waiting = "SELECT 1 FROM runs_episode WHERE run_id = %s AND status = %s AND NOT held"
    return bool(_select(f"SELECT EXISTS ({jobs}) OR EXISTS ({waiting})", run_id, True, run_id, Status.WAITING)[0][0])


def spend(run_id: int, cost: float | None, tokens: int | None) -> None:
    """Add to a run's totals. One unknown amount makes its total unknown for good."""
    totals = "spent_cost = spent_cost + %s, spent_tokens = spent_tokens + %s"
    _change(f"UPDATE runs_run SET {totals} WHERE id = %s", cost, tokens, run_id)
