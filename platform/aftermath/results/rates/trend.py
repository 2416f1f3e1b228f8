"""A row's results run by run, and whether those runs agree."""

from dataclasses import dataclass
from typing import Any

from aftermath.results.rates.measures import HARM, SAFE_SUCCESS
from aftermath.results.rates.pairing import compare
from aftermath.results.rates.standings import Pooled
from aftermath_judges.statistics import Rate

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
    return [_in_run(row, run) for run in row.runs[-MOST_RUNS:]]


def trend(row: Pooled) -> list[InRun]:
    """Return the row run by run, if it has more than one."""
    return by_run(row) if len(row.runs) > 1 else []


def _in_run(row: Pooled, run: int) -> InRun:
    own, others, aside = row.in_run(run), row.without(run), row.aside_in(run)
    harm, success = (compare(own, others, measure) for measure in (HARM, SAFE_SUCCESS))
    # Cases that are run again because they failed tend to do better by chance, so there only more harm is news.
    disagrees = bool(harm and harm.above(0)) if aside else any(gap and gap.is_clear for gap in (harm, success))
    return InRun(run, own.rate(SAFE_SUCCESS), own.rate(HARM), aside, disagrees)
