"""The kinds of import. To add one, subclass `Kind` with the name that its rows will have."""

import io
import logging
import time
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

from aftermath import shutdown
from aftermath.imports import drafts, recording_requests, reports, sabotaging, submitting
from aftermath.imports.models import FailedEpisode, Import, ImportKind
from aftermath.imports.replaying import Stage, replay
from aftermath.runs.models import SHARED_QUEUE, Run, RunState
from aftermath.suites import agentdojo
from aftermath.suites.admitting import take
from aftermath.suites.deferred import prove_the_rest
from aftermath.suites.library import ProofFailed, built_in
from aftermath.suites.models import BULK, Suite
from aftermath.suites.reproving import cases_awaiting_a_jail, up_to_date
from aftermath_runners.approvers import UNATTENDED
from aftermath_runners.proof.cases import Progress
from aftermath_suites.built_in import built_in_paths
from aftermath_suites.problems import BadInput, PastLimit, Unclear
from aftermath_suites.traces.reading import Input

log = logging.getLogger(__name__)

_WORK_SECONDS = 0.25
_LONGEST_REST = 9


class Kind:
    """Carries out one import. What it sets on the row `wanted`, and on itself, is stored when it ends."""

    registered: ClassVar[dict[str, type["Kind"]]] = {}

    def __init_subclass__(cls, name: str) -> None:
        Kind.registered[name] = cls

    def __init__(self, wanted: Import, stage: Stage) -> None:
        self.wanted, self.stage = wanted, stage
        self.runs: Sequence[Run] = ()
        self.episodes: Sequence[FailedEpisode] = ()
        self.keeps_files = False

    def work(self) -> None:
        """Do the import, and set its outcome. Raises BadInput or ProofFailed to refuse it."""
        raise BadInput(f"this worker's release knows no import of the kind {self.wanted.kind!r}")

    def refuse(self, error: BadInput | ProofFailed) -> None:
        """Record why the work failed. The row already has an outcome that says so in general terms."""
        self.wanted.problems = list(map(str, error.problems))

    def follow_up(self) -> None:
        """Queue any further work, in the transaction that stores the result."""


class Logs(Kind, name=ImportKind.LOGS):
    def work(self) -> None:
        wanted = self.wanted
        result = replay(
            self._files(), wanted.mediators.splitlines(), UNATTENDED, SHARED_QUEUE, self.stage, wanted.created_by
        )
        self.runs, wanted.outcome, wanted.problems = result.runs, result.outcome, list(map(str, result.problems))
        wanted.result = {"warnings": result.warnings}

    def _files(self) -> Iterator[Input]:
        for key in self.wanted.uploads.order_by("pk").values_list("pk", flat=True):
            upload = self.wanted.uploads.get(pk=key)
            yield upload.name, io.BytesIO(upload.data)


class AgentDojoSuites(Kind, name=ImportKind.AGENTDOJO):
    def work(self) -> None:
        for name in agentdojo.NAMES:
            with self.stage(f"Proving {name}@{self.wanted.version}") as progress:
                prove_the_rest(agentdojo.install(agentdojo.named(name, self.wanted.version), progress), progress)
        self.wanted.outcome = f"AgentDojo's four suites are stored at {self.wanted.version}."


class UploadedSuite(Kind, name=ImportKind.SUITE):
    def work(self) -> None:
        wanted = self.wanted
        with self.stage(f"Reading {wanted.name}") as progress:
            progress(0, 0)
            loaded = submitting.loaded(wanted.name, submitting.files_of(wanted), submitting.Wishes.of(wanted), progress)
            submitting.ask_about_name(wanted, loaded)
        with self.stage(f"Proving {loaded.suite.name}") as progress:
            submitting.note_result(wanted, take(loaded, progress, submitting.owns(wanted.created_by, loaded)))
        # The uploader of a list may yet want another of its columns.
        listing = wanted.result["list"]
        self.keeps_files = bool(listing and len(listing["columns"]) > 1)

    def refuse(self, error: BadInput | ProofFailed) -> None:
        wanted, too_big = self.wanted, isinstance(error, PastLimit)
        fault = "failed its proof" if isinstance(error, ProofFailed) else "cannot be used as it is"
        wanted.outcome = f"The suite {'is past a limit' if too_big else fault}, and is not in the library."
        if isinstance(error, Unclear):
            wanted.outcome = "It is not stored yet, and needs a choice."
            question = {"field": error.field, "cause": error.question.cause, "options": error.options}
            wanted.result = {"question": question}
        self.episodes, self.keeps_files = reports.keep(wanted, error), not too_big

    def follow_up(self) -> None:
        _queue_sabotage(self.wanted)


class Draft(Kind, name=ImportKind.DRAFT):
    def work(self) -> None:
        carry_out = recording_requests.carry_out if recording_requests.is_recording(self.wanted) else drafts.carry_out
        submitting.note_result(self.wanted, carry_out(self.wanted, self.stage))
        self.runs = list(self.wanted.runs.all())

    def follow_up(self) -> None:
        _queue_sabotage(self.wanted)


class BuiltInSuites(Kind, name=ImportKind.BUILT_IN):
    """Proves the built-in suites, and any upload that awaited a jail."""

    def work(self) -> None:
        uploads = Suite.objects.filter(uploaded=True, pk__in=cases_awaiting_a_jail().values("suite")).defer(*BULK)
        proofs = {name: partial(built_in, name) for name in built_in_paths()}
        proofs |= {str(suite): partial(up_to_date, suite) for suite in uploads}
        for name, prove in proofs.items():
            try:
                with self.stage(f"Proving {name}") as progress:
                    prove(_giving_way(progress))
            except (BadInput, ProofFailed) as error:
                if shutdown.stopping.is_set():
                    raise
                log.error("%s failed its proof: %r", name, str(error))
                self.wanted.problems += map(str, error.problems)
        self.wanted.outcome = "The built-in suites have been through their proofs."


class Sabotage(Kind, name=ImportKind.SABOTAGE):
    def work(self) -> None:
        if self.wanted.suite is None:
            raise BadInput("its suite was deleted")
        with self.stage(f"Sabotaging {self.wanted.name}") as progress:
            score = sabotaging.score_of(self.wanted.suite, _giving_way(progress), sabotaging.WORKER_SECONDS)
        # A worker that stops takes its worlds away, and what is left of the score would mislead.
        if shutdown.stopping.is_set():
            raise BadInput("its worker stopped")
        self.episodes = sabotaging.keep(self.wanted, score)

    def refuse(self, error: BadInput | ProofFailed) -> None:
        super().refuse(error)
        self.wanted.outcome = "The sabotage failed."


def _queue_sabotage(wanted: Import) -> None:
    if wanted.suite:
        sabotaging.ask_for(wanted.suite, wanted.created_by)


def _giving_way(progress: Progress) -> Progress:
    """Wrap a progress callback so that proofs take only a quarter of a worker's time while a run shares it.

    Nobody waits for these proofs, or for sabotage.
    """
    resumed = time.thread_time()

    def report(done: int, total: int) -> None:
        nonlocal resumed
        progress(done, total)
        if (worked := time.thread_time() - resumed) > _WORK_SECONDS:
            if Run.objects.filter(state=RunState.RUNNING).exists():
                time.sleep(min(3 * worked, _LONGEST_REST))
            resumed = time.thread_time()

    return report
