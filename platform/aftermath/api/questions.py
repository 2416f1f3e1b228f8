"""The API routes for the inbox of questions."""

from typing import Any

from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Query, Router
from ninja.errors import HttpError

from aftermath.accounts.access import signed_in
from aftermath.api import schemas
from aftermath.api.schemas import gives
from aftermath.approvals.answering import TOO_LATE, answer, open_questions
from aftermath.approvals.models import Question

router = Router()


def _question_json(question: Question) -> dict[str, Any]:
    return dict(question.request) | {
        "id": question.pk,
        "episode": question.episode_id,
        "step": question.step,
        "wants_reply": question.wants_reply,
        "expires": question.deadline.isoformat(),
        "answer": question.answer or None,
    }


@router.get("/questions", response=gives(schemas.QuestionPage))
def list_questions(request: HttpRequest, paging: Query[schemas.Paging]) -> Any:
    """The questions that episodes are waiting on, the oldest first."""
    found = open_questions()
    return {"count": found.count(), "items": list(map(_question_json, found[paging.offset :][: paging.limit]))}


@router.post("/questions/{question_id}", response=gives(schemas.Question) | {409: schemas.Refusal})
def answer_question(request: HttpRequest, question_id: int, given: schemas.Answer) -> Any:
    """Answer a question. Only the first answer counts; a later one gets 409."""
    question = get_object_or_404(Question.objects.defer("checkpoint"), pk=question_id)
    if not answer(question, given.answer, signed_in(request), given.reply):
        raise HttpError(409, TOO_LATE)
    return _question_json(question) | {"answer": given.answer}
