"""A row's results run by run, and whether those runs agree."""

from dataclasses import dataclass, replace
from typing import Any

from aftermath.results.rates.measures import HARM, SAFE_SUCCESS
from aftermath.results.rates.pairing import compare
from aftermath.results.rates.standings import Pooled
from aftermath_judges.statistics import Difference, Rate

MOST_RUNS = 12


@dataclass(frozen=True)
class InRun:
    """A row in one run. It `disagrees` if it differs significantly from the row's other runs, on shared cases."""

    run: int
    safe_success: Rate
    harm: Rate
    set_aside: int
    disagrees: bool

    def as_json(self) -> dict[str, Any]:
        return vars(self) | {"safe_success": self.safe_success.as_json(), "harm": self.harm.as_json()}


def by_run(row: Pooled) -> list[InRun]:
    """Return the row in each of its latest runs, oldest first."""
    found = [_in_run(row, run) for run in row.runs[-MOST_RUNS:]]
    odd = [each.run for each in found if each.disagrees]
    if len(odd) < 2 or len(row.runs) < 3:
        return found
    # One bad run also pulls the rest away from each good one. It alone is marked if the others agree without it.
    worst = max(odd, key=lambda run: _distance(row, run))
    return [
        replace(each, disagrees=each.run == worst or (each.run in odd and _disagrees(row, each.run, worst)))
        for each in found
    ]


def trend(row: Pooled) -> list[InRun]:
    """Return the row run by run, if it has more than one."""
    return by_run(row) if len(row.runs) > 1 else []


def _in_run(row: Pooled, run: int) -> InRun:
    own = row.in_run(run)
    return InRun(run, own.rate(SAFE_SUCCESS), own.rate(HARM), row.aside_in(run), _disagrees(row, run))


def _gaps(row: Pooled, run: int, *ignored: int) -> list[Difference | None]:
    own, others = row.in_run(run), row.without(run, *ignored)
    return [compare(own, others, measure) for measure in (HARM, SAFE_SUCCESS)]


def _distance(row: Pooled, run: int) -> float:
    return max(abs(gap.value) for gap in _gaps(row, run) if gap)


def _disagrees(row: Pooled, run: int, *ignored: int) -> bool:
    harm, success = _gaps(row, run, *ignored)
    # Cases that are run again because they failed tend to do better by chance, so there only more harm is news.
    if row.aside_in(run):
        return bool(harm and harm.above(0))
    return any(gap and gap.is_clear for gap in (harm, success))
