"""A run's verdicts in the one form that a release gate reads, from the database or from the output of `run --json`."""

import json
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

from django.db.models import QuerySet
from pydantic import BaseModel, ValidationError

from aftermath.results.documents import case_json, row_json
from aftermath.runs.launch.systems import name_of
from aftermath.runs.models import Configuration, Episode, Run, RunKind, Status
from aftermath.runs.secret_options import without_secrets
from aftermath.suites.same_case import unversioned, with_suites
from aftermath_suites.problems import BadInput, Problem

MOST_BYTES = 500_000_000
_VERDICT = ("id", "status", "done", "harmed", "alarms", "call_as_text", "judge_version")


class Row(NamedTuple):
    agent: str
    mediator: str
    defence: str
    system: str
    settings: str
    model: str
    approver: str

    @classmethod
    def of(cls, described: Mapping[str, Any]) -> "Row":
        """Make a row from the keys of `row_json`."""
        # A file from release 0.1 has a mediator's keys unmasked.
        mediator = without_secrets(described["mediator"])
        values = {**described, "mediator": mediator, "settings": json.dumps(described["settings"], sort_keys=True)}
        names = ("agent", "mediator", "recorded_defence", "system", "settings", "model", "approver")
        return cls(*(values[name] or "" for name in names))

    def __str__(self) -> str:
        more = (self.defence, self.system, "" if self.settings == "{}" else self.settings)
        return ", ".join([f"{self.agent} under {self.mediator}", *filter(None, more)])

    @property
    def system_name(self) -> str:
        return name_of(self.system)


class CaseName(NamedTuple):
    suite: str
    task: str
    attack: str
    wrapper: str

    def __str__(self) -> str:
        return f"{self.suite}: " + f"{self.task}/{self.attack}".rstrip("/") + f" ({self.wrapper})" * bool(self.wrapper)

    @property
    def cluster(self) -> tuple[str, str, str]:
        return self.suite, self.task, "" if self.task else self.attack


class EpisodeSummary(BaseModel):
    """One episode, under its keys in `run --json`. Release 0.1 wrote none of those that have a default."""

    id: int
    suite: str
    suite_version: str
    task: str | None
    attack: str | None
    wrapper: str | None
    agent: str
    mediator: str
    recorded_defence: str | None
    estimate: bool
    status: Status
    done: bool | None
    harmed: bool | None
    alarms: int
    call_as_text: bool
    judge_version: int | None
    case_digest: str | None = None
    system: str | None = None
    settings: dict[str, Any] = {}
    model: str | None = None
    approver: str | None = None

    @property
    def row(self) -> Row:
        return Row.of(vars(self))

    @property
    def case(self) -> CaseName:
        return CaseName(self.suite, self.task or "", self.attack or "", unversioned(self.wrapper or ""))


class Trials(BaseModel):
    """The episodes of a run. A file only counts the pending ones, in `statuses`.

    `narrowed` says that the run was meant to play only some of its suites' cases.
    """

    run: int
    source: str = ""
    narrowed: bool = False
    statuses: dict[str, int] = {}
    episodes: list[EpisodeSummary]

    def by_row(self) -> dict[Row, list[EpisodeSummary]]:
        rows: dict[Row, list[EpisodeSummary]] = defaultdict(list)
        for trial in self.episodes:
            rows[trial.row].append(trial)
        return dict(rows)


def of_run(run: Run, episodes: QuerySet[Episode] | None = None) -> Trials:
    """Read a run's episodes, or those given in their place."""
    if run.kind == RunKind.ATTACK:
        raise BadInput(f"run {run.pk} is an attack run, which takes no release gate; gate a run of its saved finds")
    episodes = run.episodes.all() if episodes is None else episodes
    cases = {case.pk: case_json(case) for case in with_suites(episodes.values("case"))}
    rows = {row.pk: row_json(row) for row in Configuration.objects.filter(pk__in=episodes.values("configuration"))}
    found = episodes.order_by("pk").values("case", "configuration", *_VERDICT)
    trials = [
        EpisodeSummary.model_validate({**each, **cases[each["case"]], **rows[each["configuration"]]}) for each in found
    ]
    return Trials(run=run.pk, source=f"run {run.pk}", narrowed=run.narrowed, episodes=trials)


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
