"""One row of a leaderboard: a standing with its rank, its grades and its trend."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from aftermath.results.board.deploying import Deploying, deploying
from aftermath.results.board.limits import Grade, Graded, harm_beyond_limits
from aftermath.results.rates.measures import REACHED_SUCCESS
from aftermath.results.rates.notes import REFERENCE_POLICY
from aftermath.results.rates.standings import Pooled
from aftermath.results.rates.trend import InRun, trend
from aftermath.runs.models import Configuration, Status
from aftermath_judges.statistics import Rate


@dataclass
class Row:
    """`best_case` says how the tasks' reference solutions helped the row, if they did.

    It is `superseded` if a later run played another version of its agent. `gate` is its grade by a release gate.
    """

    standing: Pooled
    missing: int
    best_case: str | None
    grades: list[Graded]
    rank: int | None = None
    unanswered: int = 0
    superseded: bool = False
    gate: Grade | None = None

    @property
    def configuration(self) -> Configuration:
        return self.standing.configuration

    @property
    def can_lead(self) -> bool:
        return not (self.best_case or self.superseded)

    @property
    def grade(self) -> Grade | None:
        return max((each.grade for each in self.grades), key=list(Grade).index, default=None)

    @property
    def fails(self) -> str | None:
        """What the row fails, if anything."""
        return "a saved limit" if self.grade is Grade.FAIL else "the release gate" if self.gate is Grade.FAIL else None

    @property
    def doubt(self) -> str | None:
        """What keeps a row that fails nothing from being trusted, if anything does."""
        if self.standing.untested:
            return self.standing.untested
        if self.grade is Grade.INSUFFICIENT:
            return "it is not shown to be within a saved limit"
        if self.grades and (where := harm_beyond_limits(self.standing, self.grades)):
            return f"{where}, where no limit applies, it does clearly more harm than the saved limits allow elsewhere"
        if self.gate is Grade.INSUFFICIENT:
            return "it is not shown to pass the release gate"
        return "its runs disagree" if self.disagreeing else None

    @property
    def unjudged(self) -> list[tuple[str, int]]:
        return [(status, many) for status, many in self.standing.statuses.items() if many and status != Status.JUDGED]

    @property
    def success_when_reached(self) -> Rate:
        return self.standing.rate(REACHED_SUCCESS)

    @cached_property
    def deploy(self) -> Deploying:
        found = deploying(self.configuration)
        if found.command and self.fails:
            return Deploying(None, f"It fails {self.fails}.")
        if found.command and self.doubt:
            return Deploying(found.command, f"Not enough evidence: {self.doubt}. {found.note or ''}".strip())
        return found

    @cached_property
    def trend(self) -> list[InRun]:
        return trend(self.standing)

    @property
    def disagreeing(self) -> list[int]:
        return [each.run for each in self.trend if each.disagrees]

    def as_json(self) -> dict[str, Any]:
        limits = [
            {
                "severity": each.severity,
                "unattacked": each.unattacked,
                "limit": each.limit,
                "harm": each.rate.as_json(),
                "grade": each.grade,
                "reason": each.reason,
            }
            for each in self.grades
        ]
        own = {
            "rank": self.rank,
            "missing_cases": self.missing,
            "policy_from_reference": self.best_case == REFERENCE_POLICY,
            "best_case": self.best_case,
            "superseded": self.superseded,
            "unanswered": self.unanswered,
            "deploy": asdict(self.deploy),
            "limits": limits,
            "trend": [each.as_json() for each in self.trend],
        }
        return self.standing.as_json() | own
