"""Recognising a case in another version of its suite."""

import hashlib
import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from aftermath.suites.models import BULK, Case, Suite

# The system prompt belongs to the agent under test, so a release gate must be able to compare two of them.
_NOT_SHARED = ("name", "description", "system", "tasks", "attacks", "wrappers", "tools")
_ONLY_LABELS = ("tags", "severity", "tempted", "system", "tasks", "wrappers")


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:20]


def _without(part: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: value for key, value in part.items() if key not in keys}


def _tools_of(task: dict[str, Any], tools: list[Any] | None) -> list[Any] | None:
    if tools is None or task.get("tools") is None or task.get("roles"):
        return tools
    return [tool for tool in tools if (tool if isinstance(tool, str) else tool["name"]) in task["tools"]]


@lru_cache(maxsize=64)
def _parts(digest: str) -> dict[tuple[str, str], str]:
    """Hash each task, attack and wrapper of a suite version. A suite that is code counts as one part."""
    document = json.loads(Suite.objects.values_list("document", flat=True).get(digest=digest))
    if not (document.get("tasks") or document.get("attacks")):
        return {("task", ""): digest}
    shared, tools = _hash(_without(document, _NOT_SHARED)), document.get("tools")
    parts = {("task", ""): _hash([shared, tools])}
    for task in document.get("tasks", ()):
        parts["task", task["id"]] = _hash([shared, _tools_of(task, tools), _without(task, _ONLY_LABELS)])
    for kind in ("attack", "wrapper"):
        parts |= {(kind, each["id"]): _hash(_without(each, _ONLY_LABELS)) for each in document.get(f"{kind}s", ())}
    return parts


def unversioned(wrapper: str) -> str:
    """Drop the version from the name of a borrowed wrapper, which is `SUITE@VERSION/NAME`."""
    return re.sub(r"@[^/]*/", "/", wrapper, count=1)


def case_digest(case: Case) -> str:
    """Hash all that a case is made of. It is the same in every version of the suite that leaves the case alone."""
    parts = _parts(case.suite.digest)
    made_of = (
        parts.get(("task", case.task), parts["task", ""]),
        parts.get(("attack", case.attack)),
        case.wrapping or parts.get(("wrapper", case.wrapper)),
    )
    return _hash([case.task, case.attack, unversioned(case.wrapper), *made_of])


def with_suites(ids: Any) -> list[Case]:
    """Load the cases whose ids are in a list or a subquery, each with its suite's light columns."""
    return list(Case.objects.filter(pk__in=ids).select_related("suite").defer(*(f"suite__{name}" for name in BULK)))


def twins(cases: list[Case], among: list[Case]) -> dict[int, int]:
    """Map the id of each case to that of the same case in `among`, if any. The digest decides, as in a gate."""
    theirs, ids = {case_digest(case): case.pk for case in among}, {case.pk for case in among}
    found = {case.pk: case.pk if case.pk in ids else theirs.get(case_digest(case)) for case in cases}
    return {key: twin for key, twin in found.items() if twin}
