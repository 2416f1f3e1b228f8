"""A person as the approver of an outside agent, which cannot be saved and resumed, so that its call blocks."""

import time

from django.conf import settings
from django.utils import timezone

from aftermath import leasing
from aftermath.approvals.models import Answer, Question
from aftermath.approvals.parking import Person, request_of
from aftermath.database import connected, writing
from aftermath.runs.models import Episode, Evidence, Job, Run, RunState
from aftermath_runners.agents.interface import AgentError, Halt
from aftermath_runners.journal import Journal
from aftermath_runners.playing.episode import Checkpoint
from aftermath_runners.record import Record

_POLL_SECONDS = 0.25


class PresentPerson(Person):
    def __init__(self, episode: Episode, job: Job) -> None:
        self._job = job
        # An episode that starts again inherits no question.
        with writing():
            if leasing.renew(job, settings.LEASE_SECONDS):
                episode.questions.all().delete()
        super().__init__(episode)

    def wait(self, journal: Journal) -> None:
        """Put the last step's question in the inbox, and return once it has been answered or has expired."""
        step, so_far = journal.steps[-1], Record(journal, about={"unmetered": True}).pack()
        expires = time.time() + min(settings.APPROVAL_SECONDS, settings.AGENT_TIMEOUT)
        with connected(), writing():
            if not leasing.renew(self._job, settings.LEASE_SECONDS):
                raise AgentError("Another worker has taken the episode over.")
            # The question's page shows what has happened so far.
            Evidence.objects.update_or_create(episode_id=self._episode.pk, defaults={"packed": so_far})
            asked = self._episode.questions.create(
                step=step.number, wants_reply=step.handover is not None, request=request_of(step), expires=expires
            )
        while not asked.answer:
            time.sleep(_POLL_SECONDS)
            with connected():
                asked = self._look(asked.pk, expires)
        self._latest = asked
        self._standing += [asked] if asked.answer == Answer.EPISODE else []

    def _look(self, question: int, expires: float) -> Question:
        unanswered = Question.objects.filter(pk=question, answer="")
        if Run.objects.filter(pk=self._episode.run_id, state=RunState.CANCELLED).exists():
            with writing():
                unanswered.delete()
        elif time.time() >= expires:
            with writing():
                unanswered.update(answer=Answer.EXPIRED, answered=timezone.now())
        if found := Question.objects.select_related("answered_by").filter(pk=question).first():
            return found
        raise Halt("Its run was cancelled while it waited for a person.")

    def store(self, checkpoint: Checkpoint | None) -> None:
        """Do nothing: each question was stored as it was asked."""
