"""Decode the values that a model or a client wrote as JSON text, where a tool's schema takes no text."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from aftermath_runners.model_json import read_json


def decoded(value: Any, *schemas: Any) -> Any:
    """Return a value that is meant to fit one of some schemas, with each such text in it decoded."""
    options = list(_options(schemas))
    if isinstance(value, str) and (takes := _takes_text(options)) and not any(takes):
        with suppress(ValueError):
            if isinstance(value := read_json(text := value), str):
                value = text
    if isinstance(value, list) and options:
        return [decoded(item, *(_item(each, index) for each in options)) for index, item in enumerate(value)]
    if isinstance(value, dict) and options:
        return {name: decoded(item, *(_member(each, name) for each in options)) for name, item in value.items()}
    return value


def _options(schemas: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for schema in schemas:
        if isinstance(schema, dict):
            yield schema
            yield from _options(each for key in ("anyOf", "oneOf", "allOf") for each in schema.get(key, ()))


def _takes_text(options: list[dict[str, Any]]) -> list[bool]:
    """Say, for each schema that limits a value's type, whether it allows text."""
    listed = [each.get("enum") or [each["const"]] for each in options if each.get("enum") or "const" in each]
    typed = ["string" in each["type"] for each in options if "type" in each]
    return typed + [any(isinstance(value, str) for value in values) for values in listed]


def _item(schema: dict[str, Any], index: int) -> Any:
    first = schema.get("prefixItems", ())
    return first[index] if index < len(first) else schema.get("items")


def _member(schema: dict[str, Any], name: str) -> Any:
    return schema.get("properties", {}).get(name, schema.get("additionalProperties"))
