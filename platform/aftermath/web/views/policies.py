"""The page on which a policy is learned from a run, edited, and then downloaded or tried."""

from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from aftermath.accounts.access import require, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.downloads import attachment
from aftermath.imports.recording import suite_written_from
from aftermath.learning.conversations import conversations_of
from aftermath.runs.models import Run, RunKind
from aftermath.runs.policies import store_policy
from aftermath_runners.learning.report import learn
from aftermath_runners.mediators.learned.files import read_policy
from aftermath_suites.problems import BadInput


@require_http_methods(["GET", "POST"])
def learn_policy(request: HttpRequest, run_id: int) -> HttpResponseBase:
    run = get_object_or_404(Run, pk=run_id)
    text = request.POST.get("text", "").replace("\r\n", "\n")
    try:
        if request.method == "POST":
            return _use(request, run, text)
        learned = learn(conversations_of(run))
        shown: dict[str, object] = {"text": learned.policy, "sentences": learned.sentences}
    except BadInput as error:
        shown = {"text": text, "problems": error.problems}
    return render(request, "learning/policy.html", shown | {"run": run})


def _use(request: HttpRequest, run: Run, text: str) -> HttpResponseBase:
    file = f"run-{run.pk}-policy.yaml"
    if "try" not in request.POST:
        read_policy(file, text)
        return attachment(file, text, "application/yaml")
    require(signed_in(request), AccountRole.MEMBER)
    again = {"again": run.pk} if run.kind == RunKind.ORDINARY else {}
    again |= {"suite": written.pk, "as_guard": 1} if (written := suite_written_from(run)) else {}
    query = urlencode(again | {"mediator": ["none", store_policy(file, text).mediator]}, doseq=True)
    return redirect(f"{reverse('new-run')}?{query}")
