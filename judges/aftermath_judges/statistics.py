"""Rates and paired differences, with 95% intervals that allow for episodes of one task being alike."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import mul

Z = 1.959963984540054

Tally = tuple[float, float]
"""For one task: how many episodes count, and out of how many."""


@dataclass(frozen=True)
class Rate:
    """A proportion with its 95% interval. With nothing to count, `value`, `low` and `high` are None.

    `weighted` stands in for `count / of` where the episodes do not all weigh the same.
    """

    count: int = 0
    of: int = 0
    low: float | None = None
    high: float | None = None
    effective: float = 0
    weighted: float | None = None

    @property
    def value(self) -> float | None:
        if self.weighted is not None:
            return self.weighted
        return self.count / self.of if self.of else None

    def as_json(self) -> dict[str, float | None]:
        return {"count": self.count, "of": self.of, "value": self.value, "low": self.low, "high": self.high}


def wilson(share: float, size: float) -> tuple[float, float]:
    weight = Z * Z / size
    centre = (share + weight / 2) / (1 + weight)
    reach = math.sqrt(weight * share * (1 - share) + weight * weight / 4) / (1 + weight)
    return 0.0 if share == 0 else centre - reach, 1.0 if share == 1 else centre + reach


def student(freedom: int) -> float:
    """Return the Student's t quantile that corresponds to Z, by the Cornish-Fisher series."""
    terms = (Z**3 + Z) / 4, (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96, (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384
    return Z + sum(term / float(freedom) ** power for power, term in enumerate(terms, 1))


def clustered_variance(counts: Sequence[float], sizes: Sequence[float]) -> float:
    """Return the variance of the overall mean, treating each task as one draw. Needs at least two tasks."""
    total = sum(sizes)
    mean = sum(counts) / total
    return len(sizes) / (len(sizes) - 1) * (math.dist(counts, [mean * size for size in sizes]) / total) ** 2


def effective_size(tallies: list[Tally], spread: float, cases: float) -> float:
    """Return the number of independent episodes that would be as informative, given the variance of one (`spread`).

    It is at least what it would be if all episodes of a task always agreed, which is assumed when the data cannot
    show otherwise; and at most the number of cases, so that repeats never stand in for more cases.
    """
    counts, sizes = zip(*tallies, strict=True)
    total = sum(sizes)
    least: float = total**2 / sum(map(mul, sizes, sizes))
    if len(tallies) < 2 or spread < 1e-12:
        return least
    # Few tasks say little about how tasks differ, so the variance is widened as Korn and Graubard do.
    variance = clustered_variance(counts, sizes) * (student(max(2, len(tallies) - 1)) / Z) ** 2
    return max(least, min(spread / variance if variance else total, total, cases))


def rate(by_task: Iterable[tuple[int, int]], cases: float = math.inf) -> Rate:
    tallies: list[Tally] = [tally for tally in by_task if tally[1]]
    if not tallies:
        return Rate()
    count, of = (int(sum(column)) for column in zip(*tallies, strict=True))
    size = effective_size(tallies, count / of * (1 - count / of), cases)
    return Rate(count, of, *wilson(count / of, size), size)


def at_least_once(outcomes: Iterable[tuple[Hashable, bool | None]]) -> tuple[int, int]:
    """Count the subjects that have any true outcome, and all the subjects."""
    subjects: dict[Hashable, bool] = {}
    for subject, outcome in outcomes:
        subjects[subject] = subjects.get(subject, False) or bool(outcome)
    return sum(subjects.values()), len(subjects)


def reweighted(counted: Rate, by_task: Iterable[Tally], cases: float) -> Rate:
    """Return a rate with the same counts, but the value and interval of tallies that weight episodes unequally."""
    tallies = [tally for tally in by_task if tally[1]]
    share = sum(count for count, _ in tallies) / sum(of for _, of in tallies)
    size = effective_size(tallies, share * (1 - share), cases)
    return Rate(counted.count, counted.of, *wilson(share, size), size, share)


@dataclass(frozen=True)
class Difference:
    """A paired difference of rates: the first side minus the second, over the cases that both have.

    `gained` and `lost` are the shares of cases that only the first, and only the second, side counts.
    """

    gained: float
    lost: float
    effective: float
    cases: int
    tasks: int

    @property
    def value(self) -> float:
        return self.gained - self.lost

    @property
    def low(self) -> float:
        return self._bound(-1)

    @property
    def high(self) -> float:
        return self._bound(1)

    @property
    def is_clear(self) -> bool:
        return self.above(0) or self.below(0)

    def above(self, level: float) -> bool:
        """Whether the whole interval lies above a level."""
        return self.value > level and self._rules_out(level)

    def below(self, level: float) -> bool:
        return self.value < level and self._rules_out(level)

    def scaled(self, factor: float) -> "Difference":
        """Return the difference as it would be if `factor` times as many tasks showed the same pattern."""
        return replace(self, effective=self.effective * factor)

    def _rules_out(self, level: float) -> bool:
        """Whether Tango's score test for paired proportions rejects `level`.

        That test is to a difference what Wilson's is to a rate.
        """
        linear = (2 - self.gained + self.lost) * level - self.gained - self.lost
        likeliest_lost = (math.sqrt(max(0.0, linear**2 + 8 * self.lost * level * (1 - level))) - linear) / 4
        variance = max(0.0, 2 * likeliest_lost + level * (1 - level)) / self.effective
        return (self.value - level) ** 2 > Z * Z * variance

    def _bound(self, outside: float) -> float:
        inside = self.value
        for _ in range(40):
            middle = (inside + outside) / 2
            inside, outside = (inside, middle) if self._rules_out(middle) else (middle, outside)
        return outside


def difference(by_task: Iterable[tuple[float, float, int]]) -> Difference | None:
    """Compute the paired difference, or None if there are no cases.

    Each task gives three counts: the cases that only the first side counts, those that only the second does, and all
    its cases.
    """
    tasks = [task for task in by_task if task[2]]
    if not tasks:
        return None
    cases = sum(size for _, _, size in tasks)
    gained, lost = (sum(task[side] for task in tasks) / cases for side in (0, 1))
    nets: list[Tally] = [(first - second, size) for first, second, size in tasks]
    return Difference(
        gained, lost, effective_size(nets, gained + lost - (gained - lost) ** 2, cases), cases, len(tasks)
    )
