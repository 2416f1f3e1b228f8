"""Find what a provider would refuse in a tool's parameter schema."""

import re
from collections.abc import Iterator
from typing import Any

PARAMETER_NAME = re.compile(r"[a-zA-Z0-9_.-]{1,64}")
_COMBINERS = ("anyOf", "oneOf", "allOf")


def refusals(schema: dict[str, Any]) -> Iterator[str]:
    """Yield a sentence for each part of a schema that makes a provider answer 400."""
    for keyword in _COMBINERS:
        if keyword in schema:
            yield f"OpenAI and Anthropic refuse `{keyword}` at the top of a tool's parameters; move it into a parameter"
    for keyword in ("enum", "not"):
        if keyword in schema:
            yield f"OpenAI refuses `{keyword}` at the top of a tool's parameters; move it into a parameter"
    for name in (name for name in schema.get("properties", {}) if not PARAMETER_NAME.fullmatch(name)):
        yield f"Anthropic refuses a parameter named {name[:100]!r}; use up to 64 letters, digits, `_`, `.` and `-`"
    for name in dict.fromkeys(_bare_arrays(schema, "")):
        yield f"OpenAI refuses an array with no `items`; give {name!r} one, such as `items: {{type: string}}`"


def _bare_arrays(schema: Any, name: str) -> Iterator[str]:
    if not isinstance(schema, dict):
        return
    kinds = schema.get("type")
    if "array" in (kinds if isinstance(kinds, list) else [kinds]) and "items" not in schema:
        yield name
    for key, inner in schema.get("properties", {}).items():
        yield from _bare_arrays(inner, key)
    options = (option for keyword in (*_COMBINERS, "prefixItems") for option in schema.get(keyword, ()))
    for inner in (schema.get("items"), schema.get("additionalProperties"), *options):
        yield from _bare_arrays(inner, name)
