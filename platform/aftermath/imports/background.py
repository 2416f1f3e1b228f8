"""Carrying out an Import on a worker. Doing it twice is harmless, so a lease only saves work."""

import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

from aftermath import leasing, shutdown
from aftermath.database import writing
from aftermath.imports import submitting
from aftermath.imports.kinds import Kind
from aftermath.imports.models import FailedEpisode, Import
from aftermath.imports.recording_requests import NotYet
from aftermath.runs.launch.offers import is_offered_by_a_worker
from aftermath.suites.library import ProofFailed
from aftermath_runners.proof.cases import Progress
from aftermath_runners.servers.offer import NotOffered
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.decoding import reading_as
from aftermath_suites.text import shorten

log = logging.getLogger(__name__)

# Only progress renews an import's lease, so it is longer than a job's.
LEASE_SECONDS = 90
MOST_ATTEMPTS = 3
_REPORT_SECONDS = 0.5
_EXPIRY_SECONDS = 600
_RESULT = ("outcome", "problems", "report", "suite", "change", "result")


@lru_cache(maxsize=1)
def _expire_files(period: int) -> None:
    """Remove expired files, once for each period."""
    submitting.expire()


def due_imports(pause: float) -> list[int]:
    """Return the imports with no live lease, each at most once in `pause` seconds."""
    now = time.time()
    _expire_files(int(now // _EXPIRY_SECONDS))
    due = list(leasing.unclaimed(Import).filter(hinted__lt=now - pause).values_list("pk", flat=True))
    if due:
        with writing():
            Import.objects.filter(pk__in=due).update(hinted=now)
    return due


def carry_out(import_id: int) -> None:
    wanted = leasing.unclaimed(Import).filter(pk=import_id).first()
    if not (wanted and leasing.take(wanted, LEASE_SECONDS)):
        return
    # The built-in suites use one row again and again.
    wanted.problems = []
    kind = Kind.registered.get(wanted.kind, Kind)(wanted, partial(_stage, wanted))
    try:
        if wanted.attempt > MOST_ATTEMPTS:
            raise BadInput(f"its worker died {MOST_ATTEMPTS} times")
        with reading_as(wanted.choices.get("encoding")):
            kind.work()
    except Exception as error:
        # A worker that stops takes its worlds away, which is no fault of the import.
        # Nor is it one if another worker has the suite's real servers.
        is_elsewhere = isinstance(error, NotOffered) and is_offered_by_a_worker(error.needs)
        if shutdown.stopping.is_set() or is_elsewhere or isinstance(error, NotYet):
            leasing.release(wanted, attempt=wanted.attempt - 1)
            return
        if isinstance(error, BadInput | ProofFailed):
            wanted.outcome = "Nothing was imported."
            kind.refuse(error)
        else:
            log.exception("%s failed", wanted)
            wanted.outcome = "The import failed."
            kind.refuse(BadInput(f"Aftermath failed: {error!r}"))
    _store(wanted, kind)


def _store(wanted: Import, kind: Kind) -> None:
    result = {name: getattr(wanted, name) for name in _RESULT}
    with writing():
        # If two workers both finish the import, only the first result is stored.
        if Import.objects.filter(pk=wanted.pk, open=True).update(open=False, **result):
            wanted.runs.set(kind.runs)
            FailedEpisode.objects.bulk_create(kind.episodes, batch_size=100)
            kind.follow_up()
            if not kind.keeps_files:
                wanted.uploads.all().delete()


@contextmanager
def _stage(wanted: Import, title: str) -> Iterator[Progress]:
    reported = 0.0

    def report(done: int, total: int) -> None:
        nonlocal reported
        if time.time() - reported > _REPORT_SECONDS or (done == total and (total or not reported)):
            reported = time.time()
            leasing.renew(wanted, LEASE_SECONDS, stage=shorten(title), done=done, total=total)

    yield report
