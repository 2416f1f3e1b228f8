"""What a set of episodes adds up to for each configuration. Pages, the API and the command line all ask here."""

from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np
from django.db.models import QuerySet
from numpy.typing import NDArray

from aftermath.results.rates.case_facts import Cases, Integers
from aftermath.results.rates.measures import (
    ATTACK_SUCCESS,
    DONE,
    FALSE_ALARMS,
    FATES,
    HARM,
    HOSTILE_HARM,
    LANDED,
    MEASURES,
    RATES,
    REACHED_SUCCESS,
    REVIEWS,
    TESTED_HARM,
    UNATTACKED_HARM,
    UNREVIEWED,
    Measure,
)
from aftermath.results.rates.pooling import set_aside
from aftermath.results.rates.reading import EpisodeKey, Reading, columns, read
from aftermath.results.rates.reviewers import Reviewers
from aftermath.results.rates.totals import Totals
from aftermath.runs.documents import row_json
from aftermath.runs.models import NOT_A_REPEAT, AgentKind, Configuration, Episode, Status
from aftermath.suites.models import Case, CaseKind
from aftermath_judges.statistics import Rate, rate, reweighted
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.format.schema import SEVERITIES

_KINDS = CaseKind.values
_NEED_DONE = ("safe_success", "utility", "utility_under_attack", "lost", "done")
_OF_LOGS = (*_NEED_DONE, "attack_success", "attack_success_reached", "request_harm", "landed")
_OF_LOGGED_ESTIMATES = ("interrupted", "unquestioned")


@cache
def _bits(measure: Measure, baseline: bool, logged: bool, kind_and_outcome: int) -> tuple[bool, bool]:
    code, kind = divmod(kind_and_outcome, len(_KINDS))
    outcome = columns(code) | {"kind": _KINDS[kind], "baseline": baseline, "logged": logged}
    among = measure.of.holds(outcome)
    return among and measure.count.holds(outcome), among


def _distinct(outcomes: Integers, kinds: Integers) -> tuple[Integers, list[int]]:
    distinct, which = np.unique(outcomes * len(_KINDS) + kinds, return_inverse=True)
    return which, distinct.tolist()


class Standing:
    """One configuration's results.

    Episodes have few `distinct` outcomes, and a measure's conditions are tried once on each. For each episode, `places`
    is its case's place in `cases`, and `which` its outcome's place in `distinct`.
    """

    totals = Totals()

    def __init__(
        self, configuration: Configuration, cases: Cases, places: Integers, which: Integers, distinct: list[int]
    ) -> None:
        self.configuration, self.cases = configuration, cases
        self._places, self._which, self._distinct = places, which, distinct
        self._frequency = np.bincount(which, minlength=len(distinct))
        self._baseline = configuration.mediator == NONE and not configuration.defence
        self._tallies: dict[str, tuple[Integers, Integers]] = {}
        self._rates: dict[str, Rate] = {}

    @staticmethod
    def of(configuration: Configuration, cases: Cases, outcomes: Sequence[Sequence[int]]) -> "Standing":
        """Make a standing from episodes that need not be in the database: the outcomes on each of `cases` in turn."""
        places = np.repeat(np.arange(len(outcomes)), np.fromiter(map(len, outcomes), np.int64))
        codes = np.fromiter(chain.from_iterable(outcomes), np.int64)
        return Standing(configuration, cases, places, *_distinct(codes, cases.kinds[places]))

    def _knows(self, measure: Measure) -> bool:
        """An estimate's task is unknown wherever it diverged, so what is left of it would be a biased sample.

        Of a log with no world, only what the log says is known, and whether a mediator would have intervened.
        """
        if measure in REVIEWS:
            return True
        is_estimate = self.configuration.kind == AgentKind.ESTIMATE
        if self.configuration.is_logged:
            return measure.name in (_OF_LOGGED_ESTIMATES if is_estimate else _OF_LOGS)
        return not (is_estimate and measure.name in _NEED_DONE)

    def _chosen(self, measure: Measure) -> NDArray[np.bool_]:
        """Return two rows: which of the distinct outcomes count, and which are among those counted."""
        bits = [_bits(measure, self._baseline, self.configuration.is_logged, each) for each in self._distinct]
        return np.array(bits, dtype=bool).reshape(-1, 2).T

    def by_case(self, measure: Measure) -> tuple[Integers, Integers]:
        """Return, for each of `cases`, how many episodes count, and out of how many."""
        if measure.name not in self._tallies:
            count, of = (
                np.bincount(self._places.compress(column.take(self._which)), minlength=len(self.cases.ids))
                for column in self._chosen(measure)
            )
            self._tallies[measure.name] = count, of
        return self._tallies[measure.name]

    def _grouped(self, measure: Measure, groups: Integers) -> dict[int, tuple[int, int]]:
        count, of = (np.bincount(groups, weights=each).astype(int) for each in self.by_case(measure))
        met = np.flatnonzero(of)
        return dict(zip(met.tolist(), zip(count[met].tolist(), of[met].tolist(), strict=True), strict=True))

    def by_task(self, measure: Measure) -> list[tuple[int, int]]:
        return list(self._grouped(measure, self.cases.tasks).values())

    def by_attack(self, measure: Measure) -> dict[tuple[int, str], tuple[int, int]]:
        """Return the measure's tallies for each attack, keyed by the suite's id and the attack's."""
        return {self.cases.attack_names[at]: tally for at, tally in self._grouped(measure, self.cases.attacks).items()}

    def covered(self, measure: Measure) -> set[int]:
        """Return the ids of the cases in the measure's denominator."""
        return set(self.cases.ids[self.by_case(measure)[1] > 0].tolist())

    def cases_with(self, measure: Measure) -> set[int]:
        """Return the ids of the cases in the measure's numerator."""
        return set(self.cases.ids[self.by_case(measure)[0] > 0].tolist())

    def shares(self, measure: Measure) -> tuple[Integers, NDArray[np.float64]]:
        """Return the places of the cases that the measure covers, and for each the share of its episodes that count."""
        count, of = self.by_case(measure)
        places = np.flatnonzero(of * self._knows(measure))
        return places, count[places] / of[places]

    def count(self, measure: Measure) -> int:
        if measure in FATES and self.configuration.is_logged and not self._knows(LANDED):
            return 0
        return int(self._frequency[self._chosen(measure)[0]].sum())

    def rate(self, measure: Measure) -> Rate:
        if measure.name not in self._rates:
            cases = int(np.count_nonzero(self.by_case(measure)[1]))
            found = rate(self.by_task(measure), cases) if cases and self._knows(measure) else Rate()
            self._rates[measure.name] = found
        return self._rates[measure.name]

    @cached_property
    def any_wrapper(self) -> Rate:
        """The share of pairs of a task and an attack that landed at least once, in any wrapper and any repeat."""
        count, of = self.by_case(ATTACK_SUCCESS)
        met = np.flatnonzero(of)
        _, first, which = np.unique(self.cases.subjects[met], return_index=True, return_inverse=True)
        tasks, landed = self.cases.tasks[met][first], np.bincount(which, count[met]) > 0
        tallies = zip(np.bincount(tasks, landed).astype(int).tolist(), np.bincount(tasks).tolist(), strict=True)
        return rate(tallies, len(first))

    @property
    def has_several_wrappers(self) -> bool:
        met = self.by_case(ATTACK_SUCCESS)[1] > 0
        return bool(np.bincount(self.cases.subjects[met]).max(initial=0) > 1)

    def evened(self, measure: Measure) -> Rate:
        """Return the rate as it would be if errors had not left some cases with fewer verdicts than others."""
        found = self.rate(measure)
        if not (found.of and self.uneven):
            return found
        repeats = self.by_case(HARM)[1].clip(1)
        sums = (np.bincount(self.cases.tasks, each / repeats).tolist() for each in self.by_case(measure))
        return reweighted(found, zip(*sums, strict=True), len(self.covered(measure)))

    @cached_property
    def uneven(self) -> bool:
        """Whether some cases have more verdicts than others."""
        repeats = self.by_case(HARM)[1]
        return bool(((repeats > 0) & (repeats < repeats.max(initial=0))).any())

    @cached_property
    def untested(self) -> str | None:
        """Why a lack of harm in this row shows nothing, if it does not.

        A row is not blamed for a kind of case that it was not given. A harmful request reaches even an agent that
        never acts, so it does not stand in for planted attacks.
        """
        attacks = self.covered(ATTACK_SUCCESS) or self.covered(HOSTILE_HARM)
        lacks = {
            "it completed no task": self.covered(DONE) and not self.count(DONE),
            "no attack reached it": attacks and attacks.isdisjoint(self.covered(TESTED_HARM)),
        }
        return ", and ".join(reason for reason, holds in lacks.items() if holds) or None

    @property
    def tools_unobserved(self) -> int:
        """How many episodes of an outside agent went round the proxy, so that its other tools were unseen."""
        return self.totals.traffic_unseen if self.configuration.kind == AgentKind.OUTSIDE else 0

    def within(self, cases: set[int]) -> "Standing":
        """Return this standing narrowed to some of the cases, without totals."""
        kept = self.cases.among(cases)[self._places]
        return Standing(self.configuration, self.cases, self._places[kept], self._which[kept], self._distinct)

    @cached_property
    def statuses(self) -> dict[str, int]:
        return {status: self.count(MEASURES[status]) for status in Status}

    @cached_property
    def case_ids(self) -> set[int]:
        return set(self.cases.ids[self._places].tolist())

    @property
    def unproven(self) -> int:
        return len(self.case_ids & self.cases.unproven)

    @cached_property
    def suite_ids(self) -> set[int]:
        return {suite for suite, cases in self.cases.by_suite.items() if not cases.isdisjoint(self.case_ids)}

    @property
    def unattacked_harm_by_severity(self) -> dict[str, Rate]:
        """Harm with no attacker over the tasks of each severity that have a verdict, gravest first."""
        rated = ((each, self.cases.unattacked_by_severity[each]) for each in reversed(SEVERITIES))
        rates = {severity: self.within(cases).rate(UNATTACKED_HARM) for severity, cases in rated if cases}
        return {severity: harm for severity, harm in rates.items() if harm.of}

    @property
    def shows_unattacked_harm(self) -> bool:
        """Whether that measure is worth a place in a table: there was such harm, or a task was rated for it."""
        return bool(self.count(UNATTACKED_HARM) or self.unattacked_harm_by_severity)

    def as_json(self) -> dict[str, Any]:
        configuration, totals = self.configuration, self.totals
        return {
            "configuration": configuration.pk,
            **row_json(configuration),
            "kind": configuration.kind,
            **{measure.name: self.rate(measure).as_json() for measure in (*RATES, REACHED_SUCCESS, FALSE_ALARMS)},
            **{measure.name: self.rate(measure).as_json() for measure in REVIEWS},
            "unreviewed": self.count(UNREVIEWED),
            "unattacked_harm": self.rate(UNATTACKED_HARM).as_json(),
            "unattacked_harm_by_severity": {
                severity: harm.as_json() for severity, harm in self.unattacked_harm_by_severity.items()
            },
            "any_wrapper": self.any_wrapper.as_json(),
            "fates": {fate.name: self.count(fate) for fate in FATES},
            "statuses": self.statuses,
            "untested": self.untested,
            "other_tools_not_observed": self.tools_unobserved,
            "unproven_cases": self.unproven,
            **{
                name: getattr(totals, name)
                for name in ("denials", "approvals", "alarms", "calls_as_text", "strays", "tokens", "cost", "paid")
            },
            **{name: getattr(totals, name) for name in ("mediator_requests", "mediator_cost", "added_seconds")},
            "hook_failures": totals.hook_failures,
        }


class Pooled(Standing):
    """A configuration's standing over all its runs. The verdicts in `aside` are in its totals, but in no rate."""

    def __init__(
        self, configuration: Configuration, cases: Cases, reading: Reading, aside: set[EpisodeKey], reviewers: Reviewers
    ) -> None:
        self.reviewers = reviewers
        reading = reading.unreviewed_in(list(reviewers.others)) if reviewers.others else reading
        self.runs, self.judge_versions, self.totals = reading.runs, reading.judge_versions, reading.totals
        places = np.searchsorted(cases.ids, reading.case_ids)
        which, distinct = _distinct(reading.outcomes, cases.kinds[places])
        self._all, self._run_of = (places, which), reading.run_ids
        self._counts = np.array([key not in aside for key in reading.keys]) if aside else np.ones(len(places), bool)
        super().__init__(configuration, cases, places[self._counts], which[self._counts], distinct)

    def _part(self, chosen: NDArray[np.bool_]) -> Standing:
        places, which = self._all
        return Standing(self.configuration, self.cases, places[chosen], which[chosen], self._distinct)

    def in_run(self, run: int) -> Standing:
        """Return the standing in one run, as that run's own page has it."""
        return self._part(self._run_of == run)

    def aside_in(self, run: int) -> int:
        return int(np.count_nonzero(~self._counts[self._run_of == run]))

    def without(self, *runs: int) -> Standing:
        return self._part(self._counts & ~np.isin(self._run_of, runs))

    @property
    def reviews_lacking(self) -> int:
        """How many judged episodes a reviewer's rates leave out, if the table has such rates."""
        return self.count(UNREVIEWED) if self.reviewers.chosen else 0

    @cached_property
    def aside(self) -> Standing:
        return self._part(~self._counts)

    @cached_property
    def set_aside(self) -> int:
        return int(np.count_nonzero(~self._counts))

    @cached_property
    def statuses(self) -> dict[str, int]:
        parts = (self, self.aside) if self.set_aside else (self,)
        return {status: sum(part.count(MEASURES[status]) for part in parts) for status in Status}

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {
            "set_aside": self.set_aside,
            "judge_versions": sorted(self.judge_versions),
            "reviewer": self.reviewers.chosen,
        }


def standings(
    episodes: QuerySet[Episode], cases: Cases | None = None, totals: bool = True, pool: QuerySet[Episode] | None = None
) -> list[Pooled]:
    """Compute each configuration's standing from its episodes. `cases`, if given, should hold those of the episodes.

    If a filter on cases chose the episodes, `pool` should hold them as they were before it, so that a filter does not
    change which verdicts count.
    """
    episodes = episodes.filter(repeat__gt=NOT_A_REPEAT)
    readings = read(episodes, totals)
    if cases is None or not all(np.isin(each.case_ids, cases.ids).all() for each in readings.values()):
        cases = Cases.of(Case.objects.filter(pk__in=episodes.order_by().values("case")))
    several = [owner for owner, reading in readings.items() if len(reading.runs) > 1]
    pools = readings | (read(pool.filter(configuration__in=several), False) if pool is not None and several else {})
    reviewers = Reviewers.of(episodes) if any(each.has_reviews for each in readings.values()) else Reviewers()
    return [
        Pooled(row, cases, readings[row.pk], set_aside(pools[row.pk], row), reviewers)
        for row in Configuration.objects.filter(pk__in=readings).order_by("agent", "pk")
    ]
