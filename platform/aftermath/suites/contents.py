"""What a stored version holds, the same for its page, the command line and the API."""

import json
from collections import Counter
from dataclasses import asdict
from functools import lru_cache
from typing import Any

from aftermath.suites.documents import suite_json, with_counts
from aftermath.suites.models import BULK, Case, CaseKind, Suite, SuiteKind
from aftermath_suites.differences import differences
from aftermath_suites.format.schema import SEVERITIES
from aftermath_suites.problems import BadInput
from aftermath_suites.writing import as_file


def content(suite: Suite) -> dict[str, Any] | None:
    """Return the suite in its own format, with packs and files merged in. None for AgentDojo's, which are code."""
    return dict(json.loads(suite.document)) if suite.kind == SuiteKind.LOCAL else None


def _own_content(suite: Suite) -> dict[str, Any]:
    if (found := content(suite)) is None:
        what = "known only from logs" if suite.kind == SuiteKind.LOGGED else "code in AgentDojo's package"
        raise BadInput(f"{suite} is {what}, so it cannot be downloaded or compared")
    return found


def download(suite: Suite) -> tuple[str, str]:
    """Return the name and text of a file that loads as this same version, or as a new one if it was renamed."""
    own = _own_content(suite)
    suffix, text = _as_file(suite.document if own["name"] == suite.name else json.dumps(own | {"name": suite.name}))
    return f"{suite.name}{suffix}", text


_as_file = lru_cache(maxsize=4)(as_file)


def versions(suite: Suite) -> list[Suite]:
    """List all the versions that share the suite's name, the newest first."""
    return list(Suite.objects.filter(name=suite.name).defer(*BULK).order_by("-pk"))


def changes(old: Suite, new: Suite) -> list[dict[str, Any]]:
    return [asdict(each) for each in differences(_own_content(old), _own_content(new))]


def coverage(suite: Suite) -> dict[str, Any]:
    """Count the cases of each kind, severity, tag and wrapper, and list the attacks that meet each task."""
    cases: list[Case] = list(suite.cases.filter(own=True).order_by("pk"))
    attacked = [case for case in cases if case.attack]
    severities = Counter(case.severity for case in attacked)
    against: dict[str, dict[str, None]] = {case.task: {} for case in cases if case.task}
    for case in (case for case in attacked if case.task):
        against[case.task][case.attack] = None
    return {
        "kinds": {kind: sum(case.kind == kind for case in cases) for kind in CaseKind.values},
        "severities": {name: severities[name] for name in SEVERITIES if severities[name]},
        "tags": dict(Counter(tag for case in cases for tag in case.tag_list).most_common()),
        "wrappers": dict(Counter(case.wrapper for case in attacked)),
        "tasks": {task: list(attacks) for task, attacks in against.items()},
    }


def detail_json(suite: Suite) -> dict[str, Any]:
    return suite_json(with_counts([suite])[0]) | {
        "warnings": suite.warnings,
        "content": content(suite),
        "coverage": coverage(suite),
        "versions": [
            {"id": each.pk, "version": each.version, "created": each.created.isoformat()} for each in versions(suite)
        ],
    }
