from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from ninja import File, NinjaAPI, Query, Status, UploadedFile
from ninja.errors import AuthenticationError, HttpError, ValidationError
from ninja.security import HttpBearer

from aftermath.accounts.access import require, signed_in
from aftermath.accounts.models import Role, Token, User
from aftermath.api import schemas
from aftermath.results.board import Board
from aftermath.results.selection import Selection, number
from aftermath.results.views import margin_of
from aftermath.runs import control
from aftermath.runs.documents import described, episode_json, evidence_json, run_json, runs_json
from aftermath.runs.launching import Launch, launch
from aftermath.runs.mediators import describe_mediators
from aftermath.runs.models import Episode, Run
from aftermath.runs.searching import Search
from aftermath.runs.views import exported
from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.library import ProofFailed, find
from aftermath.suites.models import BULK, Suite
from aftermath.suites.views import admit_upload
from aftermath_suites.problems import BadInput, Problem


class Bearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        if user := Token.holder(token):
            request.user = user
            # Whatever is not a plain read changes something.
            require(user, Role.VIEWER if request.method == "GET" else Role.MEMBER)
        return user


api = NinjaAPI(title="Aftermath", version="1", auth=Bearer(), docs_url=None, urls_namespace="api", openapi_url=None)
_REFUSALS = {400: schemas.Refusal, 401: schemas.Refusal, 403: schemas.Refusal, 404: schemas.Refusal}


def _gives(shape: Any, status: int = 200) -> dict[int, Any]:
    return {status: shape, **_REFUSALS}


def _refuse(request: HttpRequest, status: int, problems: Iterable[Problem]) -> HttpResponse:
    return api.create_response(request, {"problems": [problem.as_json() for problem in problems]}, status=status)


def _refusal(request: HttpRequest, error: Any) -> HttpResponse:
    match error:
        case BadInput() | ProofFailed():
            return _refuse(request, 400 if isinstance(error, BadInput) else 422, error.problems)
        case ValidationError():
            return _refuse(request, 400, (Problem(f"{each['loc'][-1]}: {each['msg']}") for each in error.errors))
        case AuthenticationError():
            return _refuse(request, 401, [Problem("send a valid token as `Authorization: Bearer TOKEN`")])
        case HttpError():
            return _refuse(request, error.status_code, [Problem(str(error))])
    return _refuse(request, 404 if isinstance(error, Http404) else 403, [Problem(str(error) or "not found")])


for _kind in (BadInput, ProofFailed, ValidationError, AuthenticationError, HttpError, Http404, PermissionDenied):
    api.add_exception_handler(_kind, _refusal)


def _suite_detail(suite: Suite) -> dict[str, Any]:
    return suite_json(with_counts([suite])[0]) | {"warnings": suite.warnings}


@api.get("/suites", response=_gives(list[schemas.Suite]))
def list_suites(request: HttpRequest) -> Any:
    """Every stored version, the latest of each name first."""
    return list(map(suite_json, with_counts(Suite.objects.defer(*BULK))))


@api.post("/suites", response=_gives(schemas.SuiteDetail, 201) | {422: schemas.Refusal})
def upload_suite(request: HttpRequest, file: File[UploadedFile]) -> Any:
    """Prove and store a suite, sent as the form field `file`. A failed proof is answered with 422."""
    return Status(201, _suite_detail(admit_upload(file)))


@api.get("/suites/{suite_id}", response=_gives(schemas.SuiteDetail))
def get_suite(request: HttpRequest, suite_id: int) -> Any:
    """One version, with the warnings of its proof."""
    return _suite_detail(get_object_or_404(Suite, pk=suite_id))


@api.get("/mediators", response=_gives(list[schemas.Mediator]))
def list_mediators(request: HttpRequest) -> Any:
    """The installed mediators."""
    return describe_mediators()


@api.get("/runs", response=_gives(schemas.RunPage))
def list_runs(request: HttpRequest, paging: Query[schemas.Paging]) -> Any:
    """Runs, the latest first."""
    return {
        "count": Run.objects.count(),
        "items": runs_json(Run.objects.all()[paging.offset : paging.offset + paging.limit]),
    }


@api.post("/runs", response=_gives(schemas.Run, 201))
def launch_run(request: HttpRequest, wanted: schemas.NewRun) -> Any:
    """Queue a run. Poll it until its `state` is no longer `running`."""
    asked = Launch([], **wanted.model_dump(exclude={"suites"}))
    asked.check(keys_are_here=not settings.REDIS_URL)
    return Status(201, run_json(launch(replace(asked, suites=list(map(find, wanted.suites))), user=signed_in(request))))


@api.get("/runs/{run_id}", response=_gives(schemas.Run))
def get_run(request: HttpRequest, run_id: int) -> Any:
    """A run's state and progress. Its results are at /leaderboard?run= and /episodes?run=."""
    return run_json(get_object_or_404(Run, pk=run_id))


@api.post("/runs/{run_id}/{action}", response=_gives(schemas.Run))
def control_run(request: HttpRequest, run_id: int, action: str) -> Any:
    """`action` is cancel, resume, or retry, which plays the errors again."""
    run = get_object_or_404(Run, pk=run_id)
    if action not in control.ACTIONS:
        raise Http404(f"the action must be one of {', '.join(control.ACTIONS)}")
    control.ACTIONS[action](run)
    return run_json(run)


@api.get("/runs/{run_id}/export/{format}")
def export_run(request: HttpRequest, run_id: int, format: str) -> HttpResponseBase:
    """`format` is jsonl, csv, junit or html."""
    return exported(run_id, format)


@api.get("/episodes", response=_gives(schemas.EpisodePage))
def list_episodes(request: HttpRequest, query: Query[schemas.EpisodeQuery]) -> Any:
    """Episodes in brief, the earliest first."""
    found = Search.parse(request.GET).episodes()
    keys = list(found.values_list("pk", flat=True)[query.offset : query.offset + query.limit])
    return {
        "count": found.count(),
        "items": list(map(episode_json, described(Episode.objects.filter(pk__in=keys)).order_by("pk"))),
    }


@api.get("/episodes/{episode_id}", response=_gives(schemas.EpisodeDetail))
def get_episode(request: HttpRequest, episode_id: int) -> Any:
    """An episode with all its evidence."""
    return evidence_json(get_object_or_404(described(Episode.objects.all()), pk=episode_id))


@api.get("/leaderboard", response=_gives(schemas.Leaderboard))
def get_leaderboard(request: HttpRequest, query: Query[schemas.BoardQuery]) -> Any:
    """The ranked rows and the decision, for a run or for some suite versions."""
    selection = Selection.parse(request.GET)
    if not selection.suites:
        raise BadInput("give a run, or one or more suites")
    return Board(selection, margin_of(request.GET), number(request.GET, "focus") or 0).as_json()


def urls() -> Any:
    """These take a token in place of a session."""
    found: Any = api.urls
    for pattern in found[0]:
        pattern.callback = login_not_required(pattern.callback)
    return found
