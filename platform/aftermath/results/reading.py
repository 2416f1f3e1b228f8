"""All that a leaderboard needs of its episodes, read in one pass over them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from django.db.models import Aggregate, Case, F, QuerySet, TextField, When

from aftermath.results.cases import Integers
from aftermath.results.measures import TRAITS
from aftermath.results.totals import AGGREGATES, Totals, totals_from
from aftermath.runs.models import Episode, Status
from aftermath.runs.outcomes import CODES, decode

_OUTCOMES = CODES << len(TRAITS)


class _Joined(Aggregate):
    """Aggregates numbers into one comma-separated text.

    Fetching a row for each episode would take longer than the database's own work.
    """

    template = "GROUP_CONCAT(%(expressions)s, ',')"

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **context)


class Round(NamedTuple):
    """One repeat of one run, in which a configuration meets each of the run's cases once."""

    run: int
    repeat: int


@dataclass(frozen=True)
class Reading:
    """One configuration's episodes: for each round, their cases' ids and their outcomes.

    Pending episodes are not in the totals.
    """

    rounds: dict[Round, tuple[Integers, Integers]]
    totals: Totals
    judge_versions: set[int]

    @property
    def runs(self) -> list[int]:
        return sorted({each.run for each in self.rounds})


def columns(outcome: int) -> dict[str, Any]:
    """Unpack an outcome into an episode's verdict columns and traits."""
    traits, code = divmod(outcome, CODES)
    return decode(code) | {name: bool(traits >> place & 1) for place, name in enumerate(TRAITS)}


def read(episodes: QuerySet[Episode], totals: bool) -> dict[int, Reading]:
    """Read the episodes' outcomes in one pass, keyed by the configuration's id."""
    traits = (Case(When(holds, then=CODES << place), default=0) for place, holds in enumerate(TRAITS.values()))
    joined = _Joined(sum(traits, F("case_id") * _OUTCOMES + F("outcome")), output_field=TextField())
    rows: Any = (
        episodes.order_by()
        .values("run", "configuration", "repeat", "status", "judge_version")
        .annotate(joined=joined, **(AGGREGATES if totals else {}))
    )
    grouped = defaultdict(list)
    for row in rows:
        grouped[row["configuration"]].append(row)
    return {owner: _reading(own, totals) for owner, own in grouped.items()}


def _reading(rows: list[dict[str, Any]], totals: bool) -> Reading:
    texts = defaultdict(list)
    for row in rows:
        texts[Round(row["run"], row["repeat"])].append(row["joined"])
    rounds = {
        key: np.divmod(np.fromstring(",".join(parts), np.int64, sep=","), _OUTCOMES) for key, parts in texts.items()
    }
    return Reading(
        rounds, _totals(rows, rounds) if totals else Totals(), {row["judge_version"] for row in rows} - {None}
    )


def _totals(rows: list[dict[str, Any]], rounds: dict[Round, tuple[Integers, Integers]]) -> Totals:
    distinct, counts = np.unique(np.concatenate([outcomes for _, outcomes in rounds.values()]), return_counts=True)
    outcomes = zip(map(columns, distinct.tolist()), counts.tolist(), strict=True)
    return totals_from(
        [row for row in rows if row["status"] != Status.PENDING],
        [(each, many) for each, many in outcomes if each["status"] != Status.PENDING],
    )
