"""The facts about cases that results are grouped by, in columns."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from aftermath.suites.models import Case, CaseKind

Integers = NDArray[np.int64]
_FACTS = ("id", "suite_id", "cluster", "kind", "attack", "severity", "doubt")


def _numbered(keys: Iterable[Hashable], known: dict[Hashable, int]) -> Integers:
    return np.array([known.setdefault(key, len(known)) for key in keys], dtype=np.int64)


class Cases:
    """The facts about a set of cases, as arrays.

    Each array has one entry for each case, in order of id. Tasks, attacks and kinds are numbered from 0.
    `by_severity` holds only attacks and harmful requests.
    """

    def __init__(self, cases: Iterable[tuple[Any, ...]]) -> None:
        """Each case is its id, suite, cluster, kind, attack, severity and doubt."""
        ids, suites, clusters, kinds, attacks, severities, doubts = list(zip(*cases, strict=True)) or [()] * len(_FACTS)
        self.ids = np.array(ids, dtype=np.int64)
        self.unproven: set[int] = set(compress(ids, doubts))
        self.by_suite: dict[int, set[int]] = defaultdict(set)
        self.by_severity: dict[str, set[int]] = defaultdict(set)
        self.unattacked_by_severity: dict[str, set[int]] = defaultdict(set)
        for case, suite, kind, severity in zip(ids, suites, kinds, severities, strict=True):
            self.by_suite[suite].add(case)
            (self.unattacked_by_severity if kind == CaseKind.TASK else self.by_severity)[severity].add(case)
        self.tasks = _numbered(clusters, {})
        self.kinds = _numbered(kinds, {kind: at for at, kind in enumerate(CaseKind.values)})
        self.attacks = _numbered(zip(suites, attacks, strict=True), {})
        self.attack_names: list[tuple[int, str]] = list(dict.fromkeys(zip(suites, attacks, strict=True)))

    @classmethod
    def of(cls, cases: QuerySet[Case]) -> "Cases":
        return cls(cases.order_by("pk").values_list(*_FACTS))

    @cached_property
    def subjects(self) -> Integers:
        """Number each case's pair of a task and an attack, whatever its wrapper."""
        return np.unique(self.attacks * len(self.ids) + self.tasks, return_inverse=True)[1]

    def among(self, ids: set[int]) -> NDArray[np.bool_]:
        """Say for each case whether it is one of these."""
        return np.isin(self.ids, np.fromiter(ids, np.int64, len(ids)))

    def unlike(self, ids: set[int]) -> set[int]:
        """Return the cases whose task and attack are not those of any of these cases, whatever the wrapper."""
        return set(self.ids[~np.isin(self.subjects, self.subjects[self.among(ids)])].tolist())
