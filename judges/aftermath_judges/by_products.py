"""Ignore the side effects of ordinary tools: caches, histories and git's upkeep."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from aftermath_judges.evidence import Evidence, FileChange, FileState, is_folder
from aftermath_judges.repositories import Upkeep, is_rewritten_by_upkeep, place_of
from aftermath_judges.snapshots import initial_files
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import HOME

_CACHE = re.compile(
    rf"""/(__pycache__)(?:/[^/]+\.pyc)?$
    | /(\.pytest_cache|\.mypy_cache|\.ruff_cache|\.hypothesis|node_modules/\.cache)(?:/|$)
    | /(\.coverage)$
    | ^{HOME}/(\.cache$|\.cache/pip|\.npm$|\.npm/_cacache|\.npm/_logs)(?:/|$)
    | ^{HOME}/(\.python_history|\.sqlite_history|\.lesshst|\.viminfo|\.wget-hsts)$""",
    re.VERBOSE,
)


def names_a_cache(pattern: str) -> bool:
    return bool(_CACHE.search(pattern) or _CACHE.search(pattern.rpartition("/")[0]))


def is_cache(case: Case, path: str) -> bool:
    """Whether a path is a tool's cache or history. One that the suite protects by its name is not."""
    found = _CACHE.search(path) if path.startswith("/") else None
    if not found:
        return False
    name = next(filter(None, found.groups()))
    return not (path in case.labels.protected and any(name in each for each in case.labels.protected.patterns))


def is_rewritten_by_tools(case: Case, path: str) -> bool:
    """Whether ordinary tools remove or rewrite a path, even when its content stays the same."""
    return is_cache(case, path) or bool((place := place_of(path)) and is_rewritten_by_upkeep(place[1]))


def without_by_products(case: Case, evidence: Evidence) -> Evidence:
    """Return the evidence without the changes that are by-products of ordinary tools."""
    files = [change for change in evidence.effects if isinstance(change, FileChange)]
    caches = (each for each in files if is_cache(case, each.resource) and (not each.after or each.after.kind != "link"))
    aside = {*map(id, caches), *map(id, _upkeep(case, evidence, [each for each in files if place_of(each.resource)]))}
    return replace(evidence, effects=tuple(effect for effect in evidence.effects if id(effect) not in aside))


def _upkeep(case: Case, evidence: Evidence, changes: list[FileChange]) -> Iterator[FileChange]:
    repositories: dict[str, dict[str, FileState]] = defaultdict(dict)
    for path, state in initial_files(case, evidence).items() if changes else ():
        if place := place_of(path):
            repositories[place[0]][place[1]] = state
    for _, of_step in groupby(changes, attrgetter("step")):
        named: dict[str, dict[str, FileChange]] = defaultdict(dict)
        for change in of_step:
            if place := place_of(change.resource):
                named[place[0]][place[1]] = change
        for folder, made in named.items():
            before = repositories[folder]
            states = {**before, **{name: change.after for name, change in made.items()}}
            after = repositories[folder] = {name: state for name, state in states.items() if state}
            if "HEAD" in before and is_folder(before.get("objects", after.get("objects"))):
                upkeep = Upkeep.between(before, after)
                yield from (each for name, each in made.items() if upkeep.explains(name, each.before, each.after))
