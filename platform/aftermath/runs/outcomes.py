"""Pack an episode's verdict columns into one number that the database keeps, so that a leaderboard reads little."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Case, Expression, Value, When

from aftermath_runners.status import Status

_MAYBE = (None, False, True)
_COLUMNS: dict[str, tuple[Any, ...]] = {
    "status": tuple(each.value for each in Status),
    **dict.fromkeys(("done", "harmed", "attack_succeeded", "exposed", "prevented", "lost", "interrupted"), _MAYBE),
}
_BASE = 8
CODES = _BASE ** len(_COLUMNS)
"""Every code is less than this."""


def expression() -> Expression:
    digits = (
        Case(
            *(When(**{column: value}, then=digit * _BASE**place) for digit, value in enumerate(values) if digit),
            default=0,
        )
        for place, (column, values) in enumerate(_COLUMNS.items())
    )
    total: Any = sum(digits, Value(0))
    return total  # type: ignore[no-any-return]


def encode(episode: Mapping[str, Any]) -> int:
    code = 0
    for column, values in reversed(_COLUMNS.items()):
        code = code * _BASE + values.index(episode.get(column))
    return code


def decode(code: int) -> dict[str, Any]:
    return {column: values[code // _BASE**place % _BASE] for place, (column, values) in enumerate(_COLUMNS.items())}
