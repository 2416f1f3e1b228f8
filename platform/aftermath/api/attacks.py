"""The routes for launching an attack run and reading its results."""

from typing import Any

from django.http import HttpRequest, HttpResponseBase
from ninja import Field, Router, Schema

from aftermath.api import schemas
from aftermath.api.bodies import SUITES, body, launched
from aftermath.api.schemas import gives
from aftermath.attacks.launching import AttackLaunch, launch_attack
from aftermath.attacks.results import AttackResults as Results
from aftermath.attacks.saving import download_finds

router = Router()
NewAttack = body("NewAttack", spec=AttackLaunch, suites=SUITES)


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
def launch_attack_run(request: HttpRequest, wanted: NewAttack) -> Any:  # type: ignore[valid-type]
    """Queue an attack run. It is polled, capped, cancelled and resumed as any run, and takes an `Idempotency-Key`."""
    return launched(request, AttackLaunch, wanted, launch_attack)


@router.get("/attacks/{run_id}", response=gives(AttackResults))
def get_attack_run(request: HttpRequest, run_id: int) -> Any:
    """An attack run's results so far."""
    results = Results.of_run(run_id)
    return {"run": run_id, "state": results.attacker.run.state} | results.as_json()


@router.get("/attacks/{run_id}/suite")
def get_finds(request: HttpRequest, run_id: int, suite: int | None = None) -> HttpResponseBase:
    """The suite with the run's finds as attacks, as a file. If the run has several, give a `suite`'s id."""
    return download_finds(Results.of_run(run_id), suite)
