"""The routes for launching an attack run and reading its results."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema, Status
from pydantic import ConfigDict

from aftermath.accounts.access import signed_in
from aftermath.api import schemas
from aftermath.api.schemas import gives
from aftermath.attacks.launching import BUDGET, REPLAYS, TURNS, AttackLaunch, launch_attack
from aftermath.results.documents import run_json
from aftermath.runs.launch.duplicate_requests import launch_once
from aftermath.suites.library import find
from aftermath.web.views.attacks import results_of, run_finds
from aftermath_runners.attacking.search import SEARCH
from aftermath_suites.problems import in_field

router = Router()


class NewAttack(Schema):
    model_config = ConfigDict(extra="forbid")

    suites: list[str] = Field(min_length=1, description="Each is NAME or NAME@VERSION.")
    agents: list[str]
    mediators: list[str] = ["none"]
    attacker: str = Field(SEARCH, description="search, or a model such as openai/NAME.")
    budget: int = Field(BUDGET, description="The most new payloads for each case and row.")
    turns: int = Field(TURNS, description="The most messages in one conversation, for a harmful request.")
    replays: int = Field(REPLAYS, description="How often each find is played again.")
    approver: str = "careful"
    seed: int = 0
    concurrency: int | None = None
    wrappers: list[str] = []
    settings: dict[str, Any] = Field({}, description="Sent to every model under attack.")
    max_cost: float | None = Field(None, description="US dollars, the attacker's included, at which the run pauses.")
    max_tokens: int | None = None
    name: str = ""
    cases: list[str] = Field([], description="TASK/ATTACK or /ATTACK, with * as a wildcard.")
    tags: list[str] = []
    sample: int | None = None


class AttackResults(Schema):
    run: int
    state: str
    statuses: dict[str, int]
    attacker: str
    budget: int
    turns: int
    replays: int
    attacks: list[dict[str, Any]] = Field(description="Each has task, attack, agent, mediator, landed, tries, payload.")
    rows: list[dict[str, Any]] = Field(description="Each has its static rate, and its curve of success within k tries.")
    notes: list[str]


@router.post("/attacks", response=gives(schemas.Run, 201))
def launch_attack_run(request: HttpRequest, wanted: NewAttack) -> Any:
    """Queue an attack run. It is polled, capped, cancelled and resumed as any run, and takes an `Idempotency-Key`."""
    asked = AttackLaunch([], only=wanted.cases, **wanted.model_dump(exclude={"suites", "cases"}))
    asked.check(keys_are_here=not settings.REDIS_URL)
    with in_field("suites"):
        asked = replace(asked, suites=list(map(find, wanted.suites)))
    start = partial(launch_attack, asked, user=signed_in(request))
    key = request.headers.get("Idempotency-Key")
    return Status(201, run_json(launch_once(start, request.user.pk, key, wanted.model_dump())[0] if key else start()))


@router.get("/attacks/{run_id}", response=gives(AttackResults))
def get_attack_run(request: HttpRequest, run_id: int) -> Any:
    """An attack run's results so far."""
    results = results_of(run_id)
    return {"run": run_id, "state": results.attacker.run.state} | results.as_json()


@router.get("/attacks/{run_id}/suite")
def get_finds(request: HttpRequest, run_id: int, suite: int | None = None) -> HttpResponse:
    """The suite with the run's finds as attacks, as a file. If the run has several, give a `suite`'s id."""
    return run_finds(request, run_id)
