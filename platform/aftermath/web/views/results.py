from dataclasses import replace
from typing import Any, cast

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Q
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.results.board.charts import MOST_ATTACKS, WORST_ATTACKS, Charts
from aftermath.results.board.leaderboard import Board, margin_of
from aftermath.results.board.limits import saved_limits
from aftermath.results.comparison import Side, attack_results, compare_sides, unpaired_rows
from aftermath.results.display import in_full
from aftermath.results.documents import described
from aftermath.results.gating.rules import Outcome, Rules, decide
from aftermath.results.gating.stored import Applied
from aftermath.results.gating.trials import of_run
from aftermath.results.rates.parameters import number
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.first_difference import first_difference
from aftermath.run_spec import RunSpec
from aftermath.runs.models import Configuration, Episode, Run, RunKind, RunState
from aftermath.suites.models import BULK, Case, CaseKind, Suite, split_tags
from aftermath.suites.same_case import case_digest
from aftermath.web.forms.options import field_of
from aftermath.web.forms.results import LimitsForm
from aftermath.web.paging import page_of_steps
from aftermath.web.timeline import Timeline
from aftermath_suites.format.schema import SEVERITIES
from aftermath_suites.problems import BadInput


def board_context(selection: Selection, query: QueryDict, public: bool = False) -> dict[str, Any]:
    gate = Applied.to(selection.run)
    board = Board(selection, margin_of(query), number(query, "focus") or 0, public, gate.grade)
    attacks = MOST_ATTACKS if query.get("attacks") else WORST_ATTACKS
    charts = list(Charts(board.focus, None if public else selection, attacks)) if board.focus else []
    return {
        "board": board,
        "applied": gate,
        "charts": charts,
        "selection": selection,
        "linked": not public,
        "margin": f"{board.margin * 100:g}",
    }


@require_GET
def leaderboard(request: HttpRequest) -> HttpResponse:
    selection = Selection.parse(request.GET)
    if not selection.suites:
        if (latest := Run.objects.exclude(pk__in=Run.set_aside()).filter(suites__archived=False).first()) is None:
            return render(request, "results/empty.html")
        selection = replace(selection, suite=tuple(latest.suites.filter(archived=False).defer(*BULK)))
    facets = set(Case.objects.filter(suite__in=selection.suites).values_list("tags", "wrapper", "severity").distinct())
    choices = {
        "tags": sorted({tag for tags, _, _ in facets for tag in split_tags(tags)}),
        "wrappers": sorted({wrapper for _, wrapper, _ in facets if wrapper}),
        "severities": [each for each in SEVERITIES if any(each == severity for _, _, severity in facets)],
        "kinds": CaseKind.choices,
        "all_suites": Suite.objects.filter(Q(archived=False) | Q(pk__in=[each.pk for each in selection.suites])).defer(
            *BULK
        ),
        "running": Run.objects.filter(state=RunState.RUNNING, suites__in=selection.suites).first(),
    }
    return render(request, "results/leaderboard.html", board_context(selection, request.GET) | choices)


@require_GET
def compare(request: HttpRequest) -> HttpResponse:
    selection = Selection.parse(request.GET)
    given = [request.GET.get(name, "") for name in ("a", "b")]
    sides = [Side.parse(text) for text in given if text]
    page, strict = number(request.GET, "page") or 1, bool(request.GET.get("strict"))
    configurations = Configuration.objects.order_by("agent", "pk")
    if selection.suites:
        configurations = configurations.filter(
            runs__in=[selection.run] if selection.run else Run.objects.filter(suites__in=selection.suites)
        ).distinct()
    pairs = list(compare_sides(sides[0], sides[1], selection, page)) if len(sides) == 2 else None
    attacks = attack_results(sides, selection) if pairs else []
    context = {
        "attacks": attacks,
        "attackers_differ": len({(each.attacker.name, each.attacker.budget) for each in attacks}) > 1,
        "left_out": unpaired_rows(sides, selection, pairs) if pairs else [],
        "selection": selection,
        "pickers": [("a", "From", given[0]), ("b", "To", given[1])],
        "configurations": configurations,
        "runs": Run.objects.all()[:100],
        "sides": sides,
        "pairs": pairs,
        "strict": strict,
        "tolerance": request.GET.get("tolerance", ""),
    }
    rules = Rules(strict=strict, tolerance=_tolerance(request.GET))
    try:
        return render(request, "results/compare.html", context | {"outcome": _gated(sides, selection, rules)})
    except BadInput as error:
        return render(request, "results/compare.html", context | {"unpaired": str(error)})


def _tolerance(query: QueryDict) -> float | None:
    try:
        return cast(float | None, field_of(RunSpec.options()["tolerance"]).clean(query.get("tolerance")))
    except ValidationError:
        raise BadInput("the tolerance must be from 0 to 100 points") from None


def _gated(sides: list[Side], selection: Selection, rules: Rules) -> Outcome | None:
    """Apply the release gate, if the sides are two whole runs. It reads only try 1, so attack runs have none."""
    runs = [side.run for side in sides if side.run and side.run.kind != RunKind.ATTACK and not side.configuration]
    if len(runs) < 2 or selection.narrowed or selection.suite:
        return None
    return decide(rules, of_run(runs[1]), of_run(runs[0]))


def _labels(*episodes: Episode) -> list[str]:
    """Name each episode by its row, and by as much more as tells them apart."""
    names = [in_full(each.configuration) for each in episodes]
    if len({each.run_id for each in episodes}) > 1:
        return [f"{name}, run {each.run_id}" for name, each in zip(names, episodes, strict=True)]
    if len(set(names)) > 1:
        return names
    return [f"{name}, episode {each.pk}" for name, each in zip(names, episodes, strict=True)]


@require_GET
def side_by_side(request: HttpRequest, first_id: int, second_id: int) -> HttpResponse:
    episodes = described(Episode.objects.select_related("run"))
    first, second = (
        Timeline(get_object_or_404(episodes, pk=key, evidence__isnull=False)) for key in (first_id, second_id)
    )
    if case_digest(first.episode.case) != case_digest(second.episode.case):
        raise BadInput("these two episodes are not of the same case")
    differs_at = first_difference(first.episode, second.episode)
    steps = max(len(first.journal.steps), len(second.journal.steps))
    first.page = second.page = page = page_of_steps(steps, request.GET.get("page"), differs_at or 1)
    moments = [{each.step.number: each for each in side.moments} for side in (first, second)]
    context = {
        "sides": (first, second),
        "labels": _labels(first.episode, second.episode),
        "differs_at": differs_at,
        "page": page,
        "rows": [(number, [each.get(number) for each in moments]) for number in page],
    }
    return render(request, "results/side_by_side.html", context)


@requires(AccountRole.ADMIN)
@require_http_methods(["GET", "POST"])
def limits(request: HttpRequest) -> HttpResponse:
    form = LimitsForm(
        request.POST if request.method == "POST" else None,
        initial={name: f"{rate * 100:g}" for name, rate in saved_limits().items()},
    )
    if form.is_valid():
        form.save()
        messages.success(request, "The limits are saved.")
        return redirect("limits")
    return render(request, "results/limits.html", {"form": form})
