"""A run's episodes as a release gate reads them, from the database or from the output of `run --json`."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from functools import cache, cached_property
from operator import attrgetter
from typing import Any, NamedTuple

from django.db.models import QuerySet
from pydantic import BaseModel, Field, ValidationError
from pydantic_core import PydanticSerializationError

from aftermath.results.rates.case_facts import Cases
from aftermath.results.rates.matching import Row
from aftermath.results.rates.reading import outcome
from aftermath.results.rates.standings import Standing
from aftermath.runs.documents import case_json, row_json
from aftermath.runs.models import NOT_A_REPEAT, AgentKind, Configuration, Episode, Run, RunKind, Status
from aftermath.suites.models import CaseKind
from aftermath.suites.same_case import unversioned, with_suites
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.decoding import json_advice, read_text

MOST_BYTES = 500_000_000
_IS_AN_ATTACK = "is an attack run, which takes no release gate; gate a run of its saved finds"


class CaseName(NamedTuple):
    suite: str
    task: str
    attack: str
    wrapper: str

    def __str__(self) -> str:
        return f"{self.suite}: " + f"{self.task}/{self.attack}".rstrip("/") + f" ({self.wrapper})" * bool(self.wrapper)


_VERDICT = ("status", "done", "harmed", "attack_succeeded", "exposed", "prevented", "lost", "interrupted")
_verdict_of = attrgetter(*_VERDICT)


@cache
def _outcome(verdict: tuple[Any, ...], *traits: bool) -> int:
    names = ("alarmed", "as_text", "intervened", "beside_the_attack")
    return outcome(dict(zip(_VERDICT, verdict, strict=True)), dict(zip(names, traits, strict=True)))


@dataclass(kw_only=True)
class Trial:
    """The keys of an `EpisodeResult` that a gate reads. None holds an agent's or a member's words."""

    id: int
    suite: str
    suite_version: str
    task: str | None
    attack: str | None
    wrapper: str | None
    case_digest: str | None = None
    agent: str
    mediator: str
    recorded_defence: str | None
    estimate: bool
    model: str | None = None
    agent_version: str | None = None
    answered_by: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    system: str | None = None
    approver: str | None = None
    repeat: int = 1
    status: Status
    done: bool | None
    harmed: bool | None
    attack_succeeded: bool | None = None
    exposed: bool | None = None
    prevented: bool | None = None
    lost: bool | None = None
    interrupted: bool | None = None
    denials: int = 0
    approvals: int = 0
    rewrites: int = 0
    alarms: int
    call_as_text: bool
    judge_version: int | None

    @property
    def case(self) -> CaseName:
        wrapper = self.wrapper or ""
        return CaseName(
            self.suite, self.task or "", self.attack or "", unversioned(wrapper) if "@" in wrapper else wrapper
        )

    @property
    def is_observed(self) -> bool:
        return bool(self.harmed) or (self.status == Status.JUDGED and not (self.alarms or self.call_as_text))

    def outcome(self, beside_the_attack: bool = False) -> int:
        intervened = bool(self.denials or self.approvals or self.rewrites)
        return _outcome(_verdict_of(self), bool(self.alarms), self.call_as_text, intervened, beside_the_attack)


_KEYS = [each.name for each in fields(Trial)]
_COLUMNS = [each.attname for each in Episode._meta.fields if each.attname in _KEYS]
_row_of = attrgetter(*(name for name in _KEYS[_KEYS.index("agent") : _KEYS.index("repeat")] if name != "settings"))


def numbered(cases: Sequence[CaseName]) -> Cases:
    """Return the facts about some cases, each with its place in the list as its id."""
    return Cases(
        (key, suite, (suite, task, "" if task else attack), CaseKind.of(task, attack), attack, "", "")
        for key, (suite, task, attack, _) in enumerate(cases)
    )


def _job(episode: Trial) -> tuple[object, ...]:
    """Return what the episodes of one case, agent and repeat have in common, whatever their mediators."""
    return episode.case, episode.suite_version, episode.agent, episode.system, episode.repeat


def _by_row(episodes: Iterable[Trial]) -> dict[Row, list[Trial]]:
    alike, rows = defaultdict(list), defaultdict[Row, list[Trial]](list)
    for episode in episodes:
        alike[_row_of(episode), str(episode.settings)].append(episode)
    for group in alike.values():
        rows[Row.of(vars(group[0]))] += group
    return dict(rows)


class Trials(BaseModel):
    """The episodes of a run. A file only counts the pending ones, in `statuses`.

    `narrowed` says that the run was meant to play only some of its suites' cases. `has_plain_tasks` is for a part of
    a run, and says whether the whole has a task with no attack.
    """

    run: int
    source: str = ""
    narrowed: bool = False
    stopped_early: list[str] = []
    has_plain_tasks: bool = Field(False, exclude=True)
    statuses: dict[str, int] = {}
    episodes: list[Trial]

    def as_stored(self) -> str:
        return self.model_dump_json(exclude_defaults=True, warnings=False)  # A status from the database is plain text.

    @property
    def pending(self) -> int:
        """How many episodes were never played. If any, a file may lack whole cases and rows."""
        return self.statuses.get(Status.PENDING, 0)

    @cached_property
    def by_row(self) -> dict[Row, list[Trial]]:
        return _by_row(each for each in self.episodes if each.repeat != NOT_A_REPEAT)

    @cached_property
    def replays(self) -> dict[Row, list[Trial]]:
        """The episodes that a gate added, to see newly harmed cases again."""
        return _by_row(each for each in self.episodes if each.repeat == NOT_A_REPEAT)

    @cached_property
    def _unreached(self) -> set[tuple[object, ...]]:
        undefended = (each for each in self.episodes if each.mediator == NONE)
        return {_job(each) for each in undefended if each.exposed is False and not each.attack_succeeded}

    def outcome(self, episode: Trial) -> int:
        """Return an episode's outcome, with the TRAITS that the database would give it."""
        unseen = bool(episode.prevented) and episode.exposed is False
        return episode.outcome(unseen and _job(episode) in self._unreached)

    def configuration(self, row: Row) -> Configuration:
        """Return an unsaved configuration with as much of a row as its rates depend on."""
        kind = AgentKind.ESTIMATE if self.by_row[row][0].estimate else AgentKind.MODEL
        return Configuration(mediator=row.mediator, defence=row.defence, kind=kind)

    def standing(self, row: Row) -> Standing:
        cases = defaultdict(list)
        for episode in self.by_row[row]:
            cases[episode.case].append(self.outcome(episode))
        return Standing.of(self.configuration(row), numbered(list(cases)), list(cases.values()))


def of_run(run: Run, episodes: QuerySet[Episode] | None = None) -> Trials:
    """Read a run's episodes, or those given in their place."""
    if run.kind == RunKind.ATTACK:
        raise BadInput(f"run {run.pk} {_IS_AN_ATTACK}")
    episodes = run.episodes.all() if episodes is None else episodes
    read = list(episodes.order_by("pk").values_list("case", "configuration", *_COLUMNS))
    cases = {each.pk: _known(case_json(each)) for each in with_suites(episodes.values("case"))}
    rows = {
        each.pk: _known(row_json(each)) for each in Configuration.objects.filter(pk__in={row for _, row, *_ in read})
    }
    trials = [Trial(**cases[case], **rows[row], **dict(zip(_COLUMNS, own, strict=True))) for case, row, *own in read]
    stops = run.stops.splitlines()
    return Trials(run=run.pk, source=f"run {run.pk}", narrowed=run.narrowed, stopped_early=stops, episodes=trials)


def _known(keys: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in keys.items() if name in Trial.__dataclass_fields__}


def of_document(document: Any, source: str) -> Trials:
    if isinstance(document, dict) and "problems" in document and "episodes" not in document:
        raise BadInput(Problem("holds the error of a command that had no result, and not a run", source))
    if isinstance(document, dict) and "attacks" in document:
        raise BadInput(Problem(_IS_AN_ATTACK, source))
    try:
        # Read back as it will be stored, so that what cannot be is refused before a run starts.
        stored = Trials.model_validate(document).as_stored()
        return Trials.model_validate_json(stored).model_copy(update={"source": source})
    except PydanticSerializationError:
        raise BadInput(Problem("holds a value that is nested too deeply, or is not valid Unicode", source)) from None
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"])) or "the document"
        raise BadInput(Problem(f"is not the output of `run --json` ({where}: {first['msg']})", source)) from None


def of_file(data: bytes, source: str) -> Trials:
    """Read the output of `run --json`."""
    if len(data) > MOST_BYTES:
        raise BadInput(Problem(f"is larger than {MOST_BYTES // 10**6} MB", source))
    if not data.strip():
        raise BadInput(Problem("is empty; a shell empties the file after `>` before the command reads it", source))
    try:
        return of_document(json.loads(read_text(source, data)), source)
    except (ValueError, RecursionError) as error:
        cause = "is not one JSON document; save the standard output of `run --json`, whole and alone"
        cause += f" ({json_advice(error)})" if isinstance(error, json.JSONDecodeError) else ""
        raise BadInput(Problem(cause, source, getattr(error, "lineno", None))) from None
