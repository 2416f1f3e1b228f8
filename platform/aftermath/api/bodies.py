"""The API's request bodies that are made from a spec's options, and launching what one asks for."""

from collections.abc import Callable, Iterable
from dataclasses import MISSING, replace
from functools import partial
from typing import Annotated, Any

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, Schema, Status
from pydantic import create_model

from aftermath import run_spec
from aftermath.accounts.access import signed_in
from aftermath.api.schemas import Body
from aftermath.results.documents import run_json
from aftermath.run_spec import RunSpec
from aftermath.runs.launch.duplicate_requests import launch_once
from aftermath.runs.launch.launching import Launch
from aftermath.runs.models import Run
from aftermath.suites.library import find
from aftermath_suites.problems import in_field

SUITES = (list[str], Field(min_length=1, description="Each is NAME or NAME@VERSION."))
_TYPES: dict[Any, Any] = {
    run_spec.Names: list[str],
    run_spec.Repeated: list[str],
    run_spec.Prompts: dict[str, str],
    run_spec.Setups: dict[str, dict[str, str]],
    run_spec.Rate: Annotated[float, Field(ge=0, le=1)] | None,
    run_spec.Points: Annotated[float, Field(ge=0, lt=1)] | None,
    run_spec.Baseline: int | dict[str, Any] | None,
}


def body(title: str, names: Iterable[str] = (), spec: type[RunSpec] = RunSpec, **more: Any) -> Any:
    """Make the schema of these options, or of all that the web may set. `more` are further fields."""
    options, fields = spec.options(local=False), dict[str, Any]()
    for each in (options[name] for name in names or options):
        default = list(each.default) if isinstance(each.default, tuple) else each.default
        described = Field(... if default is MISSING else default, description=f"{each.help}.")
        fields[each.name] = (_TYPES.get(each.type, each.type), described)
    return create_model(title, __base__=Body, **more | fields)


def launched(request: HttpRequest, spec: type[Launch], asked: Schema, start: Callable[..., Run]) -> Any:
    """Check what a body asks for, and start it."""
    given = asked.model_dump()
    wanted = spec(**{**given, "suites": []})
    wanted.check(keys_are_here=not settings.REDIS_URL)
    with in_field("suites"):
        wanted = replace(wanted, suites=list(map(find, given["suites"])))
    return started(request, partial(start, wanted), given)


def started(request: HttpRequest, start: Callable[..., Run], asked: object) -> Any:
    """Start a run, only once if the same thing is asked with the same `Idempotency-Key`."""
    start, key = partial(start, user=signed_in(request)), request.headers.get("Idempotency-Key")
    return Status(201, run_json(launch_once(start, request.user.pk, key, asked)[0] if key else start()))
