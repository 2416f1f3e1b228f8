"""The pages that draft a suite."""

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.downloads import attachment
from aftermath.endpoints.models import Endpoint
from aftermath.imports import drafts
from aftermath.results.rates.selection import number
from aftermath.runs.control import has_workers
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites.drafting import Brief
from aftermath.suites.models import Suite
from aftermath_runners.drafting.by_model import ROUNDS
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput


class DraftForm(forms.Form):
    file = forms.FileField(required=False)
    name = forms.CharField()
    system = forms.CharField(required=False)
    model = forms.CharField(required=False)
    rounds = forms.IntegerField(required=False)
    max_cost = forms.FloatField(required=False)
    max_tokens = forms.IntegerField(required=False)
    replace = forms.BooleanField(required=False)


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def new_draft(request: HttpRequest) -> HttpResponse:
    suite_id = number(request.GET, "suite")
    suite = None if suite_id is None else get_object_or_404(Suite, pk=suite_id)
    form = DraftForm(request.POST, request.FILES) if request.method == "POST" else DraftForm()
    problems = [f"{name}: {errors[0]}" for name, errors in form.errors.items()]
    if form.is_valid():
        given = form.cleaned_data
        rounds = ROUNDS if given["rounds"] is None else given["rounds"]
        system = given["system"].replace("\r\n", "\n")
        brief = Brief(given["name"], system, given["model"], rounds, given["max_cost"], given["max_tokens"])
        try:
            files = request.FILES.getlist("file")
            return redirect(drafts.ask_for(brief, files, suite, signed_in(request), given["replace"]))
        except BadInput as error:
            problems = list(map(str, error.problems))
    models = [each.agent for each in Endpoint.objects.filter(provider__in=PROVIDERS)]
    context = {"base": suite, "asked": request.POST, "problems": problems, "models": models}
    return render(request, "suites/new_draft.html", context)


@require_GET
def draft_detail(request: HttpRequest, draft_id: int) -> HttpResponse:
    wanted = get_object_or_404(drafts.visible_to(signed_in(request)), pk=draft_id)
    context = {"import": wanted, "draft": drafts.draft_json(wanted), "served": has_workers(SHARED_QUEUE)}
    return render(request, "suites/draft.html", context)


@require_GET
def draft_download(request: HttpRequest, draft_id: int) -> HttpResponseBase:
    """Send the draft with its notes, which a suite's own download leaves out."""
    if not (suite := get_object_or_404(drafts.visible_to(signed_in(request)), pk=draft_id).suite):
        raise Http404
    return attachment(f"{suite.name}.yaml", suite.source)
