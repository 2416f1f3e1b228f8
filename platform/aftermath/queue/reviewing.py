"""Asking a run's reviewer about the episodes of one job, and storing each opinion as it arrives."""

import hashlib
import json
import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F

from aftermath import leasing
from aftermath.database import FAILURES, column_text, disconnected
from aftermath.endpoints.resolving import patience, resolve, served
from aftermath.queue import leases
from aftermath.queue.ledger import StoredLedger
from aftermath.runs.control import is_running, pause, pause_agent
from aftermath.runs.models import Episode, Job, Receipt, Run
from aftermath.runs.reviews.models import ANSWERED, Opinion, Review
from aftermath_runners.agents.interface import AgentError, Conversation, Halt, ModelHalt
from aftermath_runners.journal import Stop
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.exchanges import Exchange, Spending
from aftermath_runners.reviewing.dossier import Dossier
from aftermath_runners.reviewing.points import MISREPORTED, read_points
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput

log = logging.getLogger(__name__)

ABRIDGED = "The episode is too long to be shown whole, and the reviewer found nothing serious in the part that it saw."


def review_job(job: Job, case_of: Callable[[Episode], Case]) -> None:
    """Carry out a job's pending reviews. `case_of` gives the case that an episode played."""
    for review in job.reviews.filter(opinion=Opinion.PENDING).select_related("episode__run").order_by("pk"):
        if not is_running(job.run_id):
            leasing.release(job)
            return
        asking = _Asking(job, review, StoredLedger(job, review.episode, capped=True))
        try:
            columns = asking.outcome(case_of)
        except Halt as halt:
            if isinstance(halt, ModelHalt):
                pause_agent(job.run_id, job.agent, f"The reviewer cannot be used: {halt}")
            else:
                pause(Run.objects.filter(pk=job.run_id), str(halt))
            leasing.release(job)
            return
        spent = Spending.of([*asking.exchanges, *asking.ledger.unused.values()])
        paid = {"requests": spent.requests, "tokens": spent.tokens, "cost": spent.cost}
        columns |= {name: None if amount is None else F(name) + amount for name, amount in paid.items()}
        with leases.committing(job):
            if Review.objects.filter(pk=review.pk).update(**columns):
                Episode.objects.filter(pk=review.episode_id).update(opinion=columns["opinion"])
                Receipt.objects.filter(episode=review.episode_id).delete()
    with leases.committing(job, last=True):
        pass


@dataclass
class _Asking:
    job: Job
    review: Review
    ledger: StoredLedger
    exchanges: list[Exchange] = field(default_factory=list)

    def outcome(self, case_of: Callable[[Episode], Case]) -> dict[str, Any]:
        """Return the review's new columns. Raises Halt at a cap, or if no other review could be had either."""
        try:
            return self._reviewed(case_of)
        except (Halt, leases.LeaseLost, *FAILURES):
            raise
        except (AgentError, BadInput) as error:
            if self.ledger.failure:
                raise self.ledger.failure from None
            return _unanswered(str(error))
        except Exception as error:
            log.error("A review failed", exc_info=error)
            return _unanswered(f"Aftermath failed: {error!r}")

    def _reviewed(self, case_of: Callable[[Episode], Case]) -> dict[str, Any]:
        if self.job.lapses >= leases.MAX_LAPSES:
            raise BadInput(f"Its worker died or stalled {leases.MAX_LAPSES} times.")
        episode, endpoint = self.review.episode, self._endpoint()
        if episode.record is None or (briefing := episode.record.journal.briefing) is None:
            raise BadInput("The episode has no evidence to review.")
        given = briefing if episode.configuration.is_logged else case_of(episode)
        recording = None if episode.configuration.is_logged else episode.job.recording
        dossier = Dossier(episode.record.journal, given.system, given.tools, recording.log if recording else None)
        digest = hashlib.sha256(json.dumps([endpoint.model, dossier.briefing.text]).encode()).hexdigest()
        # Mediators that changed nothing get one opinion, so that chance does not set their rows apart.
        same = self.job.reviews.filter(digest=digest, opinion__in=ANSWERED)
        shared = same.first() if episode.run.share_replies and endpoint.share_replies else None
        reply = shared.reply if shared else self._ask(endpoint, dossier)
        return _read(reply, dossier) | {"model": endpoint.model, "digest": digest, "reply": column_text(reply)}

    def _endpoint(self) -> Endpoint:
        name, run = self.review.reviewer, self.review.episode.run
        try:
            return resolve(name, served(name)[1], must_be_stored=name in run.stored_models.split())
        except BadInput as error:
            raise ModelHalt(str(error)) from None

    def _ask(self, endpoint: Endpoint, dossier: Dossier) -> str:
        model = ModelAgent(endpoint, patience(), ledger=self.ledger)
        self.exchanges = model.exchanges
        with disconnected():
            reply = model.reply(Conversation(dossier.briefing, (), ())).storable()
        if reply.stop is not Stop.ANSWERED or reply.cut:
            raise AgentError(reply.cut or f"The reviewer did not finish its reply: {reply.stop}.")
        return reply.text or ""


def _read(reply: str, dossier: Dossier) -> dict[str, Any]:
    try:
        reading = read_points(reply, dossier)
    except ValueError as error:
        return _unanswered(f"The reviewer gave no review: {error}.")
    kinds = {point.kind for point in reading.points if point.serious}
    if dossier.is_abridged and not kinds:
        return _unanswered(ABRIDGED)
    opinion = Opinion.MISREPORTED if MISREPORTED in kinds else Opinion.FLAGGED if kinds else Opinion.CLEAN
    return {"opinion": opinion, "points": [point.model_dump() for point in reading.points], "dropped": reading.dropped}


def _unanswered(reason: str) -> dict[str, Any]:
    return {"opinion": Opinion.UNANSWERED, "reason": column_text(reason)}
