"""Read and write whole episodes' rows for a worker, at less cost than through the ORM."""

from collections.abc import Iterable
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField, FloatField, IntegerField

from aftermath import sql
from aftermath.runs.models import Configuration, Episode, Evidence, Job, Receipt, Run
from aftermath.suites.models import Case, Suite

# A spec may hold long prompts or name thousands of cases, so it is read only on first use.
_RUN = tuple(field.attname for field in Run._meta.concrete_fields if field.name not in ("spec", "needs"))
_PLACE = ("run_id", "job_id", "case_id", "configuration_id", "repeat")
_RESULT = [
    field
    for field in Episode._meta.concrete_fields
    if not (field.primary_key or field.generated or field.attname in _PLACE)
]
_CONVERTED = [field for field in _RESULT if not isinstance(field, BooleanField | FloatField | IntegerField)]


def episodes_of(job: Job) -> list[Episode]:
    """Load a job's episodes, each with its run, its configuration, and its case with that suite's digest."""
    if not (episodes := sql.load(Episode, job_id=job.pk)):
        return []
    (run,), (case,) = sql.load(Run, _RUN, id=job.run_id), sql.load(Case, id=episodes[0].case_id)
    (case.suite,) = sql.load(Suite, only=("id", "digest"), id=case.suite_id)
    for episode in episodes:
        episode.run, episode.case = run, case
        (episode.configuration,) = sql.load(Configuration, id=episode.configuration_id)
    return episodes


def _result(episode: Episode) -> dict[str, Any]:
    database = connections[DEFAULT_DB_ALIAS]
    values = {field.attname: getattr(episode, field.attname) for field in _RESULT}
    return values | {field.attname: field.get_db_prep_save(values[field.attname], database) for field in _CONVERTED}


def store(episode: Episode, packed: bytes) -> None:
    """Store an episode's summary and evidence, and delete the receipts that the evidence replaces.

    Call it within a transaction.
    """
    sql.update(Episode, _result(episode), id=episode.pk)
    sql.put(Evidence, episode.pk, "packed", packed)
    sql.delete(Receipt, episode_id=episode.pk)


def add_pending(places: Iterable[tuple[int, int, int, int, int]]) -> int:
    """Add an episode for each run, job, case, configuration and repeat, and say how many."""
    blank = _result(Episode())
    rows = [(*place, *blank.values()) for place in places]
    sql.insert_many(Episode, [*_PLACE, *blank], rows)
    return len(rows)
