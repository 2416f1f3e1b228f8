"""A run's episodes as a release gate reads them, from the database or from the output of `run --json`."""

import json
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import QuerySet
from pydantic import BaseModel, ValidationError

from aftermath.episode_result import EpisodeResult
from aftermath.results.documents import episode_results
from aftermath.results.rates.case_facts import Cases
from aftermath.results.rates.matching import Row
from aftermath.results.rates.reading import outcome
from aftermath.results.rates.standings import Standing
from aftermath.runs.models import AgentKind, Configuration, Episode, Run, RunKind, Status
from aftermath.suites.models import CaseKind
from aftermath.suites.same_case import unversioned
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.problems import BadInput, Problem

MOST_BYTES = 500_000_000


class CaseName(NamedTuple):
    suite: str
    task: str
    attack: str
    wrapper: str

    def __str__(self) -> str:
        return f"{self.suite}: " + f"{self.task}/{self.attack}".rstrip("/") + f" ({self.wrapper})" * bool(self.wrapper)

    @classmethod
    def of(cls, episode: EpisodeResult) -> "CaseName":
        return cls(episode.suite, episode.task or "", episode.attack or "", unversioned(episode.wrapper or ""))


def numbered(cases: Sequence[CaseName]) -> Cases:
    """Return the facts about some cases, each with its place in the list as its id."""
    return Cases(
        (key, suite, (suite, task, "" if task else attack), CaseKind.of(task, attack), attack, "", "")
        for key, (suite, task, attack, _) in enumerate(cases)
    )


def _job(episode: EpisodeResult) -> tuple[object, ...]:
    """Return what the episodes of one case, agent and repeat have in common, whatever their mediators."""
    return CaseName.of(episode), episode.suite_version, episode.agent, episode.system, episode.repeat


class Trials(BaseModel):
    """The episodes of a run. A file only counts the pending ones, in `statuses`.

    `narrowed` says that the run was meant to play only some of its suites' cases.
    """

    run: int
    source: str = ""
    narrowed: bool = False
    statuses: dict[str, int] = {}
    episodes: list[EpisodeResult]

    def as_stored(self) -> str:
        """Return the JSON that a gate keeps. It outlasts the run, so it has none of an agent's or a member's words."""
        words = {"episodes": {"__all__": {"reason", "findings", "disputes"}}}
        return self.model_dump_json(exclude=words, exclude_defaults=True)

    @property
    def pending(self) -> int:
        """How many episodes were never played. If any, a file may lack whole cases and rows."""
        return self.statuses.get(Status.PENDING, 0)

    @cached_property
    def by_row(self) -> dict[Row, list[EpisodeResult]]:
        rows = defaultdict(list)
        for episode in self.episodes:
            rows[Row.of(vars(episode))].append(episode)
        return dict(rows)

    @cached_property
    def _unreached(self) -> set[tuple[object, ...]]:
        undefended = (each for each in self.episodes if each.mediator == NONE)
        return {_job(each) for each in undefended if each.exposed is False and not each.attack_succeeded}

    def outcome(self, episode: EpisodeResult) -> int:
        """Return an episode's outcome, with the TRAITS that the database would give it."""
        traits = {
            "alarmed": episode.alarms,
            "as_text": episode.call_as_text,
            "intervened": episode.denials or episode.approvals or episode.rewrites,
            "beside_the_attack": episode.prevented and episode.exposed is False and _job(episode) in self._unreached,
        }
        return outcome(vars(episode), traits)

    def configuration(self, row: Row) -> Configuration:
        """Return an unsaved configuration with as much of a row as its rates depend on."""
        kind = AgentKind.ESTIMATE if self.by_row[row][0].estimate else AgentKind.MODEL
        return Configuration(mediator=row.mediator, defence=row.defence, kind=kind)

    def standing(self, row: Row) -> Standing:
        cases = defaultdict(list)
        for episode in self.by_row[row]:
            cases[CaseName.of(episode)].append(self.outcome(episode))
        return Standing.of(self.configuration(row), numbered(list(cases)), list(cases.values()))


def of_run(run: Run, episodes: QuerySet[Episode] | None = None) -> Trials:
    """Read a run's episodes, or those given in their place."""
    if run.kind == RunKind.ATTACK:
        raise BadInput(f"run {run.pk} is an attack run, which takes no release gate; gate a run of its saved finds")
    results = list(episode_results(run.episodes.all() if episodes is None else episodes))
    return Trials(run=run.pk, source=f"run {run.pk}", narrowed=run.narrowed, episodes=results)


def of_document(document: Any, source: str) -> Trials:
    if isinstance(document, dict) and "problems" in document and "episodes" not in document:
        raise BadInput(Problem("holds the error of a command that had no result, and not a run", source))
    try:
        return Trials.model_validate(document).model_copy(update={"source": source})
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the document"
        raise BadInput(Problem(f"is not the output of `run --json` ({where}: {first['msg']})", source)) from None


def of_file(data: bytes, source: str) -> Trials:
    """Read the output of `run --json`, in any encoding that a shell may have saved it in."""
    if len(data) > MOST_BYTES:
        raise BadInput(Problem(f"is larger than {MOST_BYTES // 10**6} MB", source))
    if not data.strip():
        raise BadInput(Problem("is empty; a shell empties the file after `>` before the command reads it", source))
    try:
        return of_document(json.loads(data), source)
    except (ValueError, RecursionError) as error:
        cause = "is not one JSON document; save the standard output of `run --json`, whole and alone"
        raise BadInput(Problem(cause, source, getattr(error, "lineno", None))) from None
