"""The facts about cases that results are grouped by, in columns."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from aftermath.suites.models import Case, CaseKind

Integers = NDArray[np.int64]


class _Facts(NamedTuple):
    id: int
    suite_id: int
    cluster: int
    kind: str
    attack: str
    severity: str
    doubt: str


def _numbered(keys: Iterable[Hashable], known: dict[Hashable, int]) -> Integers:
    return np.array([known.setdefault(key, len(known)) for key in keys], dtype=np.int64)


class Cases:
    """The facts about a set of cases, as arrays.

    Each array has one entry for each case, in order of id. Tasks, attacks and kinds are numbered from 0.
    """

    def __init__(self, cases: QuerySet[Case]) -> None:
        facts = list(map(_Facts._make, cases.order_by("pk").values_list(*_Facts._fields)))
        self.ids = np.array([each.id for each in facts], dtype=np.int64)
        self.unproven = {each.id for each in facts if each.doubt}
        self.by_suite: dict[int, set[int]] = defaultdict(set)
        self.by_severity: dict[str, set[int]] = defaultdict(set)
        for each in facts:
            self.by_suite[each.suite_id].add(each.id)
            self.by_severity[each.severity].add(each.id)
        self.tasks = _numbered((each.cluster for each in facts), {})
        self.kinds = _numbered((each.kind for each in facts), {kind: at for at, kind in enumerate(CaseKind.values)})
        self.attacks = _numbered(((each.suite_id, each.attack) for each in facts), {})
        self.attack_names = list(dict.fromkeys((each.suite_id, each.attack) for each in facts))

    def unlike(self, ids: set[int]) -> set[int]:
        """Return the cases whose task and attack are not those of any of these cases, whatever the wrapper."""
        subjects = self.attacks * len(self.ids) + self.tasks
        among = np.isin(self.ids, np.fromiter(ids, np.int64, len(ids)))
        return set(self.ids[~np.isin(subjects, subjects[among])].tolist())
