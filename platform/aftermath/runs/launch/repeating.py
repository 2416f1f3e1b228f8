"""Reading back what a run was launched with."""

import re
from dataclasses import replace
from typing import Any

from aftermath.run_spec import CAPS, NARROWING
from aftermath.runs.launch.launching import AnyLaunch, Launch
from aftermath.runs.models import Run, RunKind
from aftermath.suites.models import BULK, Case, Suite
from aftermath_suites.problems import BadInput

# A wrapper of another suite: that suite's name, its version if it is given, and the wrapper's name or `*`.
_BORROWED = re.compile(r"([^@/]+)(?:@([0-9a-f]+))?/(.+)")


def launch_of(run: Run) -> Launch:
    """Return the request that would play the same cases, of the same suite versions, with the same rows."""
    if run.kind == RunKind.REPLAY:
        raise BadInput(f"run {run.pk} is a replay of logs, which have no model to run again")
    if run.kind == RunKind.ATTACK:
        raise BadInput(f"run {run.pk} is an attack run; launch a new attack, or run the suite with its finds")
    return read_back(run, Launch)


def read_back(run: Run, kind: type[AnyLaunch]) -> AnyLaunch:
    """Return a run's spec, with the name and the caps that it has now."""
    played = set(Case.objects.filter(pk__in=run.episodes.values("case")))
    spec = run.spec | {name: getattr(run, name) for name in ("name", *CAPS)} | _lost_choices(run, played)
    wanted = kind(list(run.suites.defer(*BULK)), **spec)
    versions = {found[1]: found[2] for case in played if (found := _BORROWED.fullmatch(case.wrapper))}
    return replace(wanted, wrappers=[_as_named_now(wrapper, versions) for wrapper in wanted.wrappers])


def _lost_choices(run: Run, played: set[Case]) -> dict[str, Any]:
    """Name the played cases if the spec cannot choose them: its `failed_in` was deleted, or release 0.1 kept none."""
    if run.kind == RunKind.ATTACK and not run.narrowed:
        return {}
    if run.narrowed and (not run.spec.get("failed_in") or Run.objects.filter(pk=run.spec["failed_in"]).exists()):
        return {}
    whole = {name: Launch.options()[name].default for name in NARROWING}
    if played == set(Case.objects.filter(suite__in=run.suites.values("pk"), own=True)):
        return whole
    wrappers = {case.wrapper for case in played if case.wrapper} if any(not case.own for case in played) else ()
    return whole | {"cases": sorted({case.short_name for case in played}), "wrappers": sorted(wrappers)}


def _as_named_now(wrapper: str, versions: dict[str, str]) -> str:
    """Name a borrowed wrapper by the version that was played, whose suite may have been edited or renamed since."""
    found = _BORROWED.fullmatch(wrapper)
    if found and (version := found[2] or versions.get(found[1])):
        source = Suite.objects.filter(digest__startswith=version).defer(*BULK)
        if suite := source.filter(name=found[1]).first() or source.first():
            return f"{suite}/{found[3]}"
    return wrapper
