"""Reading JSON that a model had a hand in. Valid JSON always reads, or a model could turn its episode into an error."""

import json
import re
from collections.abc import Iterator
from typing import Any

from aftermath_suites.text import storable

REPEATED = "[this key was given twice]"
_LEVELS = 80
_DIGITS = 300
_STRING_OR_BRACKET = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]', re.DOTALL)


def read_json(text: str, mark_repeats: bool = False) -> Any:
    """Parse JSON, turning what is nested too deeply, or is too long a number, into text.

    With `mark_repeats`, a key that an object has twice gets the value REPEATED. Raises ValueError if it is not JSON.
    """
    if text.count("[") + text.count("{") >= _LEVELS:
        text = "".join(_shallow(text))
    return storable((_MARKING if mark_repeats else _DECODER).decode(text))


def _integer(digits: str) -> int | str:
    return int(digits) if len(digits) <= _DIGITS else digits


def _marked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = REPEATED if key in found else value
    return found


_DECODER = json.JSONDecoder(parse_int=_integer)
_MARKING = json.JSONDecoder(parse_int=_integer, object_pairs_hook=_marked)


def _shallow(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text):
        if token[0] in ("[", "{"):
            if (depth := depth + 1) == _LEVELS:
                yield text[start : token.start()]
                start = token.start()
        elif token[0] in ("]", "}") and (depth := depth - 1) == _LEVELS - 1:
            yield json.dumps(text[start : token.end()])
            start = token.end()
    if depth:
        raise ValueError("the brackets do not match")
    yield text[start:]
