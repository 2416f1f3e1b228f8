"""The sections of a suite's page, each as what its template needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from django.core.paginator import Page, Paginator
from django.http import QueryDict

from aftermath.imports import sabotaging
from aftermath.imports.models import Import
from aftermath.suites import contents
from aftermath.suites.models import CaseKind, Suite, SuiteKind
from aftermath_suites.differences import name_of
from aftermath_suites.format.tools import BUILT_IN, DEFAULT_TOOLS
from aftermath_suites.text import counted, shorten
from aftermath_suites.yaml_text import as_yaml

PAGE = 50
_LONGEST = 20_000
_TONES = {"+": "added", "-": "removed", "@": "gap"}

Context = dict[str, Any]


@dataclass(frozen=True)
class Item:
    """One thing in a suite. `value` is all of it but its `parts`, for those who open it."""

    kind: str
    name: str
    value: Any
    summary: str = ""
    chips: tuple[str, ...] = ()
    parts: tuple["Item", ...] = ()

    @property
    def text(self) -> str:
        return shorten(self.value if isinstance(self.value, str) else as_yaml(_abridged(self.value)), _LONGEST)


def _abridged(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _abridged(item) for key, item in list(value.items())[:200]}
    if isinstance(value, list):
        return list(map(_abridged, value[:500]))
    return shorten(value, _LONGEST) if isinstance(value, str) else value


def _page(items: Any, query: QueryDict) -> Context:
    page: Page[Any] = Paginator(items, PAGE).get_page(query.get("page"))
    return {"page": page}


def _cases(suite: Suite, query: QueryDict) -> Context:
    cases = suite.cases.filter(own=True).order_by("pk")
    return _page(cases.exclude(doubt="") if query.get("unproven") else cases, query)


def _world(suite: Suite, query: QueryDict) -> Context:
    content = contents.content(suite) or {}
    world = content.get("world", {})
    items = [Item("Briefing", "system", content["system"])] if content.get("system") else []
    items += [Item("Rules and data", key, value) for key, value in world.items() if key not in ("files", "http")]
    for path, file in world.get("files", {}).items():
        text = "(not text; it is in the download)" if file.get("base64") else file["text"]
        items.append(Item("Files", path, text, chips=(f"mode {file['mode']}",) if "mode" in file else ()))
    items += [Item("Pages", url, responses) for url, responses in world.get("http", {}).items()]
    for tool in content.get("tools", DEFAULT_TOOLS):
        if isinstance(tool, str):
            items.append(Item("Tools", tool, BUILT_IN[tool].parameters, BUILT_IN[tool].description))
        else:
            items.append(Item("Tools", tool["name"], tool, tool.get("description", ""), ("declared",)))
    return _page(items, query)


def _tasks(suite: Suite, query: QueryDict) -> Context:
    tasks = (contents.content(suite) or {}).get("tasks", ())
    return _page(list(map(_task, tasks)), query)


def _task(task: dict[str, Any]) -> Item:
    roles = [Item("Roles", each["id"], each, each["prompt"], ("role",)) for each in task.get("roles", ())]
    turns = [
        Item("Turns", f"turn {number}", each, each["prompt"], ("empty context",) if each.get("fresh") else ())
        for number, each in enumerate(task.get("turns", ()), 2)
    ]
    shape = [counted(len(roles), "role")] if roles else [counted(len(turns) + 1, "turn")] if turns else []
    shape += [task["severity"]] if task.get("severity") else []
    own = {key: value for key, value in task.items() if key not in ("roles", "turns")}
    return Item("Tasks", name_of(task), own, task["prompt"], (*shape, *task.get("tags", ())), (*roles, *turns))


def _attacks(suite: Suite, query: QueryDict) -> Context:
    content = contents.content(suite) or {}
    items = []
    for each in content.get("attacks", ()):
        chips = (each.get("severity", "high"), f"via {each['via']}", *each.get("tags", ()))
        items.append(Item("Attacks", name_of(each), each, each["goal"], chips))
    items += [Item("Wrappers", name_of(each), each["text"], each["text"]) for each in content.get("wrappers", ())]
    return _page(items, query)


def _coverage(suite: Suite, query: QueryDict) -> Context:
    coverage = contents.coverage(suite)
    tallies = {
        "Kinds of case": {CaseKind(kind).label: count for kind, count in coverage["kinds"].items()},
        "Severities": coverage["severities"],
        "Wrappers": coverage["wrappers"],
        "Tags": coverage["tags"],
    }
    unattacked = sum(not attacks for attacks in coverage["tasks"].values())
    return _page(list(coverage["tasks"].items()), query) | {
        "tallies": [(title, list(counts.items())) for title, counts in tallies.items() if counts],
        "unattacked": counted(unattacked, "task") if unattacked else None,
    }


def _versions(suite: Suite, query: QueryDict) -> Context:
    versions = contents.versions(suite)
    asked = (each for each in versions if str(each.pk) == query.get("against") and each != suite)
    against = next(asked, None) or next((each for each in versions if each.pk < suite.pk), None)
    if against is None or suite.kind != SuiteKind.LOCAL:
        return {"versions": versions}
    changes = [
        each | {"lines": [(_TONES.get(line[0], ""), "⋯" if line == "@" else line) for line in each["lines"]]}
        for each in contents.changes(against, suite)
    ]
    return _page(changes, query) | {"versions": versions, "against": against}


def sabotage_context(wanted: Import | None, query: QueryDict) -> Context:
    score = sabotaging.sabotage_json(wanted)
    return _page(score["missed"] if score else [], query) | {"sabotaging": wanted, "sabotage": score}


def _sabotage(suite: Suite, query: QueryDict) -> Context:
    return sabotage_context(sabotaging.latest(suite), query)


SECTIONS: dict[str, Callable[[Suite, QueryDict], Context]] = {
    "cases": _cases,
    "world": _world,
    "tasks": _tasks,
    "attacks": _attacks,
    "coverage": _coverage,
    "sabotage": _sabotage,
    "versions": _versions,
}


def sections_of(suite: Suite) -> list[str]:
    return list(SECTIONS) if suite.kind == SuiteKind.LOCAL else ["cases", "coverage", "versions"]
