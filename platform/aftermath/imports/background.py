"""Carrying out an Import on a worker. Doing it twice is harmless, so a lease only saves work."""

import io
import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial

from aftermath import leasing, shutdown
from aftermath.database import writing
from aftermath.imports import drafts, reports, sabotaging, submitting
from aftermath.imports.models import FailedEpisode, Import, ImportKind
from aftermath.imports.replaying import Replay, Stage, replay
from aftermath.runs.models import SHARED_QUEUE, Run, RunState
from aftermath.suites import agentdojo
from aftermath.suites.admitting import take
from aftermath.suites.library import ProofFailed, built_in
from aftermath.suites.models import BULK, Suite
from aftermath.suites.reproving import cases_awaiting_a_jail, up_to_date
from aftermath_runners.approvers import CAREFUL
from aftermath_runners.proof.cases import Progress
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.problems import BadInput, PastLimit, Problem, Unclear
from aftermath_suites.readers.archives import Found, in_stream
from aftermath_suites.text import shorten

log = logging.getLogger(__name__)

# Only progress renews an import's lease, so it is longer than a job's.
LEASE_SECONDS = 90
MOST_ATTEMPTS = 3
_REPORT_SECONDS = 0.5
_EXPIRY_SECONDS = 600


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
    try:
        if wanted.attempt > MOST_ATTEMPTS:
            raise BadInput(f"its worker died {MOST_ATTEMPTS} times")
        if wanted.kind == ImportKind.SABOTAGE:
            result, misses = Replay(), _sabotage(wanted)
        else:
            (result, wanted.outcome), misses = _work(wanted, partial(_stage, wanted)), []
    except Exception as error:
        # A worker that stops takes its worlds away, which is no fault of the import.
        if shutdown.stopping.is_set():
            leasing.release(wanted, attempt=wanted.attempt - 1)
        else:
            _refuse(wanted, error)
    else:
        # The uploader of a list may yet want another of its columns.
        listing = wanted.found["list"]
        _close(wanted, result, misses, keep_files=bool(listing and len(listing["columns"]) > 1))


def _refuse(wanted: Import, error: Exception) -> None:
    if isinstance(error, BadInput | ProofFailed):
        wanted.outcome = "Nothing was imported."
    else:
        log.error("%s failed", wanted, exc_info=error)
        error, wanted.outcome = BadInput(f"Aftermath failed: {error!r}"), "The import failed."
    if wanted.kind == ImportKind.SABOTAGE:
        wanted.outcome = "The sabotage failed."
    if wanted.kind != ImportKind.SUITE:
        _close(wanted, Replay(problems=list(error.problems)))
        return
    fault = "failed its proof" if isinstance(error, ProofFailed) else "cannot be used as it is"
    wanted.outcome = (
        f"The suite {'is past a limit' if isinstance(error, PastLimit) else fault}, and is not in the library."
    )
    if isinstance(error, Unclear):
        wanted.outcome = "It is not stored yet, and needs a choice."
        question = {"field": error.field, "cause": error.question.cause, "options": error.options}
        wanted.result = json.dumps({"question": question})
    _close(wanted, Replay(), reports.keep(wanted, error), keep_files=not isinstance(error, PastLimit))


def _close(wanted: Import, result: Replay, episodes: Sequence[FailedEpisode] = (), keep_files: bool = False) -> None:
    problems = json.dumps(list(map(str, result.problems)))
    with writing():
        # If two workers both finish the import, only the first result is stored.
        if Import.objects.filter(pk=wanted.pk, open=True).update(
            open=False,
            problems=problems,
            outcome=wanted.outcome,
            report=wanted.report,
            suite=wanted.suite,
            change=wanted.change,
            result=wanted.result,
        ):
            wanted.runs.set(result.runs)
            FailedEpisode.objects.bulk_create(episodes, batch_size=100)
            if wanted.kind in (ImportKind.SUITE, ImportKind.DRAFT) and wanted.suite:
                sabotaging.ask_for(wanted.suite, wanted.created_by)
            if not keep_files:
                wanted.uploads.all().delete()


def _work(wanted: Import, stage: Stage) -> tuple[Replay, str]:
    if wanted.kind == ImportKind.SUITE:
        with stage(f"Reading {wanted.name}") as progress:
            progress(0, 0)
            loaded = submitting.loaded(wanted.name, submitting.files_of(wanted), submitting.Wishes.of(wanted))
            submitting.ask_about_name(wanted, loaded)
        with stage(f"Proving {loaded.suite.name}") as progress:
            submitting.note_result(wanted, take(loaded, progress, submitting.owns(wanted.created_by, loaded)))
        return Replay(), wanted.outcome
    if wanted.kind == ImportKind.DRAFT:
        submitting.note_result(wanted, drafts.carry_out(wanted, stage))
        return Replay(), wanted.outcome
    if wanted.kind == ImportKind.BUILT_IN:
        return Replay(problems=list(_prove_built_in(stage))), "The built-in suites have been through their proofs."
    if wanted.kind == ImportKind.AGENTDOJO:
        for name in agentdojo.NAMES:
            with stage(f"Proving {name}@{wanted.version}") as progress:
                agentdojo.install(agentdojo.named(name, wanted.version), progress)
        return Replay(), f"AgentDojo's four suites are stored at {wanted.version}."
    result = replay(_files(wanted), wanted.mediators.splitlines(), CAREFUL, SHARED_QUEUE, stage, wanted.created_by)
    return result, result.outcome


def _sabotage(wanted: Import) -> list[FailedEpisode]:
    if wanted.suite is None:
        raise BadInput("its suite was deleted")
    with _stage(wanted, f"Sabotaging {wanted.name}") as progress:
        score = sabotaging.score_of(wanted.suite, _giving_way(progress), sabotaging.WORKER_SECONDS)
    # A worker that stops takes its worlds away, and what is left of the score would mislead.
    if shutdown.stopping.is_set():
        raise BadInput("its worker stopped")
    return sabotaging.keep(wanted, score)


def _prove_built_in(stage: Stage) -> Iterator[Problem]:
    """Prove the built-in suites, and any upload that awaited a jail, and yield their problems."""
    uploads = Suite.objects.filter(uploaded=True, pk__in=cases_awaiting_a_jail().values("suite")).defer(*BULK)
    proofs = {name: partial(built_in, name) for name in built_in_paths()}
    proofs |= {str(suite): partial(up_to_date, suite) for suite in uploads}
    for name, prove in proofs.items():
        try:
            with stage(f"Proving {name}") as progress:
                prove(_giving_way(progress))
        except (BadInput, ProofFailed) as error:
            if shutdown.stopping.is_set():
                raise
            log.error("%s failed its proof: %r", name, str(error))
            yield from error.problems


def _giving_way(progress: Progress) -> Progress:
    """Wrap a progress callback so that proofs take only a quarter of a worker's time while a run shares it.

    Nobody waits for these proofs, or for sabotage.
    """
    resumed = time.thread_time()

    def report(done: int, total: int) -> None:
        nonlocal resumed
        progress(done, total)
        if (worked := time.thread_time() - resumed) > _REPORT_SECONDS / 2:
            if Run.objects.filter(state=RunState.RUNNING).exists():
                time.sleep(min(3 * worked, LEASE_SECONDS / 10))
            resumed = time.thread_time()

    return report


def _files(wanted: Import) -> Iterator[Found]:
    for key in wanted.uploads.order_by("pk").values_list("pk", flat=True):
        upload = wanted.uploads.get(pk=key)
        yield from in_stream(upload.name, io.BytesIO(upload.data))


@contextmanager
def _stage(wanted: Import, title: str) -> Iterator[Progress]:
    reported = 0.0

    def report(done: int, total: int) -> None:
        nonlocal reported
        if time.time() - reported > _REPORT_SECONDS or (done == total and (total or not reported)):
            reported = time.time()
            leasing.renew(wanted, LEASE_SECONDS, stage=shorten(title), done=done, total=total)

    yield report
