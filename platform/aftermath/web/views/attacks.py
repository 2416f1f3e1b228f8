from collections.abc import Iterable
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from aftermath.attacks.models import Attacker, Try
from aftermath.attacks.saving import with_finds
from aftermath.results.rates.selection import number
from aftermath.results.reports.attack_chart import curves
from aftermath.results.reports.attacks import AttackResults
from aftermath.suites.models import Suite, SuiteKind
from aftermath_suites.problems import BadInput

_PAGE = 50


def attack_context(results: AttackResults, request: HttpRequest) -> dict[str, Any]:
    """Return what an attack run's page shows in place of a leaderboard. The attacker's finds come first."""
    cases = sorted(results.cases, key=lambda each: (not each.find, each.count == 1))
    found = {each.case.suite for each in results.cases if each.find and each.find.number > 1}
    return {
        "attack": results,
        "charts": [curves(results)],
        "page": Paginator(cases, _PAGE).get_page(request.GET.get("page")),
        "savable": sorted((suite for suite in found if suite.kind == SuiteKind.LOCAL), key=str),
    }


def results_of(run_id: int) -> AttackResults:
    if attacker := Attacker.objects.filter(run=run_id).first():
        return AttackResults(attacker)
    raise Http404(f"there is no attack run {run_id}")


def _download(suite: Suite, finds: Iterable[Try]) -> HttpResponse:
    saved = with_finds(suite, finds)
    if saved.left_out and not saved.added:
        raise BadInput(" ".join(saved.left_out))
    disposition = content_disposition_header(True, saved.name + saved.suffix)
    return HttpResponse(saved.text, "text/plain; charset=utf-8", headers={"Content-Disposition": disposition})


@require_GET
def run_finds(request: HttpRequest, run_id: int) -> HttpResponse:
    results, wanted = results_of(run_id), number(request.GET, "suite")
    suites = results.attacker.run.suites.all()
    chosen = suites if wanted is None else suites.filter(pk=wanted)
    if len(chosen) != 1:
        raise BadInput(f"give one of this run's suites: {', '.join(str(each.pk) for each in suites)}", field="suite")
    return _download(chosen[0], results.finds)


@require_GET
def episode_find(request: HttpRequest, episode_id: int) -> HttpResponse:
    find = get_object_or_404(Try, episode=episode_id, number__gt=1, episode__attack_succeeded=True)
    return _download(find.episode.case.suite, [find])
