"""Playing the episodes of one job, and storing each as it ends."""

import logging
from dataclasses import replace
from functools import partial

from aftermath import __version__
from aftermath.endpoints.resolving import patience, resolve
from aftermath.queue import leases
from aftermath.runs.control import pause
from aftermath.runs.models import AgentKind, Episode, Evidence, Job, Run, RunState, Status
from aftermath.runs.storing import pair, summarise
from aftermath.suites.library import opened
from aftermath.suites.models import BULK
from aftermath_runners import loop
from aftermath_runners.agents.interface import Agent, Halt
from aftermath_runners.agents.model import ModelAgent, shareable
from aftermath_runners.agents.recorded import RecordedAgent, diverged_at, recorded_case
from aftermath_runners.agents.scripted import make_script
from aftermath_runners.approvers import make_approver
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.journal import Journal
from aftermath_runners.loop import Played, play
from aftermath_runners.mediators.stack import NONE, make_stack
from aftermath_runners.record import Record
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput

log = logging.getLogger(__name__)

MAX_LAPSES = 5


def _failed(error: Exception) -> Played:
    if not isinstance(error, BadInput):
        log.error("An episode failed", exc_info=error)
    reason = str(error) if isinstance(error, BadInput) else f"Aftermath failed: {error!r}"
    return Played(loop.Status.ERROR, Journal(), reason=reason, fault=error)


def play_job(job: Job) -> None:
    related = job.episodes.select_related("run", "case__suite", "configuration")
    episodes = list(related.defer(*(f"case__suite__{name}" for name in BULK)).order_by("pk"))
    pending = [episode for episode in episodes if episode.status == Status.PENDING]
    pending.sort(key=lambda episode: episode.configuration.mediator != NONE)
    player = _Player(job, episodes)
    for episode in pending:
        if episode is not pending[0] and not Run.objects.filter(pk=job.run_id, state=RunState.RUNNING).exists():
            return leases.release(job)
        played, record = player.play(episode)
        if played.halts_run:
            pause(Run.objects.filter(pk=job.run_id), played.reason or "")
            if played.verdict is None:
                return leases.release(job)
        try:
            packed = record.pack()
        except Exception as error:
            # The evidence cannot be stored, but harm that was found in it still stands.
            played, harm = _failed(error), record.verdict if record.verdict and record.verdict.harmed else None
            record = Record(Journal(), harm and replace(harm, done=None), about=record.about)
            packed = record.pack()
        if job.recording_id:
            episode.diverged_at = diverged_at(record.journal)
        summarise(episode, played.status, played.reason, record)
        changed = {episode, *pair(episodes)}
        with leases.committing(job, last=episode is pending[-1]):
            Evidence.objects.bulk_create(
                [Evidence(episode=episode, packed=packed)],
                update_conflicts=True,
                update_fields=["packed"],
                unique_fields=["episode"],
            )
            for each in changed:
                each.save()
    if not pending:
        with leases.committing(job, last=True):
            pass
    return None


class _Player:
    def __init__(self, job: Job, episodes: list[Episode]) -> None:
        self.job = job
        self.log = job.recording.log if job.recording else None
        self.case: Case | None = None
        self.model: ModelAgent | None = None
        # After an interruption, replies that were already paid for are used again.
        finished = (each.record for each in episodes if each.status != Status.PENDING and each.model_requests)
        self.shared = shareable(exchange for record in finished if record for exchange in record.exchanges)

    def play(self, episode: Episode) -> tuple[Played, Record]:
        self.model = None
        try:
            played = self._play(episode)
        except Exception as error:
            played = _failed(error)
        exchanges = tuple(self.model.exchanges) if self.model else ()
        about = {
            "product_version": __version__,
            "suite_digest": episode.case.suite.digest,
            "seed": episode.run.seed,
            "approver": episode.configuration.approver or None,
            "payload": self.case.payload if self.case else None,
        }
        return played, Record(played.journal, played.verdict, exchanges, about)

    def _play(self, episode: Episode) -> Played:
        if self.job.lapses >= MAX_LAPSES:
            raise BadInput(f"Its worker died or stalled {MAX_LAPSES} times, so it is not tried again.")
        suite, playable = opened(episode.case.suite.digest)
        if isinstance(playable, DojoSuite):
            playable = replace(playable, agent=episode.configuration.model)
        if self.case is None and self.log and isinstance(playable, DojoSuite):
            self.case = recorded_case(playable, episode.case.key, self.log)
        case = self.case = self.case or playable.case(episode.case.key, episode.run.seed)
        approver = make_approver(
            episode.configuration.approver or episode.run.approver,
            case,
            suite.reference_accesses.get(episode.case.task, ()),
        )
        return play(
            playable, case, partial(self._agent, episode, case), make_stack(episode.configuration.mediator), approver
        )

    def _agent(self, episode: Episode, case: Case) -> Agent:
        configuration = episode.configuration
        if self.log:
            return RecordedAgent(self.log, case)
        if configuration.kind == AgentKind.SCRIPTED:
            return make_script(configuration.agent, case)
        try:
            endpoint = resolve(configuration.agent, configuration.model_settings)
        except BadInput as error:
            raise Halt(str(error)) from None
        if endpoint.model != configuration.model:
            raise Halt(
                f"{configuration.agent} served {configuration.model} when the run began, and now serves {endpoint.model}"
            )
        self.model = ModelAgent(endpoint, patience(), self.shared)
        return self.model
