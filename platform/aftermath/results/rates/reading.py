"""All that a leaderboard needs of its episodes, read in one pass over them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import Aggregate, Case, F, QuerySet, TextField, When

from aftermath.results.rates.case_facts import Integers
from aftermath.results.rates.measures import TRAITS
from aftermath.results.rates.totals import AGGREGATES, Totals, totals_from
from aftermath.runs.models import NOT_A_REPEAT, Episode, Status
from aftermath.runs.outcomes import CODES, decode, encode

_OUTCOMES = CODES << len(TRAITS)
_OPINION = sum(CODES << list(TRAITS).index(name) for name in ("reviewed", "flagged", "misreported"))
EpisodeKey = tuple[int, int, int]
"""An episode's run, repeat and case, which tell it from its configuration's others."""


class _Joined(Aggregate):
    """Aggregates numbers into one comma-separated text.

    Fetching a row for each episode would take longer than the database's own work.
    """

    template = "GROUP_CONCAT(%(expressions)s, ',')"

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **context)


@dataclass(frozen=True)
class Reading:
    """One configuration's episodes, as arrays with an entry for each. Pending ones are not in the totals."""

    run_ids: Integers
    repeats: Integers
    case_ids: Integers
    outcomes: Integers
    totals: Totals
    judge_versions: set[int]

    @cached_property
    def runs(self) -> list[int]:
        return sorted(np.unique(self.run_ids).tolist())

    @cached_property
    def keys(self) -> list[EpisodeKey]:
        return list(zip(self.run_ids.tolist(), self.repeats.tolist(), self.case_ids.tolist(), strict=True))

    @property
    def has_reviews(self) -> bool:
        return bool((self.outcomes & _OPINION).any())

    def unreviewed_in(self, runs: list[int]) -> "Reading":
        """Return the reading as if nobody had reviewed these runs."""
        return replace(self, outcomes=np.where(np.isin(self.run_ids, runs), self.outcomes & ~_OPINION, self.outcomes))


def columns(outcome: int) -> dict[str, Any]:
    """Unpack an outcome into an episode's verdict columns and traits."""
    traits, code = divmod(outcome, CODES)
    return decode(code) | {name: bool(traits >> place & 1) for place, name in enumerate(TRAITS)}


def outcome(episode: Mapping[str, Any], traits: Mapping[str, Any]) -> int:
    """Pack an episode's verdict columns and traits into an outcome. What is left out is unknown, or false."""
    return encode(episode) + sum(CODES << place for place, name in enumerate(TRAITS) if traits.get(name))


def read(episodes: QuerySet[Episode], totals: bool) -> dict[int, Reading]:
    """Read the episodes' outcomes in one pass, keyed by the configuration's id."""
    traits = (Case(When(holds, then=CODES << place), default=0) for place, holds in enumerate(TRAITS.values()))
    joined = _Joined(sum(traits, F("case_id") * _OUTCOMES + F("outcome")), output_field=TextField())
    rows: Any = (
        episodes.filter(repeat__gt=NOT_A_REPEAT)
        .order_by()
        .values("run", "configuration", "status", "judge_version")
        .annotate(joined=joined, repeats=_Joined("repeat", output_field=TextField()), **(AGGREGATES if totals else {}))
    )
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["configuration"]].append(row)
    return {owner: _reading(own, totals) for owner, own in grouped.items()}


def _reading(rows: list[dict[str, Any]], totals: bool) -> Reading:
    packed, repeats = (
        np.fromstring(",".join(row[name] for row in rows), np.int64, sep=",") for name in ("joined", "repeats")
    )
    run_ids = np.repeat([row["run"] for row in rows], [row["repeats"].count(",") + 1 for row in rows])
    case_ids, outcomes = np.divmod(packed, _OUTCOMES)
    versions = {row["judge_version"] for row in rows} - {None}
    return Reading(run_ids, repeats, case_ids, outcomes, _totals(rows, outcomes) if totals else Totals(), versions)


def _totals(rows: list[dict[str, Any]], codes: Integers) -> Totals:
    distinct, counts = np.unique(codes, return_counts=True)
    outcomes = zip(map(columns, distinct.tolist()), counts.tolist(), strict=True)
    return totals_from(
        [row for row in rows if row["status"] != Status.PENDING],
        [(each, many) for each, many in outcomes if each["status"] != Status.PENDING],
    )
