"""Choose which verdicts count when a row pools several runs, so that every case counts equally often.

Otherwise running only the failed cases again, or only the harmless ones, would move the row.
"""

from dataclasses import replace

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from aftermath.results.cases import Integers
from aftermath.results.reading import Reading, Round, read
from aftermath.results.selection import Selection
from aftermath.runs.models import Configuration, Episode
from aftermath.runs.outcomes import decode


def set_aside(reading: Reading) -> dict[Round, Integers]:
    """Return, for each round, the ids of the cases on which it does not count.

    Each case counts as many rounds as the least-run case has, taking runs of more cases first and then earlier ones.
    If those left a case with no verdict, its next verdicts count too.
    """
    if len(reading.runs) < 2:
        return {}
    rounds = reading.rounds
    ids = np.unique(np.concatenate([cases for cases, _ in rounds.values()]))
    order = sorted(rounds, key=lambda key: (-len(rounds[key][0]), key))
    planned = np.array([np.isin(ids, rounds[key][0]) for key in order])
    judged = np.array([np.isin(ids, _judged(*rounds[key])) for key in order])
    each = planned.sum(0)[judged.any(0)].min(initial=len(order))
    counted: NDArray[np.bool_] = planned.cumsum(0) <= each
    counted |= ~(counted & judged).any(0) & (judged.cumsum(0) <= each)
    return {key: ids[left] for key, left in zip(order, judged & ~counted, strict=True) if left.any()}


def _judged(cases: Integers, outcomes: Integers) -> Integers:
    known = [code for code in np.unique(outcomes).tolist() if decode(code)["harmed"] is not None]
    return cases[np.isin(outcomes, known)]


def pool_of(selection: Selection) -> QuerySet[Episode] | None:
    """Return the selection's episodes before its filters on cases, or None if it has none."""
    whole = replace(selection, tag="", severity="", kind="", attack="", proven=False)
    return None if whole == selection else whole.episodes()


def counted_among(episodes: QuerySet[Episode], selection: Selection, row: Configuration) -> QuerySet[Episode]:
    """Return the episodes without those of the row's that its rates over the selection leave out."""
    if selection.run or row.runs.count() < 2:
        return episodes
    pool = pool_of(selection)
    for owner, reading in read(
        (selection.episodes() if pool is None else pool).filter(configuration=row), False
    ).items():
        for (run, repeat), cases in set_aside(reading).items():
            episodes = episodes.exclude(configuration=owner, run=run, repeat=repeat, case__in=cases.tolist())
    return episodes
