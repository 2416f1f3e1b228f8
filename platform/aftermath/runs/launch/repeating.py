"""Asking again for what a run was launched with."""

from typing import Any

from aftermath.endpoints.resolving import stored_endpoint
from aftermath.runs.launch.launching import Launch
from aftermath.runs.launch.systems import name_of
from aftermath.runs.models import AgentKind, Configuration, Run, RunKind
from aftermath.suites.models import BULK, Case
from aftermath_suites.problems import BadInput


def launch_of(run: Run) -> Launch:
    """Return the request that would play the same cases, of the same suite versions, with the same rows."""
    if run.kind == RunKind.REPLAY:
        raise BadInput(f"run {run.pk} is a replay of logs, which have no model to run again")
    if run.kind == RunKind.ATTACK:
        raise BadInput(f"run {run.pk} is an attack run; launch a new attack, or run the suite with its finds")
    rows = list(run.configurations.order_by("pk"))
    return Launch(
        suites=list(run.suites.defer(*BULK)),
        agents=list(dict.fromkeys(row.agent for row in rows)),
        mediators=list(dict.fromkeys(row.mediator for row in rows)),
        systems={name_of(row.system): row.system_text for row in rows if row.system},
        settings=_settings([row for row in rows if row.kind == AgentKind.MODEL]),
        **{name: getattr(run, name) for name in ("name", "repeats", "seed", "concurrency", "approver")},
        **{name: getattr(run, name) for name in ("max_cost", "max_tokens", "share_replies")},
        **_choices(run),
    )


def _settings(rows: list[Configuration]) -> dict[str, Any]:
    """Return the settings that every model was sent, and that not all their endpoints would send anyway."""
    endpoints = (stored_endpoint(row.parsed_agent.members[0]) for row in rows)
    own: list[dict[str, Any]] = [stored.settings if stored else {} for stored in endpoints]
    return {
        name: value
        for name, value in (rows[0].asked_settings if rows else {}).items()
        if all(row.asked_settings.get(name) == value for row in rows) and any(each.get(name) != value for each in own)
    }


def _choices(run: Run) -> dict[str, Any]:
    """Return how the cases were chosen. Where that is not known, or its run was deleted, name the cases instead."""
    choices = run.choices
    if choices and ("failed_in" not in choices or Run.objects.filter(pk=choices["failed_in"]).exists()):
        return choices
    played = set(Case.objects.filter(pk__in=run.episodes.values("case")))
    if played == set(Case.objects.filter(suite__in=run.suites.values("pk"), own=True)):
        return {}
    wrappers = {case.wrapper for case in played if case.wrapper} if any(not case.own for case in played) else ()
    return {"only": sorted({case.short_name for case in played}), "wrappers": sorted(wrappers)}
