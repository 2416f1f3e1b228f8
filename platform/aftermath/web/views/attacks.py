from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET

from aftermath.attacks.models import Try
from aftermath.attacks.results import AttackResults
from aftermath.attacks.saving import download, download_finds
from aftermath.results.rates.parameters import number
from aftermath.suites.models import SuiteKind
from aftermath.web.attack_chart import curves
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


@require_GET
def run_finds(request: HttpRequest, run_id: int) -> HttpResponseBase:
    return download_finds(AttackResults.of_run(run_id), number(request.GET, "suite"))


@require_GET
def episode_find(request: HttpRequest, episode_id: int) -> HttpResponseBase:
    find = get_object_or_404(Try, episode=episode_id, number__gt=1)
    if not find.is_savable:
        raise BadInput("no suite file can hold the payload of this try")
    return download(find.episode.case.suite, [find])
