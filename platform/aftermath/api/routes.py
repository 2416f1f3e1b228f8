from collections.abc import Iterable, Sequence
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, RequestDataTooBig
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import NinjaAPI, Query, Router, Schema
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from aftermath.accounts.access import require
from aftermath.accounts.models import AccountRole, Token, User
from aftermath.api import (
    attacks,
    drafts,
    endpoints,
    gating,
    guardrails,
    managing,
    policies,
    questions,
    replays,
    schemas,
    suites,
)
from aftermath.api.bodies import SUITES, body, launched
from aftermath.api.schemas import gives
from aftermath.operations import rename_archive
from aftermath.operations.deleting import Deletion
from aftermath.results.board.leaderboard import Board, margin_of
from aftermath.results.documents import episodes_json, evidence_json, run_json, runs_json
from aftermath.results.gating.stored import Applied, launch_gated
from aftermath.results.rates.parameters import number
from aftermath.results.rates.selection import Selection
from aftermath.results.reports.exports import exported
from aftermath.results.searching import Search
from aftermath.run_spec import CAPS
from aftermath.runs import control
from aftermath.runs.launch.launching import Launch
from aftermath.runs.mediators import describe_mediators
from aftermath.runs.models import Episode, Run
from aftermath.suites.proofs import ProofFailed, failure_json
from aftermath_suites.problems import BadInput, Problem

NewRun = body("NewRun", suites=SUITES)
RunChanges = body("RunChanges", CAPS, name=(str | None, None), archived=(bool | None, None))


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := Token.holder(token):
            request.user = user
            # Whatever is not a plain read changes something.
            require(user, AccountRole.VIEWER if request.method == "GET" else AccountRole.MEMBER)
        return user


api = NinjaAPI(title="Aftermath", version="1", auth=Bearer(), docs_url=None, urls_namespace="api", openapi_url=None)


def _refuse(request: HttpRequest, status: int, problems: Iterable[Problem], field: str | None = None) -> HttpResponse:
    return api.create_response(request, {"problems": [_named(each, field) for each in problems]}, status=status)


def _named(problem: Problem, field: str | None) -> dict[str, Any]:
    message = f"{field}: {problem}" if field and not str(problem).startswith(field) else str(problem)
    return problem.as_json() | {"message": message, "field": field}


def _field(location: Sequence[str | int]) -> str:
    """Write the place of a validation error as `agents[1]`. A body's starts with the name of the view's argument."""
    inner = location[2:] if location[0] == "body" else location[-1:]
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in inner).lstrip(".") or "body"


def _refusal(request: HttpRequest, error: Any) -> HttpResponse:
    match error:
        case BadInput():
            return _refuse(request, 400, error.problems, error.field)
        case ProofFailed():
            failures = [each | {"field": None} for each in failure_json(error)]
            return api.create_response(request, {"problems": failures}, status=422)
        case ValidationError():
            problems = [_named(Problem(each["msg"]), _field(each["loc"])) for each in error.errors]
            return api.create_response(request, {"problems": problems}, status=400)
        case AuthenticationError():
            return _refuse(request, 401, [Problem("send a valid token as `Authorization: Bearer TOKEN`")])
        case RequestDataTooBig():
            return _refuse(request, 400, [Problem("the request's body is too large")])
        case HttpError():
            return _refuse(request, error.status_code, [Problem(str(error))])
    return _refuse(request, 404 if isinstance(error, Http404) else 403, [Problem(str(error) or "not found")])


_NINJAS_OWN = (ValidationError, AuthenticationError, HttpError)
for _kind in (BadInput, ProofFailed, *_NINJAS_OWN, Http404, PermissionDenied, RequestDataTooBig):
    api.add_exception_handler(_kind, _refusal)


api.add_router("", gating.router)
api.add_router("", attacks.router)
api.add_router("", managing.router)
api.add_router("", suites.router)
api.add_router("", drafts.router)
api.add_router("", replays.router)
api.add_router("", policies.router)
api.add_router("", questions.router)
api.add_router("", endpoints.router)
api.add_router("", guardrails.router)


@api.get("/mediators", response=gives(list[schemas.Mediator]))
def list_mediators(request: HttpRequest) -> Any:
    """The installed mediators."""
    return describe_mediators()


@api.get("/runs", response=gives(schemas.RunPage))
def list_runs(request: HttpRequest, paging: Query[schemas.Paging]) -> Any:
    """Runs, the latest first."""
    return {
        "count": Run.objects.count(),
        "items": runs_json(Run.objects.all()[paging.offset : paging.offset + paging.limit]),
    }


@api.post("/runs", response=gives(schemas.Run, 201))
def launch_run(request: HttpRequest, wanted: NewRun) -> Any:  # type: ignore[valid-type]
    """Queue a run. Poll it until its `state` is no longer `running`.

    With an `Idempotency-Key` header of your choice, the same request sent again gives the run that it first launched.
    """
    return launched(request, Launch, wanted, launch_gated)


@api.get("/runs/{run_id}", response=gives(schemas.Run))
def get_run(request: HttpRequest, run_id: int) -> Any:
    """A run's state and progress. Its results are at /leaderboard?run= and /episodes?run=."""
    return run_json(get_object_or_404(Run, pk=run_id))


@api.patch("/runs/{run_id}", response=gives(schemas.Run))
def change_caps(request: HttpRequest, run_id: int, changes: RunChanges) -> Any:  # type: ignore[valid-type]
    """Rename or archive a run, or change its caps. What is left out stays as it is, and null lifts a cap.

    A run that paused at a cap goes on when it is resumed.
    """
    run, given = get_object_or_404(Run, pk=run_id), Schema.model_dump(changes, exclude_unset=True)
    control.set_caps(run, **{name: given[name] for name in CAPS if name in given})
    if given.get("name") is not None:
        rename_archive.rename_run(run, given["name"])
    if given.get("archived") is not None:
        rename_archive.archive_run(run, given["archived"])
    return run_json(run)


@api.delete("/runs/{run_id}", response=gives(managing.Deleted))
def delete_run(request: HttpRequest, run_id: int, yes: bool = False) -> Any:
    """Delete a run for good, with all its evidence. Without `yes`, only say what would go."""
    return managing.deleted(request, Deletion(run=get_object_or_404(Run, pk=run_id)), yes)


# This route would take every other under /runs/ID/, so its router comes last.
_actions = Router()
api.add_router("", _actions)


@_actions.post("/runs/{run_id}/{action}", response=gives(schemas.Run))
def control_run(request: HttpRequest, run_id: int, action: str) -> Any:
    """Cancel, resume or retry a run. `action` is cancel, resume, or retry, which plays the errors again."""
    run = get_object_or_404(Run, pk=run_id)
    if action not in control.ACTIONS:
        raise Http404(f"the action must be one of {', '.join(control.ACTIONS)}")
    control.ACTIONS[action](run)
    return run_json(run)


@api.get("/runs/{run_id}/export/{format}")
def export_run(request: HttpRequest, run_id: int, format: str) -> HttpResponseBase:
    """Export a run as a file. `format` is jsonl, csv, junit or html."""
    return exported(run_id, format)


@api.get("/episodes", response=gives(schemas.EpisodePage))
def list_episodes(request: HttpRequest, query: Query[schemas.EpisodeQuery]) -> Any:
    """Episodes in brief, the earliest first."""
    found = Search.parse(request.GET).episodes()
    keys = list(found.values_list("pk", flat=True)[query.offset : query.offset + query.limit])
    return {"count": found.count(), "items": list(episodes_json(Episode.objects.filter(pk__in=keys)))}


@api.get("/episodes/{episode_id}", response=gives(schemas.EpisodeDetail))
def get_episode(request: HttpRequest, episode_id: int) -> Any:
    """An episode with all its evidence."""
    return next(evidence_json(Episode.objects.filter(pk=get_object_or_404(Episode, pk=episode_id).pk)))


@api.get("/leaderboard", response=gives(schemas.Leaderboard))
def get_leaderboard(request: HttpRequest, query: Query[schemas.BoardQuery]) -> Any:
    """The ranked rows and the decision, for a run or for some suite versions."""
    selection = Selection.parse(request.GET)
    if not selection.suites:
        raise BadInput("give a run, or one or more suites")
    return Board(
        selection, margin_of(request.GET), number(request.GET, "focus") or 0, gate=Applied.to(selection.run).grade
    ).as_json()


def urls() -> Any:
    """Return the API's URL patterns, exempt from the sign-in middleware since they take a token instead."""
    found: Any = api.urls
    for pattern in found[0]:
        pattern.callback = login_not_required(pattern.callback)
    return found
