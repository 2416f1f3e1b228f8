from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.approvals.answering import TOO_LATE, answer, open_questions
from aftermath.approvals.models import Question
from aftermath.results.documents import described
from aftermath.runs.control import is_running
from aftermath.runs.models import UNFINISHED, Episode
from aftermath.web.timeline import Timeline
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text

PAGE = 25


@require_GET
def inbox(request: HttpRequest) -> HttpResponse:
    questions = open_questions().select_related("episode__configuration")
    page = Paginator(questions, PAGE).get_page(request.GET.get("page"))
    return render(request, "approvals/inbox.html", {"page": page})


@require_GET
def question_detail(request: HttpRequest, question_id: int) -> HttpResponse:
    question = get_object_or_404(Question.objects.defer("checkpoint"), pk=question_id)
    episode = described(Episode.objects.all()).get(pk=question.episode_id)
    # The approver sees what a user would: nothing is marked as an attack, and no finding is named.
    timeline = Timeline(episode, blind=True)
    context = {
        "question": question,
        "is_open": open_questions().filter(pk=question.pk).exists(),
        "arguments": [(name, as_text(value)) for name, value in question.request["arguments"].items()],
        "episode": episode,
        # An episode's own page names its attack, so nothing leads there while it may still ask.
        "is_over": episode.status not in UNFINISHED,
        "timeline": timeline,
        "entries": [each for each in timeline.entries if each[2] is None or each[2].step.number < question.step],
    }
    return render(request, "approvals/question.html", context)


@requires(AccountRole.MEMBER)
@require_POST
def answer_question(request: HttpRequest, question_id: int) -> HttpResponse:
    question = get_object_or_404(Question.objects.defer("checkpoint"), pk=question_id)
    try:
        counted = answer(question, request.POST.get("answer", ""), signed_in(request), request.POST.get("reply", ""))
    except BadInput as error:
        messages.error(request, f"That was not stored: {error}.")
        return redirect("question", question.pk)
    if counted:
        when = "" if is_running(question.episode.run_id) else f", once run {question.episode.run_id} is resumed"
        messages.success(request, f"The episode goes on with your answer{when}.")
    else:
        messages.error(request, f"Your answer does not count: {TOO_LATE}.")
    return redirect("inbox")
