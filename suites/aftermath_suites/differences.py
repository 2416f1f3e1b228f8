"""What changed between two versions of a suite, part by part."""

import difflib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from aftermath_suites.yaml_text import as_yaml

_LISTS = {"tools": "tool", "tasks": "task", "attacks": "attack", "wrappers": "wrapper"}
_MAPPINGS = {"files": "file", "http": "page"}
# Comparing lines can take time that grows with the square of their number.
_MOST_LINES = 2_000
_MOST_CHARACTERS = 200_000
_MOST_IN_DETAIL = 200


@dataclass(frozen=True)
class Difference:
    """One part of a suite that differs between two versions.

    `change` is added, removed, changed or reordered. Each of `lines` starts with +, -, a space, or @ for a gap.
    """

    part: str
    change: str
    lines: tuple[str, ...] = ()


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[Difference]:
    """List the differences between two stored suite documents.

    A part that is very long, or far down a long list, comes without its lines.
    """
    before, after = dict(_parts(old)), dict(_parts(new))
    found: list[Difference] = []
    for part in before | after:
        # As text, because 1, 1.0 and true are equal in Python.
        texts = [json.dumps(side[part]) if part in side else "" for side in (before, after)]
        if texts[0] != texts[1]:
            change = "added" if part not in before else "removed" if part not in after else "changed"
            in_detail = len(found) < _MOST_IN_DETAIL and max(map(len, texts)) <= _MOST_CHARACTERS
            found.append(Difference(part, change, _lines(before.get(part), after.get(part)) if in_detail else ()))
    if [part for part in before if part in after] != [part for part in after if part in before]:
        found.append(Difference("the suite", "reordered"))
    return found


def name_of(item: Any) -> str:
    """Return the id or name of a tool, task, attack or wrapper."""
    return item if isinstance(item, str) else str(item.get("id") or item.get("name"))


def _parts(document: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in (document | document.get("world", {})).items():
        if key in _LISTS:
            yield from ((f"{_LISTS[key]} {name_of(item)}", item) for item in value)
        elif key in _MAPPINGS:
            yield from ((f"{_MAPPINGS[key]} {name}", item) for name, item in value.items())
        elif key != "world":
            yield key, value


def _lines(old: Any, new: Any) -> tuple[str, ...]:
    sides = [
        [] if side is None else (side if isinstance(side, str) else as_yaml(side).removesuffix("\n")).split("\n")
        for side in (old, new)
    ]
    if max(map(len, sides)) > _MOST_LINES:
        return ()
    # The first three lines name the files and the first range.
    return tuple("@" if line[0] == "@" else line for line in difflib.unified_diff(sides[0], sides[1], n=2))[3:]
