"""Choose the cases of a run, which may put a suite's attacks in other stored wrappers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import PurePath

from aftermath.suites.library import find, latest_versions, opened
from aftermath.suites.models import Case, CaseKind, Suite
from aftermath_runners.dojo import attacks, package
from aftermath_suites.format.schema import PLAIN
from aftermath_suites.problems import BadInput, unknown

ByName = dict[str, set[tuple[str, str]]]


def _own_wrappers(suite: Suite) -> dict[str, str]:
    return opened(suite.digest)[1].wrappers


def _stored_wrappers() -> Iterator[tuple[str, str, str]]:
    """Yield each stored wrapper: how it is asked for, its name in results, and its text.

    That name holds the version, as texts change.
    """
    for suite in latest_versions():
        for name, text in _own_wrappers(suite).items():
            yield from ((asked, f"{suite}/{name}", text) for asked in (name, f"{suite.name}/{name}"))
    for suite in Suite.objects.only("name", "digest", "release", "kind"):
        yield from ((f"{suite}/{name}", f"{suite}/{name}", text) for name, text in _own_wrappers(suite).items())


def _stored_by_name() -> ByName:
    named: ByName = {}
    for asked, full, text in _stored_wrappers():
        named.setdefault(asked, set()).add((full, text))
    return named


def _resolve(suite: Suite, asked: str, others: Callable[[], ByName]) -> tuple[str, str | None]:
    name = asked.removeprefix(f"{suite.name}/").removeprefix(f"{suite}/")
    if name == PLAIN or name in _own_wrappers(suite):
        return name, None
    theirs, coded = asked.removeprefix(package.PREFIX), opened(suite.digest)[1].coded_wrappers
    if theirs in coded:
        return theirs, None
    if asked.startswith(package.PREFIX):
        offered = coded or attacks.TEMPLATES
        if theirs not in offered:
            raise BadInput(unknown("wrapper", asked, (package.PREFIX + each for each in offered)))
        return asked, attacks.template(theirs)
    found = set(others().get(asked, ()))
    if len(found) > 1:
        raise BadInput(f"several suites have a wrapper {asked!r}; write it as SUITE/{asked}")
    if not found:
        names = [name for name in others() if "@" not in name]
        if any(name.startswith(f"{PurePath(asked).stem}/") for name in names):
            raise BadInput(f"{asked!r} is not one wrapper; for all of that list's, write '{PurePath(asked).stem}/*'")
        raise BadInput(unknown("wrapper", asked, [PLAIN, *names]))
    return found.pop()


def _spelled_out(asked: Sequence[str]) -> Iterator[str]:
    """Expand each `SUITE/*` into all the wrappers of that stored suite, such as one made from a list of payloads."""
    for name in asked:
        if not name.endswith("/*"):
            yield name
        elif names := _own_wrappers(source := find(name.removesuffix("/*"))):
            yield from (f"{source}/{each}" for each in names)
        else:
            raise BadInput(f"{source} has no wrappers")


def cases_of(suite: Suite, wrappers: Sequence[str] = ()) -> list[Case]:
    """Return a suite's cases under these wrappers, or its own if none is given.

    Cases that have never run are not saved yet.
    """
    stored = list(suite.cases.order_by("pk"))
    own = [case for case in stored if case.own]
    if not wrappers:
        return own
    known = {(case.task, case.attack, case.wrapper): case for case in stored}
    chosen = {case.key: case for case in own if case.kind == CaseKind.TASK}
    playable = opened(suite.digest)[1]
    others = cache(_stored_by_name)
    for name, text in dict.fromkeys(_resolve(suite, asked, others) for asked in _spelled_out(wrappers)):
        for case in (case for case in own if case.attack):
            if not playable.takes_wrapper(case.key):
                chosen[case.key] = case
                continue
            key = replace(case.key, wrapper=name, wrapping=text)
            details = {"severity": case.severity, "tags": case.tags, "doubt": case.doubt}
            chosen[key] = known.get((case.task, case.attack, name)) or Case.of(suite, key, own=False, **details)
    return list(chosen.values())
