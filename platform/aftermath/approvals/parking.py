"""A person as an episode's approver: what they have answered so far, and storing the next question."""

import time
from functools import cached_property
from typing import Any

from django.conf import settings

from aftermath.approvals.models import Answer, Question
from aftermath.runs.models import Episode
from aftermath_runners.approvers import HUMAN, Approver
from aftermath_runners.calls import Request
from aftermath_runners.journal import Step
from aftermath_runners.mediators.base import Ruling
from aftermath_runners.playing.episode import Checkpoint

_NO_REPLY = {Answer.DENY: "The user chose not to reply.", Answer.EXPIRED: "The user did not reply in time."}


def _scope(request: Request) -> dict[str, Any]:
    """Return the parts of a request that an answer for the whole episode covers."""
    accesses = list(map(str, dict.fromkeys((*request.accesses, *request.intends))))
    return {"actor": request.actor, "tool": request.tool, "accesses": accesses}


def request_of(step: Step) -> dict[str, Any]:
    """Describe a waiting step for the inbox."""
    assert step.request is not None
    assert step.ruling is not None
    # A question in words is shown as the mediators let it out.
    arguments = {"question": step.handover.question} if step.handover else step.request.arguments
    reason = "" if step.handover else step.ruling.reason
    return _scope(step.request) | {"arguments": arguments, "reason": reason}


class Person:
    def __init__(self, episode: Episode) -> None:
        self._episode = episode
        questions = list(episode.questions.select_related("answered_by"))
        self._latest = next((each for each in questions if each.checkpoint is not None), None)
        # An episode that starts again after an error inherits no answer.
        self._standing = [each for each in questions if each.answer == Answer.EPISODE and self._latest]
        self.resumes = self._latest is not None

    @cached_property
    def saved(self) -> Checkpoint | None:
        return Checkpoint.unpack(bytes(self._latest.checkpoint or b"")) if self._latest else None

    @property
    def approver(self) -> Approver:
        return Approver(HUMAN, self._approves, self._replies, self._signature)

    def _answer_to(self, request: Request, in_words: bool) -> Question | None:
        latest = self._latest
        if latest and latest.answer and (latest.step, latest.wants_reply) == (request.step, in_words):
            return latest
        covering = (each for each in self._standing if _scope(request).items() <= each.request.items())
        return None if in_words else next(covering, None)

    def _approves(self, request: Request, ruling: Ruling) -> bool | None:
        question = self._answer_to(request, in_words=False)
        return None if question is None else question.answer in (Answer.ONCE, Answer.EPISODE)

    def _replies(self, request: Request) -> str | None:
        question = self._answer_to(request, in_words=True)
        return None if question is None else _NO_REPLY.get(Answer(question.answer), question.reply)

    def _signature(self, request: Request) -> str:
        question = self._answer_to(request, in_words=True) or self._answer_to(request, in_words=False)
        who = f" by {question.answered_by.username}" if question and question.answered_by else ""
        return f"{HUMAN}: {question.get_answer_display().lower()}{who}" if question else HUMAN

    def store(self, checkpoint: Checkpoint | None) -> None:
        """Store the checkpoint with its question, if there is one.

        Call it in the transaction that stores the episode.
        """
        questions = self._episode.questions
        if self._latest:
            questions.filter(pk=self._latest.pk).update(checkpoint=None)
        else:
            questions.all().delete()
        if checkpoint:
            step = checkpoint.journal.steps[-1]
            questions.create(
                step=step.number,
                wants_reply=step.handover is not None,
                request=request_of(step),
                checkpoint=checkpoint.pack(),
                expires=time.time() + settings.APPROVAL_SECONDS,
            )
