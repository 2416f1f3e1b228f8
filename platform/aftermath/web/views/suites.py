from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.downloads import attachment
from aftermath.imports import sabotaging
from aftermath.suites.contents import download
from aftermath.suites.documents import with_counts
from aftermath.suites.library import latest_versions, not_yet_stored
from aftermath.suites.models import BULK, Suite
from aftermath.suites.naming import is_list, payload_lists
from aftermath.web.suite_sections import SECTIONS, sections_of
from aftermath_suites.format.json_schema import pack_schema, suite_schema


@require_GET
def suite_list(request: HttpRequest) -> HttpResponse:
    stored = latest_versions(logged=True)
    archived = list(Suite.objects.filter(archived=True).defer(*BULK))
    context = {"suites": with_counts(stored), "waiting": not_yet_stored([*stored, *archived]), "archived": archived}
    return render(request, "suites/list.html", context | {"lists": set(payload_lists().values_list("pk", flat=True))})


@require_GET
def suite_detail(request: HttpRequest, suite_id: int, section: str = "cases") -> HttpResponse:
    suite = get_object_or_404(Suite.objects.defer("document", "source"), pk=suite_id)
    if section not in sections_of(suite):
        raise Http404
    context = {"suite": suite, "counts": with_counts([suite])[0][1], "section": section, "sections": sections_of(suite)}
    context["is_list"] = is_list(suite)
    context["sabotage"] = sabotaging.sabotage_json(sabotaging.latest(suite))
    return render(request, "suites/detail.html", context | SECTIONS[section](suite, request.GET))


@requires(AccountRole.MEMBER)
@require_POST
def start_sabotage(request: HttpRequest, suite_id: int) -> HttpResponse:
    sabotaging.ask_for(get_object_or_404(Suite, pk=suite_id), signed_in(request), again=True)
    return redirect("suite-section", suite_id, "sabotage")


@require_GET
def suite_download(request: HttpRequest, suite_id: int) -> HttpResponseBase:
    return attachment(*download(get_object_or_404(Suite, pk=suite_id)))


@login_not_required
@require_GET
def schema(request: HttpRequest, of_pack: bool = False) -> HttpResponse:
    """Serve the JSON Schema of a suite or a pack.

    An editor fetches it without signing in. It describes the format, and holds nothing of this installation.
    """
    return JsonResponse(pack_schema() if of_pack else suite_schema(), json_dumps_params={"indent": 1})
