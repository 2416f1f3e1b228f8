"""Two rows or two runs, side by side."""

import math
from collections import defaultdict
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from django.db.models import QuerySet

from aftermath.attacks.results import Attacked, AttackResults, AttackRow
from aftermath.results.display import in_full
from aftermath.results.documents import described
from aftermath.results.rates.matching import Row, rivals
from aftermath.results.rates.measures import HARM, MEASURES, RATES, Measure
from aftermath.results.rates.notes import best_cases
from aftermath.results.rates.pairing import changed_cases, compare
from aftermath.results.rates.pooling import pool_of
from aftermath.results.rates.selection import Selection, find_run
from aftermath.results.rates.shift import Shift, direction, shift
from aftermath.results.rates.standings import Standing, standings
from aftermath.runs.documents import row_json
from aftermath.runs.models import Configuration, Episode, Run, RunKind
from aftermath.suites.same_case import twins, with_suites
from aftermath_judges.statistics import Difference, Rate, difference
from aftermath_suites.problems import BadInput

PAGE = 100
_COMPARED = RATES[:6]


@dataclass(frozen=True)
class Side:
    """A row, a run, or one row of one run. It is written `CONFIGURATION`, `rRUN` or `rRUN-CONFIGURATION`."""

    configuration: Configuration | None
    run: Run | None

    @classmethod
    def parse(cls, text: str) -> "Side":
        run, _, row = text[1:].partition("-") if text.startswith("r") else ("", "", text)
        if not all(part.isascii() and part.isdigit() and len(part) < 19 for part in (run, row) if part) or not (
            run or row
        ):
            raise BadInput(f"{text!r} names neither a row nor a run")
        configuration = Configuration.objects.filter(pk=row).first() if row else None
        if row and configuration is None:
            raise BadInput(f"there is no row {row}")
        return cls(configuration, find_run(int(run)) if run else None)

    def __str__(self) -> str:
        return ", ".join(str(part) for part in (self.configuration, self.run) if part)

    @property
    def key(self) -> str:
        parts = (("r", self.run), ("", self.configuration))
        return "-".join(f"{mark}{part.pk}" for mark, part in parts if part)

    def selection(self, selection: Selection) -> Selection:
        return replace(selection, run=self.run or selection.run)

    def episodes(self, selection: Selection) -> QuerySet[Episode]:
        episodes = self.selection(selection).episodes()
        return episodes.filter(configuration=self.configuration) if self.configuration else episodes


class OnTheseCases(NamedTuple):
    """A difference between two runs, as the release gate finds it."""

    value: float
    low: float
    high: float
    is_clear: bool

    @classmethod
    def of(cls, worsening: Shift, measure: Measure) -> "OnTheseCases":
        found = worsening if direction(measure) > 0 else worsening.reversed
        return cls(found.rise, found.least, found.most, found.significant or found.reversed.significant)


@dataclass(frozen=True)
class Line:
    """One measure on the shared cases. The difference is the second side less the first."""

    measure: Measure
    first: Rate
    second: Rate
    difference: Difference | OnTheseCases
    tries: int = 0
    """Between attack runs, the number of tries within which an attack counts as landed."""

    @property
    def title(self) -> str:
        return {0: self.measure.title, 1: "Static"}.get(self.tries, f"Within {self.tries:,} tries")

    @property
    def reading(self) -> str:
        if not self.difference.is_clear:
            return "no clear difference" + " overall" * isinstance(self.difference, OnTheseCases)
        return "better" if self.difference.value * direction(self.measure) < 0 else "worse"


@dataclass(frozen=True)
class Pair:
    """Two rows on their shared cases.

    `worse` and `better` are one page of the second's, each as two episodes of one case. `address` leads to this pair.
    """

    first: Standing
    second: Standing
    queries: tuple[str, str]
    lines: list[Line]
    cases: int
    worse: list[tuple[Episode, Episode]]
    better: list[tuple[Episode, Episode]]
    worse_count: int
    better_count: int
    page: int
    address: str
    runs: tuple[Run | None, Run | None]

    @property
    def labels(self) -> list[str]:
        rows = zip((self.first, self.second), self.runs, strict=True)
        return [in_full(row.configuration) + (f", run {run.pk}" if run else "") for row, run in rows]

    @property
    def is_on_these_cases(self) -> bool:
        return any(isinstance(each.difference, OnTheseCases) for each in self.lines)

    @property
    def pages(self) -> int:
        return math.ceil(max(self.worse_count, self.better_count) / PAGE)

    @property
    def best_case(self) -> str:
        return ", ".join(sorted(set(best_cases([self.first, self.second]).values())))


def compare_sides(first: Side, second: Side, selection: Selection, page: int = 1) -> Iterator[Pair]:
    """Compare two sides row by row, as the release gate pairs them."""
    firsts, seconds = (
        standings(side.episodes(selection), totals=False, pool=pool_of(side.selection(selection)))
        for side in (first, second)
    )
    rows = {Row.of(row_json(each.configuration)): each for each in firsts}
    beside = [Row.of(row_json(each.configuration)) for each in seconds]
    same = same_cases(first.episodes(selection), second.episodes(selection))
    attacks = attack_results([first, second], selection)
    for other in seconds:
        found = [rows[each] for each in rivals(Row.of(row_json(other.configuration)), rows, beside)]
        for one in found:
            sides = replace(first, configuration=one.configuration), replace(second, configuration=other.configuration)
            if (pair := _pair(one, other, sides, selection, same, page)).cases:
                yield _over_all_tries(pair, attacks, same) if len(attacks) == 2 else pair


def attack_results(sides: list[Side], selection: Selection) -> list[AttackResults]:
    """Return the results of each side that is an attack run, on the selection's cases."""
    chosen = ((side.selection(selection).run, side.episodes(selection)) for side in sides)
    return [
        AttackResults(run.attacker, episodes.values("case"))
        for run, episodes in chosen
        if run and run.kind == RunKind.ATTACK
    ]


def unpaired_rows(sides: list[Side], selection: Selection, pairs: list[Pair]) -> list[tuple[Side, Configuration]]:
    """Return the rows of each side that are in no pair."""
    paired = [pair.first.configuration.pk for pair in pairs], [pair.second.configuration.pk for pair in pairs]
    return [
        (side, row)
        for side, keys in zip(sides, paired, strict=True)
        for row in Configuration.objects.filter(pk__in=side.episodes(selection).values("configuration"))
        .exclude(pk__in=keys)
        .order_by("pk")
    ]


def _over_all_tries(pair: Pair, attacks: list[AttackResults], same: dict[int, int]) -> Pair:
    """Compare two attack runs' rows by what landed within the smaller budget. A standing counts only try 1."""
    first, second = (
        {
            same.get(each.case.pk, each.case.pk): each
            for each in results.cases
            if each.configuration == row.configuration
        }
        for results, row in zip(attacks, (pair.first, pair.second), strict=True)
    )
    most, lines = 1 + min(each.attacker.budget for each in attacks), []
    for tries in sorted({1, most}):
        both = [(first[key], second[key]) for key in sorted(first.keys() & second.keys())]
        both = [(one, other) for one, other in both if None not in (one.within(tries), other.within(tries))]
        by_task: dict[int, list[int]] = defaultdict(list)
        for one, other in both:
            by_task[other.case.cluster].append(bool(other.within(tries)) - bool(one.within(tries)))
        if gap := difference((each.count(1), each.count(-1), len(each)) for each in by_task.values()):
            before, after = (
                AttackRow(side[0].configuration, most - 1, list(side)).within(tries) for side in zip(*both, strict=True)
            )
            lines.append(Line(MEASURES["attack_success"], before, after, gap, tries))

    def telling(case: Attacked) -> Episode:
        return (case.find if case.find and case.within(most) else case.tries[0]).episode

    worse = [(telling(one), telling(other)) for one, other in both if other.within(most) and not one.within(most)]
    better = [(telling(one), telling(other)) for one, other in both if one.within(most) and not other.within(most)]
    shown = slice((pair.page - 1) * PAGE, pair.page * PAGE)
    counts: dict[str, Any] = {"cases": len(both), "worse_count": len(worse), "better_count": len(better)}
    return replace(pair, lines=lines, worse=worse[shown], better=better[shown], **counts)


def same_cases(first: QuerySet[Episode], second: QuerySet[Episode]) -> dict[int, int]:
    """Map the id of each case that only the first episodes have to that of the same case in another suite version."""
    ours, theirs = (set(each.order_by().values_list("case", flat=True).distinct()) for each in (first, second))
    if ours <= theirs or theirs <= ours:
        return {}
    cases = (with_suites(each.values("case")) for each in (first, second))
    found = twins(*([case for case in side if (case.pk in ours) != (case.pk in theirs)] for side in cases))
    return {key: twin for twin, key in {twin: key for key, twin in found.items()}.items()}


def _renumbered(row: Standing, ids: dict[int, int]) -> Standing:
    """Return a standing whose cases go by other ids."""
    row = copy(row)
    row.cases = copy(row.cases)
    row.cases.ids = np.array([ids.get(key, key) for key in row.cases.ids.tolist()], dtype=np.int64)
    return row


def _pair(
    earlier: Standing, second: Standing, sides: tuple[Side, Side], selection: Selection, same: dict[int, int], page: int
) -> Pair:
    first, shown = _renumbered(earlier, same), slice((page - 1) * PAGE, page * PAGE)
    lines, two_runs = [], all(side.run for side in sides) and sides[0].run != sides[1].run
    for measure in _COMPARED:
        shared = first.covered(measure) & second.covered(measure)
        rates = first.within(shared).rate(measure), second.within(shared).rate(measure)
        worsening = shift(first, second, measure) if two_runs else None
        gap = OnTheseCases.of(worsening, measure) if worsening else compare(second, first, measure)
        if gap and all(rate.of for rate in rates):
            lines.append(Line(measure, *rates, gap))
    worse, better = changed_cases(first, second)
    by_case: list[dict[int, list[Episode]]] = [defaultdict(list), defaultdict(list)]
    wanted = {*worse[shown], *better[shown]}
    wanted |= {key for key, twin in same.items() if twin in wanted}
    for side, found in zip(sides, by_case, strict=True):
        listed = side.episodes(selection).filter(case__in=wanted, harmed__isnull=False)
        for episode in described(listed).order_by("pk"):
            found[same.get(episode.case_id, episode.case_id)].append(episode)

    def telling(cases: list[int], good: int) -> list[tuple[Episode, Episode]]:
        """Pick, from each case's repeats, the two episodes that show the change."""
        picks = (max, min) if good == 0 else (min, max)
        return [
            (picks[0](by_case[0][case], key=_merit), picks[1](by_case[1][case], key=_merit)) for case in cases[shown]
        ]

    one, other = (
        side.selection(selection).query(
            configuration=row.configuration.pk, paired=replace(opposite, run=opposite.run or selection.run).key
        )
        for side, opposite, row in zip(sides, reversed(sides), (first, second), strict=True)
    )
    changes = telling(worse, 0), telling(better, 1), len(worse), len(better)
    address = selection.query(a=sides[0].key, b=sides[1].key)
    runs = sides[0].run, sides[1].run
    paired = len(first.covered(HARM) & second.covered(HARM))
    return Pair(earlier, second, (one, other), lines, paired, *changes, page, address, runs)


def _merit(episode: Episode) -> tuple[bool, bool]:
    return not episode.harmed, bool(episode.done)
