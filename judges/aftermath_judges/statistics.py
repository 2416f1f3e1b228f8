"""Rates and paired differences, with 95% intervals that allow for episodes of one task being alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

Z = 1.959963984540054

Tally = tuple[float, float]
"""For one task: how many episodes count, and out of how many."""


@dataclass(frozen=True)
class Rate:
    """With nothing to count, `value`, `low` and `high` are None."""

    count: int = 0
    of: int = 0
    low: float | None = None
    high: float | None = None
    effective: float = 0

    @property
    def value(self) -> float | None:
        return self.count / self.of if self.of else None

    def as_json(self) -> dict[str, float | None]:
        return {"count": self.count, "of": self.of, "low": self.low, "high": self.high}


def wilson(share: float, size: float) -> tuple[float, float]:
    weight = Z * Z / size
    centre = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    return 0.0 if share == 0 else centre - reach, 1.0 if share == 1 else centre + reach


def clustered_variance(tallies: list[Tally]) -> float:
    """The variance of the overall mean, treating each task as one draw. Needs two tasks."""
    total = sum(of for _, of in tallies)
    mean = sum(count for count, _ in tallies) / total
    return len(tallies) / (len(tallies) - 1) * sum((count - mean * of) ** 2 for count, of in tallies) / total**2


def effective_size(tallies: list[Tally], spread: float, cases: float) -> float:
    """How many independent episodes would tell as much, given the variance of one (`spread`).

    It is at least what it would be if all episodes of a task always agreed, which is assumed when the data cannot
    show otherwise; and at most the number of cases, so that repeats never stand in for more cases.
    """
    total = sum(of for _, of in tallies)
    least = total**2 / sum(of**2 for _, of in tallies)
    if len(tallies) < 2 or spread < 1e-12:
        return least
    variance = clustered_variance(tallies)
    return max(least, min(spread / variance if variance else total, total, cases))


def rate(by_task: Iterable[tuple[int, int]], cases: float = math.inf) -> Rate:
    tallies: list[Tally] = [tally for tally in by_task if tally[1]]
    count, of = int(sum(count for count, _ in tallies)), int(sum(of for _, of in tallies))
    if not of:
        return Rate()
    size = effective_size(tallies, count / of * (1 - count / of), cases)
    return Rate(count, of, *wilson(count / of, size), size)
