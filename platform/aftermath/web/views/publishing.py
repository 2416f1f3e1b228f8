"""Previewing, publishing and withdrawing a leaderboard, and the page that the public reads."""

from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.db.models import Max
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.utils import timezone
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from aftermath.accounts.access import requires
from aftermath.accounts.models import AccountRole
from aftermath.database import writing
from aftermath.results.board.publishing import filters_of, selection_of
from aftermath.results.models import Publication
from aftermath.results.rates.selection import Selection
from aftermath.runs.models import Run
from aftermath.web.forms.results import PublicationForm
from aftermath.web.views.results import board_context


@requires(AccountRole.ADMIN)
@require_http_methods(["GET", "POST"])
def publications(request: HttpRequest) -> HttpResponse:
    """List what is published. With a leaderboard's query string, preview that board and offer to publish it."""
    selection = Selection.parse(request.GET)
    preview = board_context(selection, request.GET, public=True) if selection.suites else {}
    form = PublicationForm(
        request.POST if request.method == "POST" else None,
        instance=Publication(run=selection.run, filters=filters_of(request.GET) if preview else ""),
        initial={"suites": selection.suites, "last_run": Run.objects.aggregate(last=Max("pk"))["last"]},
    )
    if form.is_valid():
        with writing():
            publication = form.save()
        _board_of(publication)
        messages.success(request, f"Anyone with its address can now read “{publication}”.")
        return redirect("publications")
    context = {"form": form, "publications": Publication.objects.order_by("-pk")}
    return render(request, "results/publications.html", preview | context)


@requires(AccountRole.ADMIN)
@require_POST
def withdraw(request: HttpRequest, publication_id: int) -> HttpResponse:
    get_object_or_404(Publication, pk=publication_id).delete()
    messages.success(request, "The leaderboard is private again.")
    return redirect("publications")


@login_not_required
@require_GET
def published(request: HttpRequest, key: str) -> HttpResponse:
    publication = get_object_or_404(Publication, key=key)
    context = {"board": _board_of(publication), "publication": publication, "charts": True}
    return render(request, "results/published.html", context)


def _board_of(publication: Publication) -> str:
    """Return a published board's HTML. Unless it is live, the first that is made is kept."""
    selection = selection_of(publication)
    # With its suites deleted, the selection would be of every suite.
    if not selection.suite:
        raise Http404
    if publication.snapshot:
        return mark_safe(publication.snapshot)
    # The address's filters are ignored: they would let a stranger narrow the figures down to one episode.
    context = board_context(selection, QueryDict(publication.filters), public=True)
    board = render_to_string("results/_public.html", context)
    if not publication.live and context["board"].groups:
        publication.taken = timezone.now()
        Publication.objects.filter(pk=publication.pk, snapshot="").update(snapshot=board, taken=publication.taken)
    return board
