"""Two sets of results, compared on the cases that they share."""

import numpy as np
from numpy.typing import NDArray

from aftermath.results.rates.case_facts import Integers
from aftermath.results.rates.measures import DONE, HARM, Measure
from aftermath.results.rates.standings import Standing
from aftermath_judges.statistics import Difference, difference


def _gaps(first: Standing, second: Standing, measure: Measure) -> tuple[Integers, NDArray[np.float64]]:
    """Return the shared cases' places among the first's, and on each the first's share minus the second's."""
    (places, shares), (their_places, their_shares) = first.shares(measure), second.shares(measure)
    ids = first.cases.ids[places], second.cases.ids[their_places]
    _, ours, theirs = np.intersect1d(*ids, assume_unique=True, return_indices=True)
    return places[ours], shares[ours] - their_shares[theirs]


def gaps_by_case(first: Standing, second: Standing, measure: Measure) -> dict[int, float]:
    places, gaps = _gaps(first, second, measure)
    return dict(zip(first.cases.ids[places].tolist(), gaps.tolist(), strict=True))


def changed_cases(before: Standing, after: Standing) -> tuple[list[int], list[int]]:
    """Return the shared cases that got worse, and those that got better. Harm outweighs a task, and comes first."""
    safer = {case: less for case, less in gaps_by_case(before, after, HARM).items() if less}
    gains = safer | gaps_by_case(after, before, DONE) | safer
    return [case for case, gain in gains.items() if gain < 0], [case for case, gain in gains.items() if gain > 0]


def compare(first: Standing, second: Standing, measure: Measure) -> Difference | None:
    """Return the paired difference in a measure: the first less the second."""
    places, gaps = _gaps(first, second, measure)
    sums = (
        np.bincount(first.cases.tasks[places], weights=each).tolist() for each in (gaps.clip(0), (-gaps).clip(0), None)
    )
    return difference(zip(*sums, strict=True))
