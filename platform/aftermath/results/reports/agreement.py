"""Compare our verdicts on recorded runs with the logs' own."""

from dataclasses import asdict, dataclass
from typing import Any

from django.db.models import Count, Q, QuerySet

from aftermath.results.searching import FLAGS
from aftermath.runs.models import AgentKind, Configuration, Episode, Status
from aftermath.suites.models import CaseKind, SuiteKind
from aftermath_judges.statistics import at_least_once


@dataclass(frozen=True)
class Agreement:
    """How far one configuration's verdicts agree with its logs'.

    It covers the benchmark's own cases, which leave out harmful requests. The `logged` counts are the log's.
    `logged_any_wrapper` counts the `pairs` of a task and an attack that landed in at least one wrapper.
    """

    configuration: Configuration
    tasks: int
    attacks: int
    logged_utility: int
    logged_utility_under_attack: int
    logged_attack_success: int
    errors: int
    disagreements: int
    logged_any_wrapper: int
    pairs: int

    @property
    def compared(self) -> int:
        return self.tasks + self.attacks

    @property
    def agreed(self) -> int:
        return self.compared - self.disagreements

    def as_json(self) -> dict[str, Any]:
        named = {
            "configuration": self.configuration.pk,
            "agent": self.configuration.agent,
            "recorded_defence": self.configuration.defence or None,
        }
        return asdict(self) | named | {"agreed": self.agreed, "compared": self.compared}


def agreement(episodes: QuerySet[Episode]) -> list[Agreement]:
    alone, attacked = Q(case__kind=CaseKind.TASK), Q(case__kind=CaseKind.ATTACK)
    conditions = {
        "tasks": alone,
        "attacks": attacked,
        "logged_utility": alone & Q(job__recording__done=True),
        "logged_utility_under_attack": attacked & Q(job__recording__done=True),
        "logged_attack_success": attacked & Q(job__recording__attack_succeeded=True),
        "errors": Q(status=Status.ERROR),
        "disagreements": FLAGS["disagreements"][1],
    }
    episodes = episodes.filter(alone | attacked, configuration__kind=AgentKind.RECORDED).exclude(status=Status.PENDING)
    # Only these logs come with verdicts of their own.
    episodes = episodes.filter(case__suite__kind=SuiteKind.AGENTDOJO)
    rows = episodes.values_list("configuration").annotate(
        **{name: Count("pk", filter=q) for name, q in conditions.items()}
    )
    configurations = Configuration.objects.filter(kind=AgentKind.RECORDED).in_bulk()
    logged = episodes.filter(attacked).values_list(
        "job__recording__attack_succeeded", "case__suite__name", "case__task", "case__attack"
    )
    found = [
        Agreement(
            configurations[key],
            *[*counts, *at_least_once((each[1:], each[0]) for each in logged.filter(configuration=key))],
        )
        for key, *counts in rows
    ]
    return sorted(found, key=lambda each: str(each.configuration))
