"""Prove a draft, and cut it down to the tasks and attacks that pass."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from aftermath_runners.proof.cases import Progress
from aftermath_runners.proof.suite import Report, prove
from aftermath_suites.drafting import plain
from aftermath_suites.drafting.schemas import Json, items, mapping
from aftermath_suites.format.schema import Suite
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load

_MOST_PASSES = 6


@dataclass(frozen=True)
class Proved:
    """What is left of a draft, with its proof, and the problems for which the rest was left out."""

    data: Json
    suite: Suite
    report: Report
    problems: tuple[Problem, ...]


def keep_proved(
    data: Json, progress: Progress, scratch: str | None, may_drop: Callable[[str], bool] = lambda subject: True
) -> Proved:
    """Leave out each task and attack that fails the proof or stays unproven, until the rest passes.

    `may_drop` is asked about a subject such as "attack leak-key". Raises BadInput for a problem that lies elsewhere.
    """
    seen: list[Problem] = []
    for _ in range(_MOST_PASSES):
        try:
            loaded = load(from_bytes("draft.json", json.dumps(data).encode()))
            report = prove(loaded, progress, scratch)
            problems = [*report.problems, *(each for each in _doubts(report) if may_drop(each.subject or ""))]
            if not problems:
                return Proved(data, loaded.suite, report, tuple(seen))
        except BadInput as error:
            problems = list(error.problems)
        seen += (Problem(each.cause, subject=each.subject) for each in problems)
        rest = _without(data, {each.subject for each in problems if each.subject and may_drop(each.subject)})
        if rest == data:
            break
        data = rest
    raise BadInput(*seen)


def keep_proved_parts(drafted: plain.Drafted, progress: Progress, scratch: str | None) -> plain.Drafted:
    """Prove a draft from a list of tools part by part. If one fails, prove it whole, and note what is left out."""
    parts = list(plain.in_parts(drafted.data))
    with suppress(BadInput):
        load(from_bytes("draft.json", json.dumps(drafted.data).encode()))  # The limits hold for the whole.
        for done, part in enumerate(parts, 1):
            keep_proved(part, lambda done, total: None, scratch, may_drop=lambda subject: False)
            progress(done, len(parts))
        return drafted
    proved = keep_proved(drafted.data, progress, scratch)
    left_out = (f"Left out {each.summary}" for each in proved.problems)
    return replace(drafted, data=proved.data, notes=(*drafted.notes, *left_out))


def _doubts(report: Report) -> list[Problem]:
    doubted = [case for case in report.proof.cases if case.doubt]
    tasks = {case.key.task for case in doubted if not case.key.attack}
    return [
        Problem(case.doubt or "", subject=f"attack {case.key.attack}" if case.key.attack else f"task {case.key.task}")
        for case in doubted
        if not case.key.attack or case.key.task not in tasks
    ]


def _without(data: Json, subjects: set[str]) -> Json:
    def kept(noun: str) -> list[Json]:
        return [each for each in items(data.get(f"{noun}s")) if f"{noun} {mapping(each).get('id')}" not in subjects]

    def aimed(attack: Json) -> Json:
        named = items(mapping(attack).get("tasks"))
        return attack | {"tasks": [each for each in named if f"task {each}" not in subjects]} if named else attack

    lists = {"tasks": kept("task"), "attacks": list(map(aimed, kept("attack")))}
    return data | {key: entries for key, entries in lists.items() if key in data}
