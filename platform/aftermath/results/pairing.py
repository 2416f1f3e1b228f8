"""Two sets of results, compared on the cases that they share."""

from collections.abc import Iterator

from aftermath.results.measures import Measure
from aftermath.results.standings import Standing
from aftermath_judges.statistics import Difference, difference


def paired_shares(first: Standing, second: Standing, measure: Measure) -> Iterator[tuple[int, float, float]]:
    """Each shared case, with the share of its episodes that count on either side."""
    theirs = second.shares(measure)
    return ((case, share, theirs[case]) for case, share in first.shares(measure).items() if case in theirs)


def compare(first: Standing, second: Standing, measure: Measure) -> Difference | None:
    return difference((first.cases[case].cluster, a, b) for case, a, b in paired_shares(first, second, measure))
