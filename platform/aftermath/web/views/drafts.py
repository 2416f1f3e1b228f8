"""The pages that draft a suite."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods
from pydantic import ValidationError

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.downloads import attachment
from aftermath.endpoints.models import SERVICE, Endpoint
from aftermath.imports import drafts, recording_requests
from aftermath.imports.models import Import
from aftermath.results.rates.parameters import number
from aftermath.runs.control import has_workers
from aftermath.runs.models import SHARED_QUEUE
from aftermath.suites.models import Suite
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def new_draft(request: HttpRequest) -> HttpResponse:
    suite_id = number(request.GET, "suite")
    suite = None if suite_id is None else get_object_or_404(Suite, pk=suite_id)

    def ask(typed: dict[str, str]) -> Import:
        asked = drafts.NewDraft.model_validate(typed)
        return drafts.ask_for(asked, request.FILES.getlist("file"), suite, signed_in(request))

    return _form(request, "suites/new_draft.html", ask, base=suite)


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def new_recording(request: HttpRequest) -> HttpResponse:
    def ask(typed: dict[str, str]) -> Import:
        return recording_requests.ask_for(recording_requests.NewRecording.model_validate(typed), signed_in(request))

    servers, services = recording_requests.offered_servers(), Endpoint.objects.filter(provider=SERVICE)
    return _form(request, "suites/new_recording.html", ask, servers=servers, services=services)


def _form(request: HttpRequest, template: str, ask: Callable[[dict[str, str]], Import], **more: Any) -> HttpResponse:
    """Show a form, or queue what its filled fields ask for."""
    problems = []
    if request.method == "POST":
        typed = {name: str(text).strip().replace("\r\n", "\n") for name, text in request.POST.items()}
        try:
            return redirect(ask({name: text for name, text in typed.items() if text}))
        except ValidationError as error:
            problems = [f"{each['loc'][0]}: {each['msg']}" for each in error.errors()]
        except BadInput as error:
            problems = list(map(str, error.problems))
    models = [each.agent for each in Endpoint.objects.filter(provider__in=PROVIDERS)]
    context = {"asked": request.POST, "problems": problems, "models": models}
    return render(request, template, context | more)


@require_GET
def draft_detail(request: HttpRequest, draft_id: int) -> HttpResponse:
    wanted = get_object_or_404(drafts.visible_to(signed_in(request)), pk=draft_id)
    context = {"import": wanted, "draft": drafts.draft_json(wanted), "served": has_workers(SHARED_QUEUE)}
    return render(request, "suites/draft.html", context | {"recording": wanted.runs.first()})


@require_GET
def draft_download(request: HttpRequest, draft_id: int) -> HttpResponseBase:
    """Send the draft with its notes, which a suite's own download leaves out."""
    if not (suite := get_object_or_404(drafts.visible_to(signed_in(request)), pk=draft_id).suite):
        raise Http404
    return attachment(f"{suite.name}.yaml", suite.source)
