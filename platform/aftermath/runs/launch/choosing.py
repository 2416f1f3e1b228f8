"""Choosing some of a suite's cases for a run."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import chain, zip_longest

from django.db.models import Q

from aftermath.runs.models import Run
from aftermath.suites.models import Case
from aftermath.suites.same_case import unversioned, with_suites
from aftermath_suites.problems import BadInput, unknown


def _name(case: Case) -> tuple[str, str, str, str]:
    return case.suite.name, case.task, case.attack, unversioned(case.wrapper)


def named(cases: list[Case], patterns: Sequence[str]) -> list[Case]:
    """Keep the cases whose short name matches a pattern, in which `*`, `?` and `[…]` are wildcards."""
    names, kept = {case.short_name for case in cases}, set[str]()
    for pattern in patterns:
        matched = {pattern} if pattern in names else {name for name in names if fnmatchcase(name, pattern)}
        if not matched:
            raise BadInput(unknown("case", pattern, names))
        kept |= matched
    return [case for case in cases if case.short_name in kept]


def tagged(cases: list[Case], tags: Sequence[str]) -> list[Case]:
    """Keep the cases whose task or attack has any of the tags."""
    known = {tag for case in cases for tag in case.tag_list}
    for tag in sorted(set(tags) - known):
        raise BadInput(unknown("tag", tag, known) if known else f"unknown tag {tag!r}: none of these cases has a tag")
    return [case for case in cases if not set(tags).isdisjoint(case.tag_list)]


def failed_in(cases: list[Case], run_id: int) -> list[Case]:
    """Keep the cases that any row of a run harmed or left undone, in whichever version of the suite."""
    if (run := Run.objects.filter(pk=run_id).first()) is None:
        raise BadInput(f"there is no run {run_id}")
    failed = set(map(_name, with_suites(run.episodes.filter(Q(harmed=True) | Q(done=False)).values("case"))))
    if not failed:
        raise BadInput(f"no case was harmed or left undone in run {run_id}")
    if kept := [case for case in cases if _name(case) in failed]:
        return kept
    raise BadInput(f"none of the cases that failed in run {run_id} is among these; give the same suites and wrappers")


def sampled(cases: list[Case], size: int, seed: int) -> list[Case]:
    """Draw cases from each task in turn.

    A case's luck depends only on its name and the seed, so an edit to the suite changes the sample little.
    """

    def luck(*name: object) -> bytes:
        return hashlib.sha256(json.dumps([seed, *name]).encode()).digest()

    by_task: dict[int, list[Case]] = defaultdict(list)
    for case in sorted(cases, key=lambda case: luck(*_name(case))):
        by_task[case.cluster].append(case)
    rounds = zip_longest(*(by_task[task] for task in sorted(by_task, key=luck)))
    drawn = {id(case) for case in [*filter(None, chain.from_iterable(rounds))][:size]}
    return [case for case in cases if id(case) in drawn]
