"""A release gate that is kept with its run, so that `resume`, the run's page and the API all apply it."""

import json
from dataclasses import asdict, replace
from typing import Any

from django.db.models import QuerySet

from aftermath.accounts.models import User
from aftermath.database import writing
from aftermath.results.documents import results_json
from aftermath.results.gating.rules import Outcome, Rules, decide
from aftermath.results.gating.trials import Trials, of_run
from aftermath.results.rates.standings import standings
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import SHARED_QUEUE, Episode, ReleaseGate, Run


def launch_gated(
    wanted: Launch, rules: Rules, baseline: Trials | None, queue: str = SHARED_QUEUE, user: User | None = None
) -> Run:
    """Launch a run with its release gate. If that could never decide, raise BadInput before anything is paid for."""
    if rules == Rules() and baseline is None:
        return launch(wanted, queue, user)
    wanted.cases()  # This may prove a suite, which must not hold the lock.
    with writing():
        run = launch(wanted, queue, user)
        decide(rules, of_run(run), baseline)
        kept = baseline.model_dump_json(exclude_defaults=True) if baseline else ""
        ReleaseGate.objects.update_or_create(run=run, defaults={"rules": json.dumps(asdict(rules)), "baseline": kept})
    return run


def baseline_json(run: Run) -> dict[str, Any]:
    """Return the document that `run --json` prints, to be kept as a baseline."""
    document = results_json(run, run.episodes.all(), standings(run.episodes.all()))
    return document | {"episodes": list(document["episodes"])}


def gate_of(run: Run) -> tuple[Rules, Trials | None]:
    if (gate := ReleaseGate.objects.filter(run=run).first()) is None:
        return Rules(), None
    return Rules(**json.loads(gate.rules)), Trials.model_validate_json(gate.baseline) if gate.baseline else None


def outcome_of(
    run: Run, baseline: Trials | None = None, episodes: QuerySet[Episode] | None = None, **changes: Any
) -> Outcome | None:
    """Apply a run's release gate, with any changes to its baseline and rules. None if it has no rule at all."""
    rules, kept = gate_of(run)
    rules, baseline = replace(rules, **changes), baseline or kept
    if rules == Rules() and baseline is None:
        return None
    episodes = run.episodes.all() if episodes is None else episodes
    compared = of_run(run, episodes if baseline else episodes.none())
    return decide(rules, compared, baseline, standings(episodes, totals=False))
