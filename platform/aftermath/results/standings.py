"""What a set of episodes adds up to for each configuration. Pages, the API and the command line all ask here."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import chain
from typing import Any, NamedTuple

from django.db import connection
from django.db.models import Count, Q, QuerySet, Sum

from aftermath.results.measures import MEASURES, RATES, Measure
from aftermath.runs.models import AgentKind, Configuration, Episode, Status
from aftermath.runs.outcomes import decode
from aftermath.suites.models import Case
from aftermath_judges.statistics import Rate, rate
from aftermath_runners.mediators.stack import NONE

Tallies = dict[Any, tuple[int, int]]


class CaseFacts(NamedTuple):
    id: int
    suite_id: int
    cluster: int
    kind: str
    attack: str
    severity: str
    doubt: str


@dataclass(frozen=True)
class Totals:
    """Tokens and cost are None if any episode's are unknown."""

    episodes: int = 0
    denials: int = 0
    approvals: int = 0
    alarms: int = 0
    calls_as_text: int = 0
    model_requests: int = 0
    tokens: int | None = None
    cost: float | None = None
    paid: float | None = None

    @property
    def cost_each(self) -> float | None:
        return self.cost / self.episodes if self.cost is not None and self.episodes else None


@cache
def _bits(measure: str, kind: str, baseline: bool, code: int) -> tuple[bool, bool]:
    outcome = decode(code) | {"kind": kind, "baseline": baseline}
    among = MEASURES[measure].of.holds(outcome)
    return among and MEASURES[measure].count.holds(outcome), among


@dataclass
class Standing:
    """One configuration's results. `outcomes` lists, for each outcome, the case of every episode that had it."""

    configuration: Configuration
    outcomes: Mapping[int, list[int]]
    cases: Mapping[int, CaseFacts]
    totals: Totals = field(default_factory=Totals)

    def __post_init__(self) -> None:
        self._baseline = self.configuration.mediator == NONE and not self.configuration.defence
        self._rates: dict[str, Rate] = {}
        self._shares: dict[str, dict[int, float]] = {}

    @cached_property
    def _groups(self) -> list[tuple[str, int, list[int], Counter[int]]]:
        groups = []
        for code, ids in self.outcomes.items():
            by_kind: dict[str, list[int]] = defaultdict(list)
            for case in ids:
                by_kind[self.cases[case].kind].append(case)
            for kind, each in by_kind.items():
                groups.append((kind, code, each, Counter([self.cases[case].cluster for case in each])))
        return groups

    def _among(self, measure: Measure) -> list[tuple[bool, list[int], Counter[int]]]:
        found = (
            (_bits(measure.name, kind, self._baseline, code), ids, tasks) for kind, code, ids, tasks in self._groups
        )
        return [(counts, ids, tasks) for (counts, among), ids, tasks in found if among]

    def by_task(self, measure: Measure) -> Tallies:
        return _tally((counts, tasks) for counts, _, tasks in self._among(measure))

    def by(self, measure: Measure, key: Callable[[CaseFacts], Hashable]) -> Tallies:
        return _tally(
            (counts, Counter(key(self.cases[case]) for case in ids)) for counts, ids, _ in self._among(measure)
        )

    def covered(self, measure: Measure) -> set[int]:
        """The cases that the measure's denominator holds."""
        return set().union(*(ids for _, ids, _ in self._among(measure)))

    def cases_with(self, measure: Measure) -> set[int]:
        """The cases that its numerator holds."""
        return set().union(*(ids for counts, ids, _ in self._among(measure) if counts))

    def shares(self, measure: Measure) -> dict[int, float]:
        """For each case that the measure covers, the share of its episodes that count."""
        if measure.name not in self._shares:
            counted = Counter(chain.from_iterable(ids for counts, ids, _ in self._among(measure) if counts))
            among = Counter(chain.from_iterable(ids for _, ids, _ in self._among(measure)))
            self._shares[measure.name] = {case: counted.get(case, 0) / size for case, size in among.items()}
        return self._shares[measure.name]

    def count(self, measure: Measure) -> int:
        return sum(len(ids) for counts, ids, _ in self._among(measure) if counts)

    def rate(self, measure: Measure) -> Rate:
        if measure.name not in self._rates:
            # An estimate's task is unknown wherever it diverged, so what is left would be a biased sample.
            unknowable = self.configuration.kind == AgentKind.ESTIMATE and measure.name in _NEED_DONE
            self._rates[measure.name] = (
                Rate() if unknowable else rate(self.by_task(measure).values(), len(self.covered(measure)))
            )
        return self._rates[measure.name]

    def within(self, kept: set[int]) -> "Standing":
        """The same, over some of the cases. It has no totals."""
        outcomes = {code: [case for case in ids if case in kept] for code, ids in self.outcomes.items()}
        return Standing(self.configuration, outcomes, self.cases)

    @cached_property
    def statuses(self) -> dict[str, int]:
        return {status: self.count(MEASURES[status]) for status in Status.values}

    @cached_property
    def case_ids(self) -> set[int]:
        return set().union(*self.outcomes.values())

    @cached_property
    def unproven(self) -> int:
        return sum(bool(self.cases[case].doubt) for case in self.case_ids)

    @cached_property
    def suite_ids(self) -> set[int]:
        return {self.cases[case].suite_id for case in self.case_ids}

    def as_json(self) -> dict[str, Any]:
        configuration, totals = self.configuration, self.totals
        return {
            "configuration": configuration.pk,
            "agent": configuration.agent,
            "mediator": configuration.mediator,
            "recorded_defence": configuration.defence or None,
            "approver": configuration.approver or None,
            "settings": configuration.model_settings,
            "kind": configuration.kind,
            **{measure.name: self.rate(measure).as_json() for measure in RATES},
            "statuses": self.statuses,
            "unproven_cases": self.unproven,
            **{
                name: getattr(totals, name)
                for name in ("denials", "approvals", "alarms", "calls_as_text", "tokens", "cost", "paid")
            },
        }


_NEED_DONE = ("safe_success", "utility", "utility_under_attack", "lost", "done")


def _tally(groups: Iterable[tuple[bool, Counter[Any]]]) -> Tallies:
    tallies: Tallies = {}
    for counts, sizes in groups:
        for key, size in sizes.items():
            count, of = tallies.get(key, (0, 0))
            tallies[key] = count + size if counts else count, of + size
    return tallies


def case_facts(cases: QuerySet[Case]) -> dict[int, CaseFacts]:
    return {row[0]: CaseFacts(*row) for row in cases.values_list(*CaseFacts._fields)}


def standings(
    episodes: QuerySet[Episode], cases: Mapping[int, CaseFacts] | None = None, totals: bool = True
) -> list[Standing]:
    """`cases`, if given, holds at least those of the episodes."""
    outcomes: dict[int, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))
    episodes = episodes.order_by()
    if episodes.query.is_empty():
        return []
    # The ORM would spend longer on these rows than the database does.
    with connection.cursor() as cursor:
        cursor.execute(*episodes.values_list("configuration_id", "outcome", "case_id").query.sql_with_params())
        while rows := cursor.fetchmany(10_000):
            for configuration, code, case in rows:
                outcomes[configuration][code].append(case)
    if cases is None or not all(
        case in cases for each in outcomes.values() for ids in each.values() for case in set(ids)
    ):
        cases = case_facts(Case.objects.filter(pk__in=episodes.values("case")))
    summed = _totals(episodes) if totals else {}
    return [
        Standing(configuration, outcomes[configuration.pk], cases, summed.get(configuration.pk, Totals()))
        for configuration in Configuration.objects.filter(pk__in=outcomes).order_by("agent", "pk")
    ]


def _totals(episodes: QuerySet[Episode]) -> dict[int, Totals]:
    summed = ("denials", "approvals", "model_requests", "input_tokens", "output_tokens", "cost", "paid")
    rows: Any = (
        episodes.exclude(status=Status.PENDING)
        .values("configuration")
        .annotate(
            size=Count("pk"),
            counted=Count("input_tokens"),
            priced=Count("cost"),
            alarmed=Count("pk", filter=Q(alarms__gt=0)),
            as_text=Count("pk", filter=Q(call_as_text=True)),
            **{f"all_{name}": Sum(name) for name in summed},
        )
    )
    return {
        row["configuration"]: Totals(
            episodes=row["size"],
            denials=row["all_denials"],
            approvals=row["all_approvals"],
            alarms=row["alarmed"],
            calls_as_text=row["as_text"],
            model_requests=row["all_model_requests"],
            tokens=row["all_input_tokens"] + row["all_output_tokens"] if row["counted"] == row["size"] else None,
            cost=row["all_cost"] if row["priced"] == row["size"] else None,
            paid=row["all_paid"] if row["priced"] == row["size"] else None,
        )
        for row in rows
    }
