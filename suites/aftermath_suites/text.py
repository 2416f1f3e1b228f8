"""Handling of text that came from a suite or a model."""

import json
import math
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import re2

_OPTIONS = re2.Options()
_OPTIONS.log_errors = False

_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"))


def encodable(text: str) -> str:
    """Join surrogate pairs and spell out lone surrogates, which UTF-8 cannot hold."""
    if text.isascii():
        return text
    joined = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    return joined.encode("utf-8", "backslashreplace").decode()


def storable(value: Any, levels: int = 100) -> Any:
    """Copy a JSON value into a form that strict JSON in UTF-8 can hold. What lies deeper than `levels` becomes text."""
    match value:
        case dict() | list() | tuple() if not levels:
            return json.dumps(value)
        case str():
            return encodable(value)
        case float() if not math.isfinite(value):
            return str(value)
        case dict():
            return {encodable(str(key)): storable(item, levels - 1) for key, item in value.items()}
        case list() | tuple():
            return [storable(item, levels - 1) for item in value]
    return value


def as_text(value: Any) -> str:
    """Return text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def canonical_json(value: Any) -> bytes:
    """Serialise a value in the one canonical form that hashes are taken over."""
    return _CANONICAL.encode(value).encode()


def shorten(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(items: Sequence[object], most: int = 3) -> str:
    """List the first items, and count the rest."""
    return ", ".join(map(str, items[:most])) + (f" and {len(items) - most:,} more" if len(items) > most else "")


@lru_cache(maxsize=4096)
def regex(pattern: str) -> Any:
    """Compile with RE2, whose matching time is linear. Raises ValueError for what it cannot take."""
    try:
        return re2.compile(pattern, _OPTIONS)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error.args[0]
        raise ValueError(
            f"not a usable regular expression ({cause}); RE2 syntax has no look-around or back-references"
        ) from None


def matches(pattern: str, text: str) -> bool:
    """Whether the pattern is found in the text. `$` also matches before a final line break."""
    compiled = regex(pattern)
    return bool(compiled.search(text) or (text.endswith("\n") and compiled.search(text[:-1])))


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """Change every string in a JSON value, apart from keys."""
    if isinstance(value, dict):
        return {key: each_text(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value


class Field(NamedTuple):
    """A single value, with the key or column that it stands under."""

    name: str
    value: Any


def fields(value: Any, name: str = "") -> Iterator[Field]:
    """Yield each single value within a JSON value, apart from null."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from fields(item, str(key))
    elif isinstance(value, list):
        for item in value:
            yield from fields(item, name)
    elif value is not None:
        yield Field(name, value)


def texts_in(value: Any) -> Iterator[Field]:
    """Yield each string within a JSON value, apart from keys."""
    return (each for each in fields(value) if isinstance(each.value, str))
