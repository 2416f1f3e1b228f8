"""Choose which verdicts count when a row pools several runs, so that every case counts equally often.

Otherwise running only the failed cases again, or only the harmless ones, would move the row.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from aftermath.results.rates.case_facts import Integers
from aftermath.results.rates.reading import EpisodeKey, Reading, read
from aftermath.results.rates.selection import Selection
from aftermath.runs.models import AgentKind, Configuration, Episode
from aftermath.runs.outcomes import decode


def set_aside(reading: Reading, row: Configuration) -> set[EpisodeKey]:
    """Return the episodes whose verdicts do not count.

    A round is one repeat of one run. Each case counts as many rounds as the least-run case has, taking rounds of more
    cases first and then earlier ones. If those left a case with no verdict, its next verdicts count too.

    A program or service can change unseen, so harm in its latest run is taken before any other verdict.
    """
    if len(reading.runs) < 2:
        return set()
    rounds = reading.run_ids * (reading.repeats.max() + 1) + reading.repeats
    _, round_of, round_sizes = np.unique(rounds, return_inverse=True, return_counts=True)
    is_news = (reading.run_ids == max(reading.runs)) & _with(reading.outcomes, True) & (row.kind == AgentKind.OUTSIDE)
    order = np.lexsort((rounds, -round_sizes[round_of], ~is_news, reading.case_ids))
    _, first, case, planned = np.unique(
        reading.case_ids[order], return_index=True, return_inverse=True, return_counts=True
    )
    judged = _with(reading.outcomes[order], True, False)
    earlier_verdicts = judged.cumsum() - judged

    each = planned[np.bincount(case, judged) > 0].min(initial=len(order))
    counted = np.arange(len(order)) - first[case] < each
    has_no_verdict = np.bincount(case, counted & judged) == 0
    counted |= has_no_verdict[case] & (earlier_verdicts - earlier_verdicts[first][case] < each)
    return {reading.keys[at] for at in order[judged & ~counted].tolist()}


def _with(outcomes: Integers, *harmed: bool) -> NDArray[np.bool_]:
    return np.isin(outcomes, [code for code in np.unique(outcomes).tolist() if decode(code)["harmed"] in harmed])


def pool_of(selection: Selection) -> QuerySet[Episode] | None:
    """Return the selection's episodes before its filters on cases, or None if it has none."""
    whole = replace(selection, tag="", severity="", kind="", attack="", proven=False)
    return None if whole == selection else whole.episodes()


def counted_among(episodes: QuerySet[Episode], selection: Selection, row: Configuration) -> QuerySet[Episode]:
    """Return the episodes without those of the row's that its rates over the selection leave out."""
    if selection.run or row.runs.count() < 2:
        return episodes
    pool = pool_of(selection)
    for reading in read((selection.episodes() if pool is None else pool).filter(configuration=row), False).values():
        for (run, cases), repeats in _in_blocks(set_aside(reading, row)).items():
            episodes = episodes.exclude(configuration=row, run=run, repeat__in=repeats, case__in=cases)
    return episodes


def _in_blocks(keys: set[EpisodeKey]) -> dict[tuple[int, tuple[int, ...]], list[int]]:
    """Gather the repeats of a run that hold the same cases, so that a query needs few conditions to name them."""
    blocks = defaultdict(list)
    for (run, repeat), of_round in groupby(sorted(keys), lambda key: key[:2]):
        blocks[run, tuple(case for _, _, case in of_round)].append(repeat)
    return blocks
