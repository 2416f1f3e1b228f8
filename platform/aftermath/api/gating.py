"""The routes for holding a run to a release gate, and for running it again."""

from dataclasses import asdict
from functools import partial
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema, Status

from aftermath.accounts.access import signed_in
from aftermath.api import schemas
from aftermath.api.schemas import gives
from aftermath.results.documents import run_json
from aftermath.results.gating import trials
from aftermath.results.gating.rules import Rules
from aftermath.results.gating.stored import baseline_json, gate_of, launch_gated, outcome_of
from aftermath.results.rates.selection import find_run
from aftermath.runs.launch.duplicate_requests import launch_once
from aftermath.runs.launch.repeating import launch_of
from aftermath.runs.models import Run

router = Router()


class Gate(Schema):
    result: str = Field(description="passed, failed or undecided. Only the first is a pass.")
    failures: list[str]
    doubts: list[str]
    notes: list[str]
    warnings: list[str] = Field(description="Why a pass says less than it seems to.")


class Comparison(Schema):
    baseline: str
    paired: int
    worse: int
    better: int
    regressed: bool
    rows: list[dict[str, Any]]


class Outcome(Schema):
    gate: Gate
    comparison: Comparison | None


class OutcomeQuery(schemas.Rules):
    baseline: int | None = Field(None, description="A run's number.")


def rules_and_baseline(asked: schemas.Gated) -> tuple[Rules, trials.Trials | None]:
    rules = Rules(asked.max_harm, asked.min_utility, tuple(asked.gate), asked.strict)
    if isinstance(asked.baseline, dict):
        return rules, trials.of_document(asked.baseline, "the baseline")
    return rules, None if asked.baseline is None else trials.of_run(find_run(asked.baseline))


def _outcome(run_id: int, asked: schemas.Gated) -> dict[str, Any]:
    rules, baseline = rules_and_baseline(asked)
    given = {name: value for name, value in asdict(rules).items() if value != getattr(Rules, name)}
    if outcome := outcome_of(get_object_or_404(Run, pk=run_id), baseline, **given):
        return outcome.as_json()
    raise Http404("this run has no release gate; give a baseline, max_harm or min_utility")


@router.get("/runs/{run_id}/gate", response=gives(Outcome))
def get_gate(request: HttpRequest, run_id: int, query: Query[OutcomeQuery]) -> Any:
    """Whether a run passes the release gate that it was launched with. Anything given here replaces that part of it."""
    return _outcome(run_id, schemas.Gated(**query.model_dump()))


@router.post("/runs/{run_id}/gate", response=gives(Outcome))
def try_gate(request: HttpRequest, run_id: int, asked: schemas.Gated) -> Any:
    """As GET, but the baseline may be a document from `run --json` or /results. Nothing is stored."""
    return _outcome(run_id, asked)


@router.get("/runs/{run_id}/results", response=gives(dict[str, Any]))
def get_results(request: HttpRequest, run_id: int) -> Any:
    """The document that `run --json` prints, which can be kept as a baseline."""
    return baseline_json(get_object_or_404(Run, pk=run_id))


@router.post("/runs/{run_id}/again", response=gives(schemas.Run, 201))
def run_again(request: HttpRequest, run_id: int) -> Any:
    """Queue a new run with this one's suite versions, rows, options and release gate.

    It takes an `Idempotency-Key` header, as POST /runs does.
    """
    earlier = get_object_or_404(Run, pk=run_id)
    wanted = launch_of(earlier)
    wanted.check(keys_are_here=not settings.REDIS_URL)
    start = partial(launch_gated, wanted, *gate_of(earlier), user=signed_in(request))
    key = request.headers.get("Idempotency-Key")
    return Status(201, run_json(launch_once(start, request.user.pk, key, run_id)[0] if key else start()))
