"""Record answers to questions, each of which puts its episode back in the queue."""

import time

from django.conf import settings
from django.db.models import Q, QuerySet
from django.utils import timezone

from aftermath.accounts.models import User
from aftermath.approvals.models import Answer, Question
from aftermath.database import column_text, writing
from aftermath.runs.models import Episode, Job, RunState, Status
from aftermath_suites.problems import BadInput

LONGEST_REPLY = 20_000
TOO_LATE = "the question had been answered, or had expired"
_HIDDEN = Q(episode__run__state=RunState.CANCELLED) | Q(episode__held=True)


def _abandoned() -> Q:
    """Match the questions of outside agents whose worker has stopped. Such an episode starts again, and asks anew."""
    return Q(checkpoint__isnull=True, episode__job__lease__lte=time.time())


def open_questions() -> QuerySet[Question]:
    unanswered = Question.objects.filter(answer="", expires__gt=time.time()).defer("checkpoint")
    return unanswered.exclude(_HIDDEN | _abandoned())


def answer(question: Question, given: str, user: User, reply: str = "") -> bool:
    """Record an answer to a question. Returns False if somebody else answered first, or it has expired."""
    fitting = (Answer.REPLY, Answer.DENY) if question.wants_reply else (Answer.ONCE, Answer.EPISODE, Answer.DENY)
    if given not in fitting:
        raise BadInput(f"the answer must be one of {', '.join(fitting)}", field="answer")
    if given == Answer.REPLY and not 0 < len(reply.strip()) <= LONGEST_REPLY:
        raise BadInput(f"a reply needs from 1 to {LONGEST_REPLY:,} characters", field="reply")
    in_time = Question.objects.filter(pk=question.pk, expires__gt=time.time()).exclude(_abandoned())
    return _settle(in_time, question, answer=given, reply=column_text(reply.strip()), answered_by=user)


def expire() -> None:
    """Deny the questions whose time is up. Those of a cancelled run wait, since nobody could have seen them."""
    due = Question.objects.filter(answer="", expires__lte=time.time())
    if due.exists():
        # Putting the hidden ones off keeps them out of the query above, which workers ask often.
        with writing():
            due.filter(_HIDDEN).update(expires=time.time() + settings.APPROVAL_SECONDS)
        for question in due.exclude(_HIDDEN).defer("checkpoint")[:200]:
            _settle(due.filter(pk=question.pk), question, answer=Answer.EXPIRED)


def _settle(row: QuerySet[Question], question: Question, **values: object) -> bool:
    with writing():
        # Lock the job first, as its worker does: one that is closing it then sees this episode, or we see it close.
        job = Job.objects.select_for_update(of=["self"]).get(episodes=question.episode_id)
        if not row.filter(answer="").update(**values, answered=timezone.now()):
            return False
        Episode.objects.filter(pk=question.episode_id, status=Status.WAITING).update(status=Status.PENDING, reason="")
        Job.objects.filter(pk=job.pk).update(open=True)
    return True
