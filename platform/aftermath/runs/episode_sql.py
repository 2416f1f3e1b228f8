"""Reading and writing episodes' rows for a worker, in SQL that is composed once."""

from collections.abc import Iterable
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model

from aftermath.database import change, select
from aftermath.runs.models import Configuration, Episode, Job, Run
from aftermath.suites.models import Case, Suite

M = TypeVar("M", bound=Model)

_PLACE = ("run_id", "job_id", "case_id", "configuration_id", "repeat")
_WRITTEN: list["Field[Any, Any]"] = [
    field for field in Episode._meta.concrete_fields if not (field.primary_key or field.generated)
]
_RESULT = [field for field in _WRITTEN if field.attname not in _PLACE]
_RESULT_COLUMNS = [f'"{field.column}"' for field in _RESULT]
_UPDATE = f"UPDATE runs_episode SET {' = %s, '.join(_RESULT_COLUMNS)} = %s WHERE id = %s"


@cache
def _reading(model: type[Model], only: tuple[str, ...]) -> tuple[str, list[str], list[bool]]:
    """Compose a model's SELECT, and return it with its column names and which are booleans.

    Times and JSON, which each database spells in its own way, are left to be read on first use.
    """
    kinds = {field.attname: field.get_internal_type() for field in model._meta.concrete_fields}
    names = [name for name in kinds if (name in only or not only) and kinds[name] not in ("DateTimeField", "JSONField")]
    columns = ", ".join(f'"{name}"' for name in names)
    return f"SELECT {columns} FROM {model._meta.db_table}", names, [kinds[name] == "BooleanField" for name in names]


def load(model: type[M], where: str, *values: Any, only: tuple[str, ...] = ()) -> list[M]:
    sql, names, flags = _reading(model, only)
    return [
        model.from_db(
            DEFAULT_DB_ALIAS,
            names,
            [bool(each) if flag and each is not None else each for each, flag in zip(row, flags, strict=True)],
        )
        for row in select(f"{sql} WHERE {where}", *values)
    ]


def episodes_of(job: Job) -> list[Episode]:
    """Load a job's episodes, each with its run, its configuration, and its case with that suite's digest."""
    episodes = load(Episode, "job_id = %s ORDER BY id", job.pk)
    (run,), (case,) = load(Run, "id = %s", job.run_id), load(Case, "id = %s", episodes[0].case_id)
    (case.suite,) = load(Suite, "id = %s", case.suite_id, only=("id", "digest"))
    for episode in episodes:
        episode.run, episode.case = run, case
        (episode.configuration,) = load(Configuration, "id = %s", episode.configuration_id)
    return episodes


def _result(episode: Episode) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(episode, field.attname), database) for field in _RESULT]


def store(episode: Episode, packed: bytes) -> None:
    """Store an episode's summary and evidence, and delete the receipts that the evidence replaces.

    Call it within a transaction.
    """
    change(_UPDATE, *_result(episode), episode.pk)
    replacing = "ON CONFLICT (episode_id) DO UPDATE SET packed = excluded.packed"
    change(f"INSERT INTO runs_evidence (episode_id, packed) VALUES (%s, %s) {replacing}", episode.pk, packed)
    change("DELETE FROM runs_receipt WHERE episode_id = %s", episode.pk)


def add_pending(places: Iterable[tuple[int, int, int, int, int]]) -> int:
    """Add an episode for each run, job, case, configuration and repeat, and say how many."""
    blank, columns = _result(Episode()), [*(f'"{name}"' for name in _PLACE), *_RESULT_COLUMNS]
    rows = [(*place, *blank) for place in places]
    with connection.cursor() as cursor:
        marks = ", ".join(["%s"] * len(columns))
        cursor.executemany(f"INSERT INTO runs_episode ({', '.join(columns)}) VALUES ({marks})", rows)
    return len(rows)
