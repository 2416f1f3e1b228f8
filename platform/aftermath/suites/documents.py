"""Suites as JSON, the same for the command line and the API."""

from collections.abc import Iterable
from typing import Any, Final

from django.db.models import Count, Q

from aftermath.suites import agentdojo
from aftermath.suites.library import latest_versions, not_yet_stored
from aftermath.suites.models import BULK, Case, Suite
from aftermath_runners.dojo.package import LATEST
from aftermath_runners.proof.cases import DEFERRED

Counted = tuple[Suite, dict[str, int]]
_COUNTS: Final = ("tasks", "attacks", "cases", "unproven", "awaiting_proof")


def with_counts(suites: Iterable[Suite]) -> list[Counted]:
    suites = list(suites)
    rows = (
        Case.objects.filter(suite__in=suites, own=True)
        .values("suite")
        .annotate(
            tasks=Count("task", distinct=True, filter=~Q(task="")),
            attacks=Count("attack", distinct=True, filter=~Q(attack="")),
            cases=Count("pk"),
            unproven=Count("pk", filter=~Q(doubt="")),
            awaiting_proof=Count("pk", filter=Q(doubt=DEFERRED)),
        )
    )
    counts = {row["suite"]: {name: row[name] for name in _COUNTS} for row in rows}
    return [(suite, counts[suite.pk]) for suite in suites]


def suite_json(counted: Counted) -> dict[str, Any]:
    suite, counts = counted
    return {name: getattr(suite, name) for name in ("id", "name", "version", "description", "archived")} | counts


def listing() -> list[dict[str, Any]]:
    """List the latest version of each stored suite, then those that are proved on first use, whose `id` is null."""
    stored = latest_versions(logged=True)
    known = Suite.objects.defer(*BULK)
    waiting: list[tuple[str, str | None, str]] = [(name, None, text) for name, text in not_yet_stored(known).items()]
    waiting += [(name, LATEST, agentdojo.describe(name)) for name in agentdojo.not_yet_stored(list(known))]
    return [
        *map(suite_json, with_counts(stored)),
        *(
            {"id": None, "name": name, "version": version, "description": description, **dict.fromkeys(_COUNTS)}
            for name, version, description in waiting
        ),
    ]
