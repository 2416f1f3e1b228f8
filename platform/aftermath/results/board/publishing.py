"""What a published leaderboard is about."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet
from django.http import QueryDict

from aftermath.results.models import Publication
from aftermath.results.rates.parameters import read_all
from aftermath.results.rates.selection import Selection
from aftermath.runs.models import Episode
from aftermath.suites.models import BULK


@dataclass(frozen=True)
class Published(Selection):
    """A selection that leaves out the runs after `last_run`, if it has one."""

    last_run: int | None = None

    def episodes(self) -> QuerySet[Episode]:
        episodes = super().episodes()
        return episodes if self.last_run is None else episodes.filter(run__lte=self.last_run)


def selection_of(publication: Publication) -> Published:
    own: dict[str, Any] = {
        "suite": tuple(publication.suites.defer(*BULK)),
        "run": publication.run,
        "last_run": publication.last_run,
    }
    return Published(**read_all(Selection, QueryDict(publication.filters)) | own)


def filters_of(query: QueryDict) -> str:
    """Return a leaderboard's query string without its suites and run, which a publication holds as references."""
    rest = query.copy()
    for name in ("suite", "run"):
        rest.pop(name, None)
    return rest.urlencode()
