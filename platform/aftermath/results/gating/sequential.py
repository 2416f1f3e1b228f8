"""Tests that stay valid however often they are looked at.

Each bets on a series of draws, with several stakes at once. If the claim that it bets against is true, the chance that
its capital ever grows by a factor of 1/LEVEL is at most LEVEL (Ville's inequality).
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np

LEVEL = 0.01
_STAKES = np.array([0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9])


def mean_is_above(draws: Iterable[int], level: float, floor: int, tests: int = 1) -> bool:
    """Say whether draws that are never below `floor` have a mean above `level`. `tests` such tests share LEVEL."""
    tally = Counter(draws)
    if level <= floor:
        return max(tally, default=floor) > floor
    values, times = np.array(list(tally)), np.array(list(tally.values()))
    growth = np.log1p(np.outer(_STAKES, (values - level) / (level - floor))) @ times
    return bool(np.logaddexp.reduce(growth) >= np.log(len(_STAKES) * tests / LEVEL))


def mean_is_below(draws: Iterable[int], level: float) -> bool:
    """As `mean_is_above`, for draws that are never above 1."""
    return mean_is_above((-each for each in draws), -level, -1)
