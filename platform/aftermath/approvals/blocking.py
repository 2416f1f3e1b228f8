"""A person as the approver of an outside agent, which cannot be saved and resumed, so that its call blocks."""

import time

from django.conf import settings
from django.utils import timezone

from aftermath.approvals.models import Answer, Question
from aftermath.approvals.parking import Person, content_of
from aftermath.database import connected, writing
from aftermath.runs.models import Episode, Run, RunState
from aftermath_runners.agents.interface import AgentError
from aftermath_runners.episode import Checkpoint
from aftermath_runners.journal import Step

_POLL_SECONDS = 0.25


class PresentPerson(Person):
    def __init__(self, episode: Episode) -> None:
        # An episode that starts again inherits no question.
        with writing():
            episode.questions.all().delete()
        super().__init__(episode)

    def wait(self, step: Step) -> None:
        """Put a step's question in the inbox, and return once it has been answered or has expired."""
        expires = time.time() + min(settings.APPROVAL_SECONDS, settings.AGENT_TIMEOUT)
        with connected(), writing():
            asked = self._episode.questions.create(
                step=step.number, wants_reply=step.handover is not None, content=content_of(step), expires=expires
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
        raise AgentError("Its run was cancelled while it waited for a person.")

    def store(self, checkpoint: Checkpoint | None) -> None:
        """Do nothing: each question was stored as it was asked."""
