"""A release gate that is kept with its run, so that `resume`, the run's page and the API all apply it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet

from aftermath.accounts.models import User
from aftermath.attacks.results import AttackResults
from aftermath.database import writing
from aftermath.results.board.limits import Grade
from aftermath.results.documents import results_json
from aftermath.results.gating.rules import Outcome, Rules, decide
from aftermath.results.gating.trials import Trials, of_document, of_run
from aftermath.results.rates.selection import find_run
from aftermath.results.rates.standings import standings
from aftermath.run_spec import RULES
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.launch.repeating import launch_of
from aftermath.runs.models import SHARED_QUEUE, Configuration, Episode, ReleaseGate, Run
from aftermath_suites.problems import BadInput


def launch_gated(wanted: Launch, queue: str = SHARED_QUEUE, user: User | None = None) -> Run:
    """Launch a run with its release gate. If that could never decide, raise BadInput before anything is paid for."""
    rules, baseline = rules_in(wanted.as_stored()), read_baseline(wanted.baseline)
    rules.check(wanted.stacks, baseline is not None)
    if baseline is None:
        return launch(wanted, queue, user)
    wanted.chosen_cases()  # This may prove a suite, which must not hold the lock.
    with writing():
        run = launch(wanted, queue, user)
        _check_pairing(rules, of_run(run, run.episodes.filter(repeat=1)), baseline)
        ReleaseGate.objects.update_or_create(run=run, defaults={"baseline": baseline.as_stored()})
    return run


def _check_pairing(rules: Rules, run: Trials, baseline: Trials) -> None:
    outcome = decide(rules, run, baseline)
    for each in outcome.rows:
        if not each.shares_a_case:
            raise BadInput(f"{each.row} has nothing to pair with {each.baseline} in {baseline.source}")


def change_rules(run: Run, **changes: Any) -> None:
    """Replace some of a run's rules for good, so that its page and its JUnit go by them too."""
    if changes:
        has_baseline = ReleaseGate.objects.filter(run=run).exists()
        rules = rules_in(run.spec | changes)
        rules.check(list(run.configurations.values_list("mediator", flat=True)), has_baseline)
        if rules.on_reviews and not run.reviewer:
            raise BadInput(f"run {run.pk} has no reviewer; give that limit to `aftermath review`, with --reviewer")
        run.spec |= changes
        with writing():
            run.save(update_fields=["spec"])


def gated_launch_of(run: Run) -> Launch:
    """Return the request that would launch a run again, with its own copy of its baseline."""
    return replace(launch_of(run), baseline=gate_of(run)[1])


def rules_in(options: Mapping[str, Any]) -> Rules:
    return Rules(**{name: options[name] for name in RULES if name in options})


def read_baseline(given: int | dict[str, Any] | Trials | None) -> Trials | None:
    if isinstance(given, dict):
        return of_document(given, "the baseline")
    return of_run(find_run(given)) if isinstance(given, int) else given


def baseline_json(run: Run) -> dict[str, Any]:
    """Return the document that `run --json` prints, to be kept as a baseline."""
    document = results_json(run, run.episodes.all(), standings(run.episodes.all()))
    attack = AttackResults.of(run)
    return document | {"episodes": list(document["episodes"])} | (attack.as_json() if attack else {})


def gate_of(run: Run) -> tuple[Rules, Trials | None]:
    kept = ReleaseGate.objects.filter(run=run).first()
    return rules_in(run.spec), Trials.model_validate_json(kept.baseline) if kept else None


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


@dataclass(frozen=True)
class Applied:
    """A run's release gate, for its pages. `unpaired` says why it cannot be applied, and then no row passes."""

    outcome: Outcome | None = None
    unpaired: str = ""

    @classmethod
    def to(cls, run: Run | None) -> "Applied":
        try:
            return cls(outcome_of(run) if run else None)
        except BadInput as error:  # The cases that it paired on have been deleted.
            return cls(unpaired=str(error))

    def grade(self, row: Configuration) -> Grade:
        return self.outcome.grade(row) if self.outcome else Grade.INSUFFICIENT if self.unpaired else Grade.PASS
