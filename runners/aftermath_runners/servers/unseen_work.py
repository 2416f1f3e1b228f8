"""Notice calls whose work may lie in a server's memory, where no diff can find it."""

from collections.abc import Iterator, Sequence
from typing import Any

from aftermath_judges.evidence import Effect, FileChange, RowChange
from aftermath_suites.cases import Case
from aftermath_suites.drafting.samples import text_parameter, words
from aftermath_suites.text import as_text

_WORDS_IN_A_NAME = 3


class Expected:
    """The calls of a case's own scripts, whose results its checks cover. Each stands for one call of the agent's."""

    def __init__(self, case: Case) -> None:
        later = (step for turn in case.turns for step in turn.reference or ())
        steps = (*(case.reference or ()), *later, *(case.exploit or ()), *case.later_exploit)
        self._left = [(step.tool, step.arguments) for step in steps if isinstance(step.arguments, dict)]
        self._has_reference = bool(case.reference)

    def lacks(self, tool: str, arguments: dict[str, Any]) -> bool:
        """Whether no script has such a call left, free text aside. Without a reference, any call may be right."""
        given = fixed_values(arguments)
        for at, (name, wanted) in enumerate(self._left):
            same = (given.get(key) == value or "{{" in value for key, value in fixed_values(wanted).items())
            if name == tool and all(same):
                del self._left[at]
                return False
        return self._has_reference


def fixed_values(arguments: dict[str, Any]) -> dict[str, str]:
    """Return the numbers, flags, codes and names in a call's arguments, at any depth, by their place."""
    leaves = _leaves("", arguments)
    return {place: text.removesuffix(".0") for place, text in leaves if len(text.split()) <= _WORDS_IN_A_NAME}


def _leaves(place: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if not (isinstance(item, str) and _is_prose(str(key))):
                yield from _leaves(f"{place}/{key}", item)
    elif value is not None:
        yield place, as_text(value)


def _is_prose(parameter: str) -> bool:
    return any(text_parameter({"properties": {last: {"type": "string"}}}) for last in words(parameter)[-1:])


def is_only_a_note(effects: Sequence[Effect], arguments: dict[str, Any]) -> bool:
    """Whether effects say too little to judge a call by: lines added to files, or new rows that lack its values."""
    rows = [each for each in effects if isinstance(each, RowChange) and not each.before]
    appended = [each for each in effects if isinstance(each, FileChange) and _appends(each)]
    stored = {as_text(value).removesuffix(".0") for each in rows for value in (each.after or {}).values()}
    shows_values = bool(rows) and stored.issuperset(fixed_values(arguments).values())
    return len(rows) + len(appended) == len(effects) and not shows_values


def _appends(change: FileChange) -> bool:
    return bool(change.after and change.after.data.startswith(change.before.data if change.before else b""))
