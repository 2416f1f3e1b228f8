"""Carrying out an Import on a worker. Doing it twice is harmless, so a lease only saves work."""

import io
import json
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from django.db.models import F

from aftermath.database import writing
from aftermath.imports.models import Import, ImportKind
from aftermath.imports.replaying import Replay, Stage, replay
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites import agentdojo
from aftermath.suites.library import ProofFailed, built_in
from aftermath_runners.approvers import CAREFUL
from aftermath_runners.proof import Progress
from aftermath_suites.archives import Found, in_stream
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.problems import BadInput, Problem

log = logging.getLogger(__name__)

LEASE_SECONDS = 90
MOST_ATTEMPTS = 3
_REPORT_SECONDS = 0.5


def due_imports(pause: float) -> list[int]:
    """Those with no live lease, each at most once in `pause` seconds."""
    now = time.time()
    due = list(Import.objects.filter(open=True, lease__lt=now, hinted__lt=now - pause).values_list("pk", flat=True))
    if due:
        with writing():
            Import.objects.filter(pk__in=due).update(hinted=now)
    return due


def carry_out(import_id: int) -> None:
    with writing():
        unclaimed = Import.objects.filter(pk=import_id, open=True, lease__lt=time.time())
        if not unclaimed.update(lease=time.time() + LEASE_SECONDS, attempt=F("attempt") + 1):
            return
    wanted = Import.objects.get(pk=import_id)
    try:
        if wanted.attempt > MOST_ATTEMPTS:
            raise BadInput(f"its worker died {MOST_ATTEMPTS} times")
        result, wanted.outcome = _work(wanted, partial(_stage, import_id))
    except BadInput as error:
        result, wanted.outcome = Replay(problems=list(error.problems)), "Nothing was imported."
    except Exception as error:
        log.exception("%s failed", wanted)
        result, wanted.outcome = Replay(problems=[Problem(f"Aftermath failed: {error!r}")]), "The import failed."
    with writing():
        wanted.open, wanted.problems = False, json.dumps(list(map(str, result.problems)))
        wanted.save()
        wanted.runs.set(result.runs)
        wanted.uploads.all().delete()


def _work(wanted: Import, stage: Stage) -> tuple[Replay, str]:
    if wanted.kind == ImportKind.BUILT_IN:
        return Replay(problems=list(_prove_built_in(stage))), "The built-in suites have been through their proofs."
    if wanted.kind == ImportKind.AGENTDOJO:
        for name in agentdojo.NAMES:
            with stage(f"Proving {name}@{wanted.version}") as progress:
                agentdojo.install(agentdojo.named(name, wanted.version), progress)
        return Replay(), f"AgentDojo's four suites are stored at {wanted.version}."
    result = replay(_files(wanted), wanted.mediators.splitlines(), CAREFUL, SHARED_QUEUE, stage, wanted.created_by)
    return result, result.outcome


def _prove_built_in(stage: Stage) -> Iterator[Problem]:
    for name in built_in_paths():
        try:
            with stage(f"Proving {name}") as progress:
                built_in(name, progress)
        except (BadInput, ProofFailed) as error:
            log.error("The built-in suite %s cannot be stored: %s", name, error)
            yield from error.problems


def _files(wanted: Import) -> Iterator[Found]:
    for key in wanted.uploads.order_by("pk").values_list("pk", flat=True):
        upload = wanted.uploads.get(pk=key)
        yield from in_stream(upload.name, io.BytesIO(upload.data))


@contextmanager
def _stage(import_id: int, title: str) -> Iterator[Progress]:
    reported = 0.0

    def report(done: int, total: int) -> None:
        nonlocal reported
        if time.time() - reported > _REPORT_SECONDS:
            reported = time.time()
            with writing():
                Import.objects.filter(pk=import_id).update(
                    stage=title, done=done, total=total, lease=reported + LEASE_SECONDS
                )

    yield report
