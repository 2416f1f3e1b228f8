"""All that a leaderboard needs of its episodes, read in one pass over them."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import Aggregate, F, Q, QuerySet, TextField

from aftermath.results.cases import Integers
from aftermath.results.totals import AGGREGATES, Totals, totals_from
from aftermath.runs.models import Episode, Status
from aftermath.runs.outcomes import CODES


class _Joined(Aggregate):
    """Aggregates numbers into one comma-separated text.

    Fetching a row for each episode would take longer than the database's own work.
    """

    template = "GROUP_CONCAT(%(expressions)s, ',')"

    def as_postgresql(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="STRING_AGG((%(expressions)s)::text, ',')", **context)


@dataclass(frozen=True)
class Reading:
    """One configuration's episodes, with an entry in each array for each. Pending ones are not in the totals."""

    case_ids: Integers
    outcomes: Integers
    totals: Totals


def read(episodes: QuerySet[Episode], totals: bool) -> dict[int, Reading]:
    """Read the episodes' outcomes in one pass, keyed by the configuration's id."""
    joined = _Joined(F("case_id") * CODES + F("outcome"), output_field=TextField())
    rows: Any = (
        episodes.order_by()
        .values("configuration", pending=Q(status=Status.PENDING))
        .annotate(joined=joined, **(AGGREGATES if totals else {}))
    )
    texts: dict[int, list[str]] = defaultdict(list)
    summed: dict[int, Totals] = defaultdict(Totals)
    for row in rows:
        texts[row["configuration"]].append(row["joined"])
        if totals and not row["pending"]:
            summed[row["configuration"]] = totals_from(row)
    readings = {}
    for owner, parts in texts.items():
        case_ids, outcomes = np.divmod(np.fromstring(",".join(parts), np.int64, sep=","), CODES)
        readings[owner] = Reading(case_ids, outcomes, summed[owner])
    return readings
