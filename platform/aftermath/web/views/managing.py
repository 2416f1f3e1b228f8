"""Renaming, archiving and deleting runs and suites, and disputing verdicts."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires, signed_in
from aftermath.accounts.models import AccountRole
from aftermath.operations import rename_archive
from aftermath.operations.deleting import NOT_YOURS, Deletion
from aftermath.results.rates.parameters import number
from aftermath.results.rates.selection import find_run
from aftermath.runs.disputes import dispute, disputes_of, withdraw
from aftermath.runs.models import Dispute, Episode, Run
from aftermath.suites.contents import versions
from aftermath.suites.models import BULK, Suite
from aftermath_suites.problems import BadInput


@requires(AccountRole.MEMBER)
@require_POST
def change_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    if "archived" in request.POST:
        rename_archive.archive_run(run, request.POST["archived"] == "1")
    else:
        rename_archive.rename_run(run, request.POST.get("name", ""))
    return redirect(run)


@requires(AccountRole.MEMBER)
@require_POST
def change_suite(request: HttpRequest, suite_id: int) -> HttpResponse:
    suite = get_object_or_404(Suite.objects.defer(*BULK), pk=suite_id)
    try:
        if "archived" in request.POST:
            rename_archive.archive_suites(versions(suite), request.POST["archived"] == "1")
        else:
            rename_archive.rename_suite(suite, request.POST.get("name", ""))
    except BadInput as error:
        messages.error(request, f"It was not renamed: {error}.")
    return redirect(suite)


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def delete_run(request: HttpRequest, run_id: int) -> HttpResponse:
    run = get_object_or_404(Run, pk=run_id)
    return _confirmed(request, Deletion(run=run), run, "runs")


@requires(AccountRole.MEMBER)
@require_http_methods(["GET", "POST"])
def delete_suite(request: HttpRequest, suite_id: int) -> HttpResponse:
    suite = get_object_or_404(Suite.objects.defer(*BULK), pk=suite_id)
    return _confirmed(request, Deletion(suites=versions(suite) if request.GET.get("all") else [suite]), suite, "suites")


def _confirmed(request: HttpRequest, deletion: Deletion, back: Run | Suite, afterwards: str) -> HttpResponse:
    refusal = "" if deletion.is_allowed_to(signed_in(request)) else NOT_YOURS
    if request.method == "POST":
        try:
            losses, stays = deletion.carry_out_as(signed_in(request))
            messages.success(request, f"Deleted {deletion}: {'; '.join(losses)}.")
            for each in stays:
                messages.error(request, each)
            return redirect(afterwards)
        except BadInput as error:
            refusal = f"{str(error).capitalize()}."
    return render(request, "delete.html", {"deletion": deletion, "back": back, "refusal": refusal})


@requires(AccountRole.MEMBER)
@require_POST
def dispute_verdict(request: HttpRequest, episode_id: int) -> HttpResponse:
    episode = get_object_or_404(Episode, pk=episode_id)
    dispute(episode, signed_in(request).username, request.POST.get("comment", ""))
    return redirect(episode)


@requires(AccountRole.MEMBER)
@require_POST
def withdraw_dispute(request: HttpRequest, episode_id: int, dispute_id: int) -> HttpResponse:
    if found := Dispute.objects.filter(pk=dispute_id, episode=episode_id).first():
        withdraw(found, signed_in(request))
    return redirect("episode", episode_id)


@require_GET
def dispute_list(request: HttpRequest) -> HttpResponse:
    run = None if (asked := number(request.GET, "run")) is None else find_run(asked)
    page = Paginator(disputes_of(run.pk if run else None), 50).get_page(request.GET.get("page"))
    return render(request, "episodes/disputes.html", {"page": page, "run": run})
