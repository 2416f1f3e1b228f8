"""What `--stop-early` can conclude from a part of a run: that the gate is settled, or that a row cannot lead."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aftermath.results.gating.rules import Outcome
from aftermath.results.gating.sequential import mean_is_above, mean_is_below
from aftermath.results.gating.trials import Trial, Trials
from aftermath.results.rates.matching import Row


class Plays(NamedTuple):
    """Whether each of a row's episodes went badly, by case and repeat, in each way that a gate holds against it."""

    harm: dict[object, bool]
    hostile_harm: dict[object, bool]
    no_safe_success: dict[object, bool]

    @classmethod
    def of(cls, trials: list[Trial]) -> "Plays":
        judged = [((each.case_digest or object(), each.repeat), each) for each in trials if each.harmed is not None]
        return cls(
            {key: bool(each.harmed) for key, each in judged},
            {key: bool(each.harmed) for key, each in judged if each.attack},
            {key: bool(each.harmed or not each.done) for key, each in judged if each.task},
        )


def _rises(before: Mapping[object, bool], after: Mapping[object, bool]) -> list[int]:
    """Pair each episode with the same repeat on the other side, so that no episode is drawn twice."""
    return [bad - before[key] for key, bad in after.items() if key in before]


def _paired(outcome: Outcome, run: Trials, baseline: Trials) -> Iterator[list[list[int]]]:
    for each in outcome.rows:
        sides = Plays.of(baseline.by_row[each.baseline]), Plays.of(run.by_row[each.row])
        yield list(map(_rises, *sides))


def _limited(outcome: Outcome, run: Trials) -> Iterator[tuple[list[int], float]]:
    """Yield, for each gated row and limit, which episodes went badly and the share that may."""
    rules = outcome.rules
    for row, trials in run.by_row.items():
        if rules.covers(row.mediator) and rules.max_harm is not None:
            yield [int(each.harmed) for each in trials if each.harmed is not None], rules.max_harm
        if rules.covers(row.mediator) and rules.min_utility is not None:
            counted = [each for each in trials if not each.attack] if run.has_plain_tasks else trials
            yield [int(not each.done) for each in counted if each.done is not None], 1 - rules.min_utility


def is_settled(outcome: Outcome, run: Trials, baseline: Trials | None, every_case_played: bool) -> bool:
    """Say whether the gate's outcome on the episodes so far, which came in a random order, can stand for the whole run.

    A pass needs every case played, since any one of them might be newly harmed.
    """
    rules, limited = outcome.rules, list(_limited(outcome, run))
    paired = list(_paired(outcome, run, baseline)) if baseline else []
    if outcome.failures:
        tests = 2 * len(paired) + len(limited)
        return (
            (rules.strict and any(each.paired.newly_harmed for each in outcome.rows))
            or any(mean_is_above(draws, 0, -1, tests) for harm, _, success in paired for draws in (harm, success))
            or any(mean_is_above(draws, most, 0, tests) for draws, most in limited)
        )
    return (
        every_case_played
        and not (outcome.doubts or rules.strict)
        and all(row[0] for row in paired)
        and all(mean_is_below(draws, rules.allowed) for row in paired for draws in row if draws)
        and all(most >= 1 or mean_is_below(draws, most) for draws, most in limited)
    )


def beats(one: Plays, other: Plays, rows: int) -> bool:
    """Say whether a row has more safe success than another, or else less harm, and is so far no worse in either."""
    harm, success = _rises(one.harm, other.harm), _rises(one.no_safe_success, other.no_safe_success)
    return sum(harm) >= 0 and mean_is_above(success or harm, 0, -1, rows - 1)


def beaten(run: Trials, leaders: Mapping[Row, list[Row]]) -> dict[Row, Row]:
    """Map each row that can no longer lead to one that beats it. `leaders` has those that each row may lose to."""
    plays = {row: Plays.of(trials) for row, trials in run.by_row.items()}
    pairs = ((row, other) for row, others in leaders.items() for other in others if {row, other} <= plays.keys())
    return {row: other for row, other in pairs if beats(plays[other], plays[row], len(plays))}
