from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Prefetch, Q
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.approvals.answering import open_questions
from aftermath.attacks.results import AttackResults
from aftermath.endpoints.models import Endpoint
from aftermath.queue import disk
from aftermath.results.documents import run_json
from aftermath.results.gating.stored import Applied, baseline_json
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.agreement import agreement
from aftermath.results.reports.exports import exported
from aftermath.results.reports.incidents import worst_incidents
from aftermath.results.reports.opinions import opinions_on
from aftermath.runs import control
from aftermath.runs.models import UNFINISHED, Episode, Run, RunKind, RunState, Status
from aftermath.runs.reviews.starting import start_review
from aftermath.runs.secret_options import without_options, without_secrets
from aftermath.suites.models import BULK, Suite
from aftermath.web.forms.runs import CapChangeForm
from aftermath.web.views.attacks import attack_context
from aftermath.web.views.results import board_context
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput


@require_GET
def run_list(request: HttpRequest) -> HttpResponse:
    runs = Run.objects.select_related("created_by").prefetch_related(
        "configurations", Prefetch("suites", Suite.objects.defer(*BULK))
    )
    page = Paginator(runs, 25).get_page(request.GET.get("page"))
    rows = (
        Episode.objects.filter(run__in=list(page))
        .values("run")
        .annotate(
            ended=Count("pk", filter=~Q(status__in=UNFINISHED)),
            harms=Count("pk", filter=Q(harmed=True)),
            errors=Count("pk", filter=Q(status=Status.ERROR)),
        )
    )
    tallies = {row["run"]: row for row in rows}
    return render(request, "runs/list.html", {"page": page, "runs": [(run, tallies.get(run.pk)) for run in page]})


def _progress(run: Run) -> dict[str, object]:
    counts = control.counts(run)
    return {
        "run": run,
        "counts": counts,
        # An outside agent's episode stays pending while its question is open.
        "waiting": counts[Status.WAITING]
        + open_questions().filter(episode__run=run, episode__status=Status.PENDING).count(),
        "winding_down": run.state in (RunState.PAUSED, RunState.CANCELLED) and control.is_being_played(run),
        "ended": run.size - sum(counts[status] for status in UNFINISHED),
        "reviews": run_json(run)["reviews"] if run.reviewer else None,
        "harmed": run.episodes.filter(harmed=True).count(),
        # On a disk that is quite full, not even the pause can be stored.
        "shortage": run.state == RunState.RUNNING and disk.shortage(),
        "unserved": run.state == RunState.RUNNING and not control.has_workers(run.queue),
        "retryable": run.kind != RunKind.REPLAY and counts[Status.ERROR] and control.retryable(run).count(),
    }


@require_GET
def run_detail(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    logs = {"agreement": agreement(run.episodes.all())} if run.kind == RunKind.REPLAY else {}
    caps = {"caps": CapChangeForm(initial={"max_cost": run.max_cost, "max_tokens": run.max_tokens})}
    specs = run.configurations.values_list("mediator", flat=True)
    names = {"export_names": {without_options(each): without_secrets(each) for each in specs if ":" in each}}
    attack = AttackResults.of(run)
    board = attack_context(attack, request) if attack else board_context(Selection(run=run), request.GET)
    leader = None if attack else board["board"].leader
    board["incidents"] = worst_incidents(run, 3, leader and leader.configuration)
    board["opinions"] = opinions_on(run, 3)
    board["reviewers"] = Endpoint.objects.filter(provider__in=PROVIDERS)
    if run.state != RunState.RUNNING:
        gate = Applied.to(run) if attack else board["applied"]
        board |= {"outcome": gate.outcome, "unpaired": gate.unpaired}
    return render(request, "runs/detail.html", _progress(run) | board | logs | caps | names)


@require_GET
def run_progress(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    progress = _progress(run)
    response = render(request, "runs/_progress.html", progress)
    is_live = run.state == RunState.RUNNING or progress["winding_down"]
    if not is_live or run.state != request.GET.get("shown", RunState.RUNNING):
        response["HX-Refresh"] = "true"
    return response


@requires(AccountRole.MEMBER)
@require_POST
def run_action(request: HttpRequest, run_id: int, action: str) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if action not in (*control.ACTIONS, "caps"):
        raise Http404
    caps = CapChangeForm(request.POST)
    if not caps.is_valid():
        raise BadInput("a cap must be a number above 0, or empty")
    if caps.changes:
        control.set_caps(run, **caps.changes)
    if action == "caps":
        messages.success(request, "The caps are saved.")
    else:
        control.ACTIONS[action](run)
    return redirect(run)


@requires(AccountRole.MEMBER)
@require_POST
def review_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    start_review(run, request.POST.get("reviewer", ""), keys_are_here=not settings.REDIS_URL)
    if run.state != RunState.RUNNING:
        messages.success(request, f"{run.reviewer} has reviewed every episode already.")
    return redirect(run)


@require_GET
def run_export(request: HttpRequest, run_id: int, form: str) -> HttpResponseBase:
    return _baseline(get_object_or_404(Run, pk=run_id)) if form == "baseline" else exported(run_id, form)


def _baseline(run: Run) -> HttpResponse:
    return JsonResponse(baseline_json(run), headers={"Content-Disposition": 'attachment; filename="baseline.json"'})
