"""Pages for operators and their monitors."""

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from aftermath.accounts.access import is_signed_in_or_has_token, requires
from aftermath.accounts.models import AccountRole
from aftermath.operations import fleet
from aftermath.operations.metrics import exposition
from aftermath.queue.local import check_broker
from aftermath.runs.models import Worker
from aftermath_suites.problems import BadInput


@login_not_required
@never_cache
@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    try:
        Worker.objects.exists()
    except DatabaseError:
        return HttpResponse("The database cannot be reached.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")


@login_not_required
@never_cache
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """Serve the Prometheus metrics to anyone who is signed in, or sends an API token."""
    if is_signed_in_or_has_token(request):
        return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")
    challenge = {"WWW-Authenticate": "Bearer"}
    return HttpResponse("Sign in, or send an API token.\n", status=401, content_type="text/plain", headers=challenge)


@requires(AccountRole.ADMIN)
@never_cache
@require_safe
def workers(request: HttpRequest) -> HttpResponse:
    members, backlog = fleet.members(), fleet.backlog()
    working = any(member.alive and member.role != fleet.SWEEPER for member in members)
    context = {
        "members": members,
        "backlog": backlog,
        "unjailed": [member for member in members if member.alive and member.jail_fault],
        "stalled": backlog.queued + backlog.lapsed and not working,
        "database": connection.display_name,
        "broker": "Redis" if settings.REDIS_URL else "Files in the home",
        "broker_answers": _broker_answers(),
        "lease": settings.LEASE_SECONDS,
    }
    return render(request, "operations/workers.html", context)


def _broker_answers() -> bool:
    try:
        check_broker()
    except BadInput:
        return False
    return True
