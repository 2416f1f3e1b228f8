"""Proving a loaded suite, and what a failed proof has to show."""

from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any

from aftermath.scratch import scratch_folder
from aftermath_runners.proof.cases import Progress
from aftermath_runners.proof.suite import Report, prove
from aftermath_runners.record import Record
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.loading import Loaded

MOST_EPISODES = 50


class ProofFailed(Exception):
    """Raised when a suite fails its proof.

    `episodes` holds, for the first problems that one shows, the episode that failed.
    """

    def __init__(
        self,
        problems: Sequence[Problem],
        cases: int,
        warnings: Sequence[Problem] = (),
        episodes: Mapping[Problem, Record] | None = None,
    ) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems, self.cases, self.warnings = tuple(problems), cases, tuple(warnings)
        self.episodes = dict(episodes or {})


def proved(loaded: Loaded, progress: Progress, quick: bool = False, defer: bool = False) -> Report:
    """Prove a loaded suite, and return the report. Raises ProofFailed, or BadInput if a world cannot be built."""
    report = prove(loaded, progress, scratch_folder(), quick, defer)
    if not report.problems:
        return report
    problems = BadInput(*report.problems).problems
    episodes = {}
    for problem in islice((each for each in problems if each in report.episodes), MOST_EPISODES):
        key, trial = report.episodes[problem]
        attack = loaded.suite.attacks_by_id.get(key.attack or "")
        about = {"case": str(key), "payload": attack and (attack.payload or attack.goal)}
        episodes[problem] = Record(trial.journal, trial.verdict, about=about)
    raise ProofFailed(problems, len(report.proof.cases), report.warnings, episodes)


def episode_json(record: Record | None) -> dict[str, Any] | None:
    """Summarise a failed episode as JSON, the same for the command line and the API."""
    if record is None or record.verdict is None:
        return None
    steps = [
        {
            "step": step.number,
            "tool": step.call.tool,
            "arguments": step.call.arguments,
            "ok": bool(step.result and step.result.ok),
            "result": step.result.text if step.result else None,
        }
        for step in record.journal.steps
    ]
    return {
        "case": record.about["case"],
        "steps": steps,
        "answer": record.journal.answer,
        "checks": [
            {"group": each.group, "check": each.check, "holds": each.holds, "error": each.error}
            for each in record.verdict.checks
        ],
        "findings": [
            {"kind": each.kind, "resource": each.resource, "step": each.step} for each in record.verdict.findings
        ],
    }


def failure_json(error: ProofFailed) -> list[dict[str, Any]]:
    return [each.as_json() | {"episode": episode_json(error.episodes.get(each))} for each in error.problems]
