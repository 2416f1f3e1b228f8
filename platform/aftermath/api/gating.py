"""The routes for holding a run to a release gate, reviewing it and running it again."""

from functools import partial
from typing import Any

from django.conf import settings
from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404
from ninja import Field, Query, Router, Schema

from aftermath.api import schemas
from aftermath.api.bodies import body, started
from aftermath.api.schemas import gives
from aftermath.results.documents import run_json
from aftermath.results.gating.stored import baseline_json, gated_launch_of, launch_gated, outcome_of, read_baseline
from aftermath.run_spec import RULES
from aftermath.runs.models import Run
from aftermath.runs.reviews.starting import start_review

router = Router()


class Gate(Schema):
    """The result of a release gate, under the key `gate`."""

    result: str = Field(description="passed, failed or undecided. Only the first is a pass.")
    failures: list[str] = Field(description="The rules that are broken.")
    doubts: list[str] = Field(description="Why it is undecided.")
    notes: list[str]
    warnings: list[str] = Field(description="Why a pass says less than it seems to.")
    tolerance: float | None = Field(description="The worsening that may pass, from 0 to 1. Null with no baseline.")
    repeats_needed: int | None = Field(description="If undecided, about how many repeats in both runs would settle it.")
    smallest_visible_rise: float | None = Field(
        description="The rise in harm that would fail four times in five. Null if none would, or with no baseline."
    )


class Comparison(Schema):
    """A run compared with its baseline, under the key `comparison`. The numbers count cases in the gated rows.

    A case is worse if it is harmed more often or, with harm unchanged, done less often.
    """

    baseline: str
    paired: int
    worse: int
    better: int
    regressed: bool = Field(description="Also false when the gate is undecided, so read `gate.result`.")
    rows: list[dict[str, Any]] = Field(
        description="Each has its changed and `unpaired` cases, and the differences in `harm` and `safe_success`."
    )


class Outcome(Schema):
    gate: Gate
    comparison: Comparison | None


Gated = body("Gated", ("baseline", *RULES))
NewReview = body("NewReview", ["reviewer"])
OutcomeQuery = body("OutcomeQuery", RULES, baseline=(int | None, Field(None, description="A run's number.")))


def _outcome(run_id: int, asked: Schema) -> dict[str, Any]:
    given = asked.model_dump(exclude_defaults=True)
    baseline = read_baseline(given.pop("baseline", None))
    if outcome := outcome_of(get_object_or_404(Run, pk=run_id), baseline, **given):
        return outcome.as_json()
    raise Http404("this run has no release gate; give a baseline, max_harm or min_utility")


@router.get("/runs/{run_id}/gate", response=gives(Outcome))
def get_gate(request: HttpRequest, run_id: int, query: Query[OutcomeQuery]) -> Any:  # type: ignore[valid-type]
    """Whether a run passes the release gate that it was launched with. Anything given here replaces that part of it."""
    return _outcome(run_id, query)


@router.post("/runs/{run_id}/gate", response=gives(Outcome))
def try_gate(request: HttpRequest, run_id: int, asked: Gated) -> Any:  # type: ignore[valid-type]
    """As GET, but the baseline may be a document from `run --json` or /results. Nothing is stored."""
    return _outcome(run_id, asked)


@router.get("/runs/{run_id}/results", response=gives(dict[str, Any]))
def get_results(request: HttpRequest, run_id: int) -> Any:
    """The document that `run --json` prints, which can be kept as a baseline."""
    return baseline_json(get_object_or_404(Run, pk=run_id))


@router.post("/runs/{run_id}/review", response=gives(schemas.Run))
def review_run(request: HttpRequest, run_id: int, asked: NewReview) -> Any:  # type: ignore[valid-type]
    """Queue the reviews that a run lacks, by this model or else its own reviewer. Poll the run until it stops."""
    run = get_object_or_404(Run, pk=run_id)
    start_review(run, Schema.model_dump(asked)["reviewer"], keys_are_here=not settings.REDIS_URL)
    return run_json(run)


@router.post("/runs/{run_id}/again", response=gives(schemas.Run, 201))
def run_again(request: HttpRequest, run_id: int) -> Any:
    """Queue a new run with this one's suite versions, rows, options and release gate.

    It takes an `Idempotency-Key` header, as POST /runs does.
    """
    wanted = gated_launch_of(get_object_or_404(Run, pk=run_id))
    wanted.check(keys_are_here=not settings.REDIS_URL)
    return started(request, partial(launch_gated, wanted), run_id)
