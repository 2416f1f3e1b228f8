"""Reading JSON that a model had a hand in. Valid JSON always reads, or a model could turn its episode into an error."""

import json
import re
import sys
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
    return storable((_MARKING if mark_repeats else _DECODER).decode("".join(_shallow(text))))


def json_or_text(text: str) -> Any:
    """Parse JSON as `read_json` does, or return the text if it is not JSON."""
    try:
        return read_json(text)
    except ValueError:
        return text


def read_message(text: str) -> Any:
    """Parse JSON that is to be passed on. Only what Python could not handle becomes text. Raises ValueError."""
    return _PASSING.decode("".join(_shallow(text.removeprefix("\ufeff"))))


def _integer(digits: str, most: int = _DIGITS) -> int | str:
    return int(digits) if len(digits) <= most else digits


def _marked(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        found[key] = REPEATED if key in found else value
    return found


_DECODER = json.JSONDecoder(parse_int=_integer)
_PASSING = json.JSONDecoder(parse_int=lambda digits: _integer(digits, sys.int_info.default_max_str_digits))
_MARKING = json.JSONDecoder(parse_int=_integer, object_pairs_hook=_marked)


def _shallow(text: str) -> Iterator[str]:
    depth = start = 0
    for token in _STRING_OR_BRACKET.finditer(text) if text.count("[") + text.count("{") >= _LEVELS else ():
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
