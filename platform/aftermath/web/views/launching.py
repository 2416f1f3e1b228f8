"""The pages that launch a run or an attack."""

from collections.abc import Callable
from functools import partial
from hashlib import sha256

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.attacks.launching import AttackLaunch, launch_attack
from aftermath.results.gating.stored import gated_launch_of, launch_gated
from aftermath.results.rates.parameters import number
from aftermath.results.rates.selection import Selection, find_run
from aftermath.runs.launch.duplicate_requests import launch_once
from aftermath.runs.launch.estimating import preview
from aftermath.runs.launch.repeating import read_back
from aftermath.runs.models import Run, RunKind
from aftermath.web.forms.runs import AttackForm, LaunchForm, filled_from
from aftermath_suites.problems import BadInput


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def new_run(request: HttpRequest) -> HttpResponse:
    again = number(request.GET, "again")
    filled = None if again is None else filled_from(gated_launch_of(find_run(again)), again)
    if filled and "suite" in request.GET:
        filled |= {"suites": Selection.parse(request.GET).suites, "name": "", "as_guard": "as_guard" in request.GET}
    return _page(request, LaunchForm, filled, launch_gated, "runs/new.html")


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def new_attack(request: HttpRequest) -> HttpResponse:
    filled = None
    if (again := number(request.GET, "again")) is not None:
        filled = filled_from(read_back(get_object_or_404(Run, pk=again, kind=RunKind.ATTACK), AttackLaunch), again)
    return _page(request, AttackForm, filled, launch_attack, "attacks/new.html")


@requires(AccountRole.MEMBER)
@require_POST
def run_preview(request: HttpRequest) -> HttpResponse:
    form = LaunchForm(request.POST)
    return render(
        request, "runs/_preview.html", {"form": form, "preview": preview(form.launch) if form.is_valid() else None}
    )


def _page(
    request: HttpRequest,
    kind: type[LaunchForm],
    filled: dict[str, object] | None,
    start: Callable[..., Run],
    template: str,
) -> HttpResponse:
    initial = filled or {"suites": Selection.parse(request.GET).suites, "lists": request.GET.getlist("list")}
    if mediators := request.GET.getlist("mediator"):
        initial["mediators"] = mediators
    form = kind(request.POST, request.FILES) if request.method == "POST" else kind(initial=initial)
    if form.is_valid():
        try:
            return redirect(_once(request, partial(start, form.with_baseline(), user=signed_in(request))))
        except BadInput as error:
            form.add_error(None, str(error))
    # A browser empties a file input, and the run would otherwise be paid for without its baseline.
    for name in request.FILES.keys() & form.fields.keys() - form.errors.keys():
        form.add_error(name, "Choose this again: a browser does not keep a file when a form is refused.")
    return render(request, template, {"form": form})


def _once(request: HttpRequest, start: Callable[[], Run]) -> Run:
    # The token is masked afresh for each page, so the same fields with the same token are one form sent twice.
    if "csrfmiddlewaretoken" not in request.POST:
        return start()
    fields = sorted((name, values) for name, values in request.POST.lists() if any(values))
    files = [
        (file.name, sha256(b"".join(file.chunks())).hexdigest()) for _, each in request.FILES.lists() for file in each
    ]
    run, is_new = launch_once(start, request.user.pk, fields, files)
    if not is_new:
        messages.success(request, "That form had already launched this run, so no second one was started.")
    return run
