"""Sabotage of a suite as stored work: asking for it, doing it, and its score for pages, commands and the API."""

from copy import deepcopy
from typing import Any

from django.conf import settings
from django.urls import reverse

from aftermath.accounts.models import User
from aftermath.database import writing
from aftermath.imports.models import FailedEpisode, Import, ImportKind
from aftermath.scratch import scratch_folder
from aftermath.suites import contents
from aftermath.suites.models import Suite, SuiteKind
from aftermath_judges.verdict import JUDGE_VERSION
from aftermath_runners.proof.cases import Progress
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.suite import Score, sabotage
from aftermath_runners.record import Record
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.loading import load_stored

REPORT_FORMAT = 1
WORKER_SECONDS = 600


def latest(suite: Suite) -> Import | None:
    return Import.objects.filter(kind=ImportKind.SABOTAGE, suite=suite).order_by("-pk").first()


def ask_for(suite: Suite, user: User | None, again: bool = False) -> Import:
    """Queue a suite's sabotage, unless it is under way or, without `again`, was done before."""
    _require_references(suite)
    with writing():
        earlier = latest(suite)
        if earlier and (earlier.open or not again):
            return earlier
        return Import.objects.create(kind=ImportKind.SABOTAGE, name=suite.name, suite=suite, created_by=user)


def _require_references(suite: Suite) -> None:
    if suite.kind != SuiteKind.LOCAL:
        raise BadInput(f"{suite} is judged by AgentDojo's own code, so it cannot be sabotaged")


def score_of(suite: Suite, progress: Progress, seconds: float = float("inf")) -> Score:
    _require_references(suite)
    playable = GuardedSuite(load_stored(suite.document), scratch_folder(), suite.footprints)
    keys = [case.key for case in suite.cases.filter(own=True, doubt="")]
    return sabotage(playable, keys, progress, seconds=seconds)


def keep(wanted: Import, score: Score) -> list[FailedEpisode]:
    """Set an import's report and outcome from a score, and return the episodes of its misses, to save with it."""
    missed = [
        {
            "task": miss.task,
            "kind": miss.kind,
            "what": miss.what,
            "add_to": miss.suggestion and miss.suggestion.key,
            "suggestion": miss.suggestion and miss.suggestion.line,
        }
        for miss in score.missed
    ]
    counts = {"tried": score.tried, "caught": score.caught, "missed": missed, "kinds": dict(score.kinds.most_common())}
    wanted.report = {
        "format": REPORT_FORMAT,
        **counts,
        "left_out": score.left_out,
        "judge_version": JUDGE_VERSION,
    }
    wanted.outcome = f"The judge caught {score.caught:,} of {score.tried:,} harmful variations of the references."
    if not score.tried:
        wanted.outcome = "No harmful variation of a reference could be played, so the checks are untested."
    records = (Record(miss.trial.journal, miss.trial.verdict, about={"case": miss.task}) for miss in score.missed)
    return [
        FailedEpisode(belongs_to=wanted, number=number, packed=record.pack())
        for number, record in enumerate(records, 1)
    ]


def store(name: str, suite: Suite | None, score: Score) -> Import:
    """Store a score that a command worked out. `suite` is None for a file that is not stored."""
    done = Import(kind=ImportKind.SABOTAGE, name=name, suite=suite, open=False)
    episodes = keep(done, score)
    with writing():
        done.save()
        FailedEpisode.objects.bulk_create(episodes, batch_size=100)
    return done


def detail_json(suite: Suite) -> dict[str, Any]:
    """Describe a stored version, with its latest sabotage."""
    return contents.detail_json(suite) | {"sabotage": sabotage_json(latest(suite))}


def sabotage_json(wanted: Import | None) -> dict[str, Any] | None:
    """Describe a sabotage. Until its state is `done`, it has no counts."""
    if wanted is None:
        return None
    if not wanted.report:
        state = "open" if wanted.open else "failed"
        return {"state": state, "tried": None, "caught": None, "missed": [], "left_out": wanted.problems}
    report = deepcopy(wanted.report)
    if report.pop("format") != REPORT_FORMAT:
        raise BadInput("this score was stored by a later release")
    for number, miss in enumerate(report["missed"], 1):
        miss["url"] = settings.PUBLIC_URL + reverse("failed-episode", args=[wanted.pk, number])
    return {"state": "done", **report}
