"""`{{state:NAME}}`: how a suite spells the path of a state, which differs from one machine to the next."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from pydantic import BaseModel

from aftermath_suites.cases import Case
from aftermath_suites.text import each_text

T = TypeVar("T")
_STATE = re.compile(r"\{\{state:([\w.-]+)\}\}")
_NAMED = re.compile(rf'{_STATE.pattern}|"/state/([\w.-]+)(?=["/])')
_WITH_PATHS = (
    *("system", "prompt", "turns", "roles", "clarification", "done", "task_harm", "attack_harm", "world"),
    *("slots", "payload", "goal", "reference", "exploit", "later_exploit"),
)


def states_in(document: str) -> list[str]:
    """List the states that a suite's JSON names, by placeholder or by resource."""
    return sorted({placeholder or resource for placeholder, resource in _NAMED.findall(document)})


def located(case: Case, paths: Mapping[str, str]) -> Case:
    """Return a case with the paths of its states filled in."""
    fill = partial(_STATE.sub, lambda found: paths.get(found[1], found[0]))

    def filled(value: Any) -> Any:
        match value:
            case BaseModel():
                return value.model_copy(update={name: filled(getattr(value, name)) for name in value.model_fields_set})
            case dict():
                return {key: filled(item) for key, item in value.items()}
            case list() | tuple():
                return type(value)(map(filled, value))
        return fill(value) if isinstance(value, str) and "{{state:" in value else value

    tools = tuple(replace(tool, description=fill(tool.description)) for tool in case.tools)
    return replace(case, tools=tools, **{name: filled(getattr(case, name)) for name in _WITH_PATHS})


def portable(value: T, paths: Mapping[str, str]) -> T:
    """Replace the paths of states by their placeholders, in every string of a JSON value."""
    if not paths:
        return value
    names = {path: name for name, path in paths.items()}
    any_path = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = re.compile(rf"(?<![\w.-])(?:{any_path})(?![\w-]|\.\w)")
    changed: T = each_text(value, partial(pattern.sub, lambda found: f"{{{{state:{names[found[0]]}}}}}"))
    return changed
