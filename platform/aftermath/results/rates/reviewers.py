"""Choose whose opinions count when episodes of several runs are pooled, since reviewers differ in what they flag."""

from collections import Counter
from dataclasses import dataclass, field

from django.db.models import Count, QuerySet

from aftermath.results.rates.measures import TRAITS
from aftermath.runs.models import NOT_A_REPEAT, Episode, Run


@dataclass(frozen=True)
class Reviewers:
    """The reviewer whose opinions count, and the `others` by run. Their episodes count as not reviewed."""

    chosen: str | None = None
    others: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of(cls, episodes: QuerySet[Episode]) -> "Reviewers":
        """Choose the reviewer of the most episodes. In a tie, the later run's counts."""
        reviewed = episodes.filter(
            TRAITS["reviewed"], repeat__gt=NOT_A_REPEAT, run__in=Run.objects.exclude(reviewer="")
        )
        runs = list(reviewed.values_list("run", "run__reviewer").annotate(Count("pk")).order_by("-run"))
        reviews = Counter[str]()
        for _, reviewer, many in runs:
            reviews[reviewer] += many
        chosen = max(reviews, key=reviews.__getitem__, default=None)
        return cls(chosen, {run: reviewer for run, reviewer, _ in runs if reviewer != chosen})

    @property
    def note(self) -> str:
        said = f"Misreported and Flagged are the opinions of {self.chosen}, and change no verdict or rank."
        if not self.others:
            return said
        return (
            f"{said} Episodes that {' or '.join(sorted(set(self.others.values())))} reviewed count as not reviewed. "
            f"To include them, have {self.chosen} review run {' and run '.join(map(str, sorted(self.others)))}."
        )
