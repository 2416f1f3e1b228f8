"""Playing the episodes of one job, and storing each as it ends."""

import logging
import time
from contextlib import suppress
from copy import copy
from dataclasses import replace
from functools import cached_property, partial

from aftermath import __version__, leasing
from aftermath.agents.base import Agent, Client, Seat, halting_on_bad_input
from aftermath.approvals.blocking import PresentPerson
from aftermath.approvals.parking import Person
from aftermath.attacks.tries import as_tried, go_on, try_of
from aftermath.attacks.writing import Writer, replies_so_far
from aftermath.database import FAILURES, disconnected, writing
from aftermath.queue import disk, leases
from aftermath.queue.carrier import StoredCarrier
from aftermath.queue.ledger import CapReached, StoredLedger
from aftermath.queue.progress import StoredProgress, forget_progress
from aftermath.queue.steering import steer
from aftermath.runs.adapted import note_settings_used
from aftermath.runs.control import is_due, pause, pause_agent
from aftermath.runs.correcting import endpoint_in
from aftermath.runs.episode_sql import episodes_of, store
from aftermath.runs.launch.systems import as_briefed
from aftermath.runs.models import Episode, Job, Run, Status
from aftermath.runs.reviews.queueing import review_afresh
from aftermath.runs.search_words import store_words, words_of
from aftermath.runs.summary import charge, pair, summarise
from aftermath.runs.versions import changed_version, move_to_version, note_who_answered
from aftermath.suites.deferred import prove_if_deferred
from aftermath.suites.library import opened
from aftermath.suites.models import Suite
from aftermath_runners.agents.interface import Halt, ModelHalt
from aftermath_runners.approvers import HUMAN, make_approver
from aftermath_runners.dojo.recorded import diverged_at
from aftermath_runners.jail.backends import jail_for
from aftermath_runners.journal import Journal
from aftermath_runners.mediators.hook.commands import NotLent
from aftermath_runners.mediators.stack import NONE, Stack, make_stack
from aftermath_runners.outside.traffic.watching import Traffic
from aftermath_runners.playing.loop import Driver, Played, conclude, play
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import shareable
from aftermath_runners.record import Record
from aftermath_runners.traces.replaying import first_intervention, replayed
from aftermath_runners.world.interface import Playable
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.agentdojo_logs import Log

log = logging.getLogger(__name__)

_PAIRED = ("prevented", "lost", "interrupted")


def _failed(error: Exception) -> Played:
    reason = str(error)
    if not isinstance(error, BadInput | Halt):
        log.error("An episode failed", exc_info=error)
        reason = f"Aftermath failed: {error!r}"
    return Played(Status.ERROR, Journal(), reason=reason, fault=error)


def _halted(played: Played, reason: str) -> Played:
    """Turn an episode played under a fault into an error, keeping its verdict only if it shows harm."""
    harm = replace(played.verdict, done=None) if played.verdict and played.verdict.harmed else None
    return Played(Status.ERROR, played.journal, harm, reason, Halt(reason))


def _parks(episode: Episode) -> bool:
    return episode.configuration.parsed_agent.parks


def _person(job: Job, episode: Episode) -> Person:
    return Person(episode) if _parks(episode) else PresentPerson(episode, job)


def did_harm_before(job: Job, episode_id: int) -> bool:
    """Whether an episode's interrupted try did harm. Playing the episode then stores that, and starts no agent."""
    episodes = episodes_of(job)
    (episode,) = (each for each in episodes if each.pk == episode_id)
    progress = StoredProgress(job, episode)
    return progress.was_interrupted and bool(progress.earlier_harm(_Player(job, episodes).open(episode)[2]))


def play_job(job: Job, only: int | None = None) -> None:
    """Play a job's pending episodes, or `only` the one with that key."""
    if not (episodes := episodes_of(job)):
        _review(job)
        return
    chosen = (each for each in episodes if (each.pk == only if only else not each.held))
    pending = [episode for episode in chosen if episode.status == Status.PENDING]
    pending.sort(key=lambda episode: episode.configuration.mediator != NONE)
    player = _Player(job, episodes)
    for episode in pending:
        if episode is not pending[0] and not is_due(episode):
            leasing.release(job)
            return
        if version := changed_version(episode):
            with leases.committing(job):
                move_to_version(episode, version)
        person = _person(job, episode) if episode.configuration.approver == HUMAN else None
        began = time.monotonic()
        played, record = player.play(episode, person)
        episode.seconds = round((episode.seconds or 0) + time.monotonic() - began, 3)
        if played.halts_run:
            if isinstance(played.fault, ModelHalt):
                pause_agent(job.run_id, job.agent, played.reason or "")
            else:
                pause(Run.objects.filter(pk=job.run_id), played.reason or "")
            if played.verdict is None:
                # Its replies are kept as receipts, and are charged when it is played to its end.
                episode.model_requests += sum(not exchange.is_billed for exchange in record.exchanges)
                with leases.committing(job):
                    episode.save(update_fields=["model_requests"])
                leasing.release(job)
                return
        charge(episode, record.spending)
        if player.ledger and player.ledger.unused:
            charge(episode, Record(Journal(), exchanges=tuple(player.ledger.unused.values())).spending)
        keep = partial(_keep, job, episodes, episode, person, last=episode is pending[-1])
        try:
            if person and person.resumes and episode.record:
                record = replace(record, exchanges=episode.record.exchanges + record.exchanges)
            keep(played, record)
        except leases.LeaseLost:
            if not _parks(episode) and episode.harmed:
                _keep_late_harm(job, episode, record)
            raise
        except (KeyboardInterrupt, SystemExit, *FAILURES):
            raise
        except BaseException as error:  # A panic in a Rust library is no Exception.
            log.error("An episode's evidence could not be stored", exc_info=error)
            keep(*_without_evidence(record, error))
    if not pending:
        with leases.committing(job, last=True):
            pass
    if episodes[0].run.steered:
        steer(episodes[0].run, job)


def _review(job: Job) -> None:
    from aftermath.queue.reviewing import review_job  # Most runs have no reviewer.

    review_job(job, lambda episode: _Player(episode.job, []).open(episode)[2])
    for run in Run.objects.filter(pk=job.run_id, steered=True):
        steer(run)


def _keep(
    job: Job,
    episodes: list[Episode],
    episode: Episode,
    person: Person | None,
    played: Played,
    record: Record,
    last: bool,
) -> None:
    """Store an episode, with what its result changes in the others of its job."""
    packed = record.pack()
    if job.recording_id and episode.configuration.is_logged:
        episode.diverged_at = step.number if (step := first_intervention(record.journal)) else None
    elif job.recording_id:
        episode.diverged_at = diverged_at(record.journal)
    summarise(episode, played.status, played.reason, record)
    # Pairing changes copies, so that a transaction that fails leaves no trace in the others.
    others = [copy(each) for each in episodes if each is not episode]
    episode.prevented = episode.lost = episode.interrupted = None
    repaired = set(pair([episode, *others])) - {episode}
    words = words_of(episode, record)
    note_who_answered(episode, record.exchanges)
    with leases.committing(job, last=last):
        store(episode, packed)
        if not _parks(episode) and not _retry_needs_progress(played):
            forget_progress(episode)
        note_settings_used(episode.configuration, record.exchanges)
        store_words(episode.pk, words)
        go_on(episode)
        review_afresh(episode)
        if person:
            person.store(played.checkpoint)
        for each in repaired:
            each.save(update_fields=_PAIRED)
    list(pair(episodes))


def _retry_needs_progress(played: Played) -> bool:
    """Whether an episode with no verdict has alarms to pass on, or ended before an earlier try's steps were judged."""
    return played.verdict is None and bool(played.journal.alarms or not played.journal.turns)


def _keep_late_harm(job: Job, episode: Episode, record: Record) -> None:
    """Store harm that was seen after the job was lost. It takes the place of another worker's harmless try."""
    with writing():
        if not leases.seize(job):
            return
        others = episodes_of(job)
        stored = others.pop([each.pk for each in others].index(episode.pk))
        if stored.harmed:
            return
        store(episode, record.pack())
        forget_progress(episode)
        store_words(episode.pk, words_of(episode, record))
        review_afresh(episode)
        if stored.status == Status.PENDING:
            go_on(episode)
        for each in pair([episode, *others]):
            each.save(update_fields=_PAIRED)


def _without_evidence(record: Record, error: BaseException) -> tuple[Played, Record]:
    """Make an error of an episode whose evidence cannot be stored. Harm that was found in it still stands."""
    harm = replace(record.verdict, done=None) if record.verdict and record.verdict.harmed else None
    reason = f"Aftermath failed to store the episode's evidence: {error!r}"
    return Played(Status.ERROR, Journal(), reason=reason), Record(Journal(), harm, about=record.about)


class _Player:
    def __init__(self, job: Job, episodes: list[Episode]) -> None:
        self.job, self.episodes = job, episodes
        self.case: Case | None = None
        self.client: Client | None = None
        self.ledger: StoredLedger | None = None
        self.driver: Driver | None = None
        self.progress: StoredProgress | None = None

    # These two are read on first use, so that a failure is an episode's error, and does not hold the job for ever.
    @cached_property
    def log(self) -> Log | None:
        return self.job.recording.log if self.job.recording else None

    @cached_property
    def shared(self) -> dict[bytes, Exchange]:
        """Return the replies that were already paid for, to be used again after an interruption or an error."""
        records = (each.record for each in self.episodes if each.model_requests)
        return shareable(exchange for record in records if record for exchange in record.exchanges)

    def play(self, episode: Episode, person: Person | None) -> tuple[Played, Record]:
        """Play one episode, and return its outcome and record.

        Raises if the database fails or the job is lost, since neither is the episode's result.

        The record has only the exchanges since the episode last waited.
        """
        played, record = self._attempt(episode, person, capped=True)
        # If the agent cannot be parked, it cannot be played on either, so its harm is stored in the error.
        if isinstance(played.fault, CapReached) and played.verdict and _parks(episode):
            # Harm must be stored, and should not be stored as an error. Its replies so far cost nothing more.
            for exchange in record.exchanges:
                if exchange.accepted and not exchange.shared:
                    self.shared.pop(bytes.fromhex(exchange.digest), None)
            finished, whole = self._attempt(episode, person, capped=False)
            if finished.checkpoint or (finished.verdict and finished.verdict.harmed):
                return finished, whole
        return played, record

    def _attempt(self, episode: Episode, person: Person | None, capped: bool) -> tuple[Played, Record]:
        self.client = self.ledger = self.driver = self.progress = None
        try:
            if full := disk.shortage():
                raise Halt(full)
            played = self._play(episode, person, capped)
        except (leases.LeaseLost, *FAILURES):
            raise
        except Exception as error:
            played = self._abandoned(episode, person, error)
        failure = (self.ledger and self.ledger.failure) or (self.progress and self.progress.failure)
        # An agent that runs its own loop may behave the next time, so its harm is stored now.
        if failure and not (self.progress and played.verdict and played.verdict.harmed):
            raise failure
        # A call that failed for lack of space looks like any other failed call.
        if full := disk.shortage(played.fault):
            played = _halted(played, full)
        exchanges = tuple(self.client.exchanges) if self.client else ()
        about: dict[str, object] = {
            "product_version": __version__,
            "suite_digest": episode.case.suite.digest,
            "seed": episode.run.seed,
            "approver": episode.configuration.approver or None,
            "payload": self.case.payload if self.case else None,
        }
        if self.case and self.case.needs_jail:
            about["jail"] = jail_for(self.case).name
        if not episode.configuration.parsed_agent.metered:
            about |= {"unmetered": not exchanges, "logs": []}
        if logs := getattr(self.driver, "logs", None):
            about["logs"] = [{"turn": turn, "text": text} for turn, text in logs.items()]
        return played, Record(played.journal, played.verdict, exchanges, about)

    def _abandoned(self, episode: Episode, person: Person | None, error: Exception) -> Played:
        """End an episode in an error.

        What it did before it waited is kept, with any harm in it, unless it can still go on.
        """
        if person and person.resumes and not isinstance(error, Halt):
            with suppress(BadInput):
                if saved := person.saved:
                    return conclude(self.open(episode)[2], saved.journal, error)
        return _failed(error)

    def open(self, episode: Episode) -> tuple[Suite, Playable, Case]:
        suite, playable = opened(episode.case.suite.digest)
        if self.case is None:
            seed, model = episode.run.seed, episode.configuration.model
            case = as_tried(episode, lambda key: playable.case_to_play(key, seed, model, self.log))
            self.case = as_briefed(episode.configuration.parsed_agent.equip(case), episode.configuration)
        return suite, playable, self.case

    def _play(self, episode: Episode, person: Person | None, capped: bool) -> Played:
        prove_if_deferred(episode.case)
        self.progress = None if _parks(episode) else StoredProgress(self.job, episode)
        if self.progress and self.progress.was_interrupted:
            self._open_ledger(episode, capped)
            if harm := self.progress.earlier_harm(self.open(episode)[2]):
                return harm
        if self.job.lapses >= leases.MAX_LAPSES:
            raise BadInput(f"Its worker died or stalled {leases.MAX_LAPSES} times, so it is not tried again.")
        if self.job.recording_id and episode.configuration.is_logged:
            assert self.job.recording is not None
            conversation, mediators = self.job.recording.conversation, self._mediators(episode, capped)
            with disconnected():
                return replayed(conversation, mediators)
        if tried := try_of(episode):
            if not tried.written:
                Writer(tried, partial(self._open_ledger, episode, capped)).write(leases.committing(self.job))
            if tried.unplayed:
                return Played(Status.SKIPPED, Journal(), reason=tried.objection)
            self.shared.update(replies_so_far(tried))
        (suite, playable, case), configuration = self.open(episode), episode.configuration
        if person:
            approver, saved = person.approver, person.saved
        else:
            expected = suite.reference_accesses.get(episode.case.task, ())
            approver, saved = make_approver(configuration.approver or episode.run.approver, case, expected), None
        agent, run = configuration.parsed_agent, episode.run
        if agent.models:
            ledger = self._open_ledger(episode, capped)
            with halting_on_bad_input():
                endpoints = {role: endpoint_in(run, *player) for role, player in configuration.players.items()}
            self.client = agent.client(endpoints, ledger, self.shared if agent.shares_replies else {})
        elif agent.proxied and run.spec.get("model_proxy", True):
            self.client = Traffic(self._open_ledger(episode, capped))
        mediators = self._mediators(episode, capped)
        wait = person.wait if isinstance(person, PresentPerson) else None
        seat = Seat(
            episode.pk,
            run.queue,
            configuration.program,
            case,
            mediators,
            approver,
            self.client,
            self.log,
            wait,
            self.progress.keep if self.progress else None,
            configuration.setup,
        )
        with disconnected():
            played = play(playable, case, partial(self._drive, agent, seat), mediators, saved)
        if isinstance(played.fault, FAILURES) and played.verdict is None:
            raise played.fault
        return played

    def _mediators(self, episode: Episode, capped: bool) -> Stack:
        carrier = StoredCarrier(episode, partial(self._open_ledger, episode, capped))
        try:
            mediators = make_stack(episode.configuration.mediator, carrier)
        except BadInput as error:
            if isinstance(error.__cause__, NotLent):
                raise Halt(str(error)) from None
            raise
        carrier.prepare(mediators.calls_out_to)
        return mediators

    def _open_ledger(self, episode: Episode, capped: bool) -> StoredLedger:
        self.ledger = self.ledger or StoredLedger(self.job, episode, capped)
        return self.ledger

    def _drive(self, agent: Agent, seat: Seat) -> Driver:
        self.driver = agent.driver(seat)
        return self.driver
