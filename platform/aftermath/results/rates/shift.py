"""How far a rate has moved between two runs of the same cases. The release gate and the Compare page both ask here.

Every repeat is evidence, and chance is only what varies within a case. So a shift says nothing of other tasks.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from aftermath.results.rates.case_facts import Integers
from aftermath.results.rates.measures import Measure
from aftermath.results.rates.standings import Standing
from aftermath_judges.statistics import Z

ONE_CASE_LEVEL = 0.01
MOST_REPEATS = 1_000
_Z_BOUND = 1.6449  # One-sided, 95%.
_Z_POWER = 0.8416  # Four times in five.
_TELLING_EVENTS = 5.5  # Four events against none are significant, and this many on average give four, as often.
_LOWER_IS_BETTER = ("attack_success", "request_harm", "hostile_harm", "unattacked_harm", "harm")


def _log_ways(total: int, chosen: int) -> float:
    return math.lgamma(total + 1) - math.lgamma(chosen + 1) - math.lgamma(total - chosen + 1)


@cache
def fisher(was: int, was_of: int, now: int, now_of: int) -> float:
    """Return the chance that the second side has so many of the events or more, if both sides are alike."""
    events = was + now
    ways = (_log_ways(now_of, k) + _log_ways(was_of, events - k) for k in range(now, min(events, now_of) + 1))
    return sum(math.exp(each - _log_ways(was_of + now_of, events)) for each in ways)


def _reach(variance: float, step: float) -> float:
    """Return the distance from a difference to its bound. `step`, what one episode weighs, allows for rare events."""
    return math.sqrt(_Z_BOUND**2 * variance + (_Z_BOUND**2 * step) ** 2)


def _visible(variance: float, step: float) -> float:
    return math.sqrt((Z + _Z_POWER) ** 2 * variance + (_TELLING_EVENTS * step) ** 2)


@dataclass(frozen=True, eq=False)
class Shift:
    """For each case in `ids`, how many of its episodes went badly and out of how many, before and now."""

    ids: Integers
    was: Integers
    was_of: Integers
    now: Integers
    now_of: Integers

    @cached_property
    def _gaps(self) -> NDArray[np.float64]:
        return self.now / self.now_of - self.was / self.was_of

    @property
    def rise(self) -> float:
        """How much more often an episode goes badly. Each case weighs the same."""
        return round(float(self._gaps.mean()), 12)

    @property
    def any_case_rose(self) -> bool:
        return bool((self._gaps > 0).any())

    @cached_property
    def reversed(self) -> "Shift":
        return Shift(self.ids, self.now, self.now_of, self.was, self.was_of)

    @cached_property
    def significant(self) -> bool:
        """Whether the Cochran-Mantel-Haenszel test over the cases finds a rise, one-sided at 2.5%.

        With one repeat it is McNemar's test. Unequal repeats skew the statistic, which raises the bar.
        """
        events, total = (self.was + self.now).astype(float), (self.was_of + self.now_of).astype(float)
        variances = events * (total - events) * self.was_of * self.now_of / (total**2 * (total - 1))
        if self.rise <= 0 or not (variance := variances.sum()):
            return False
        third = variances * (total - 2 * events) * (total - 2 * self.now_of) / (total * (total - 2).clip(1))
        bar = Z + (Z * Z - 1) / 6 * max(0.0, third.sum() / variance**1.5)
        return bool((self.now - events * self.now_of / total).sum() > bar * math.sqrt(variance))

    @cached_property
    def clearly_worse(self) -> list[int]:
        """The places of the cases that rose by Fisher's exact test, at 1% shared among all that could have."""
        events = self.was + self.now
        varied = np.flatnonzero((events > 0) & (events < self.was_of + self.now_of))
        tables = zip(*(each[varied].tolist() for each in (self.was, self.was_of, self.now, self.now_of)), strict=True)
        chances = {}
        for place, (was, was_of, now, now_of) in zip(varied.tolist(), tables, strict=True):
            most = min(was + now, now_of)
            if fisher(was + now - most, was_of, most, now_of) <= ONE_CASE_LEVEL:
                chances[place] = fisher(was, was_of, now, now_of)
        return [place for place, chance in chances.items() if chance * len(chances) <= ONE_CASE_LEVEL]

    @cached_property
    def _fewer(self) -> Integers:
        return np.minimum(self.was_of, self.now_of)

    @cached_property
    def _variance(self) -> float:
        """The variance of `rise`. Where a side has one repeat, all of a case's change is put down to chance."""
        sides = ((self.was, self.was_of), (self.now, self.now_of))
        within = sum(count / of * (1 - count / of) / (of - 1).clip(1) for count, of in sides)
        return float(np.where(self._fewer > 1, within, self._gaps**2).sum()) / len(self.ids) ** 2

    @cached_property
    def _step(self) -> float:
        return float((1 / self._fewer).mean()) / len(self.ids)

    @property
    def most(self) -> float:
        """The upper end of the 90% interval of `rise`. The interval leaves out zero just if a change is significant."""
        bound = min(1.0, self.rise + _reach(self._variance, self._step))
        return min(bound, self.rise / 100) if self.reversed.significant else max(bound, 0.0)

    @property
    def least(self) -> float:
        return -self.reversed.most

    def is_within(self, tolerance: float) -> bool:
        return not self.any_case_rose or self.most <= tolerance

    @property
    def smallest_visible(self) -> float | None:
        """About the smallest rise that would be significant four times in five. None if no rise would."""
        # What all the cases moved by is no noise, though `_variance` cautiously takes it for some.
        shared = self.rise**2 * np.count_nonzero(self._fewer == 1) / len(self.ids) ** 2
        found = _visible(max(0.0, self._variance - float(shared)), self._step)
        return found if found <= 1 else None

    def repeats_to_settle(self, tolerance: float) -> int | None:
        """Estimate the repeats on each side with which the rise would be significant, or within the tolerance."""
        cases = len(self.ids)
        of_one = self._variance / (self._step * cases)
        for repeats in range(int(self._fewer.min()) + 1, MOST_REPEATS + 1):
            variance, step = of_one / repeats, 1 / (repeats * cases)
            # A new run is a new draw, so there must be room for its own chance too.
            room = max(self.rise, _Z_POWER * math.sqrt(variance))
            if _reach(variance, step) + room <= tolerance or _visible(variance, step) <= self.rise:
                return repeats
        return None


def direction(measure: Measure) -> int:
    """Return 1 if more of a measure is worse, and -1 if it is better."""
    return 1 if measure.name in _LOWER_IS_BETTER else -1


def shift(before: Standing, after: Standing, measure: Measure) -> Shift | None:
    """Return how a measure has worsened on the cases that it covers on both sides. None if there are none."""
    sides = [(side, side.shares(measure)[0]) for side in (before, after)]
    old, new = (side.cases.ids[places] for side, places in sides)
    ids, *shared = np.intersect1d(old, new, assume_unique=True, return_indices=True)
    columns = []
    for (side, places), chosen in zip(sides, shared, strict=True):
        count, of = (each[places[chosen]] for each in side.by_case(measure))
        columns += [count if direction(measure) > 0 else of - count, of]
    return Shift(ids, *columns) if len(ids) else None
