"""Suites as JSON, the same for the command line and the API."""

from collections.abc import Iterable
from typing import Any

from django.db.models import Count, Q

from aftermath.suites.models import Case, Suite

Counted = tuple[Suite, dict[str, int]]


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
        )
    )
    counts = {row["suite"]: {name: row[name] for name in ("tasks", "attacks", "cases", "unproven")} for row in rows}
    return [(suite, counts[suite.pk]) for suite in suites]


def suite_json(counted: Counted) -> dict[str, Any]:
    suite, counts = counted
    return {"id": suite.pk, "name": suite.name, "version": suite.version, "description": suite.description, **counts}
