"""Rewrite a tool's parameter schema, in whichever dialect it was published, as one that a suite can hold."""

from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from aftermath_suites import limits
from aftermath_suites.format.tools import JSON_TYPES, parameter_schema
from aftermath_suites.text import regex

Json = dict[str, Any]

_DEPTHS = (8, 4, 2, 1)
_MOST_STEPS = 20
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = ("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties")
_KEPT: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("title", "description", "format"), (str,)),
    **dict.fromkeys(_NUMBERS, (int, float)),
    **dict.fromkeys(_COUNTS, (int,)),
    **dict.fromkeys(("enum", "examples"), (list,)),
    **dict.fromkeys(("uniqueItems", "additionalProperties"), (bool,)),
}


def mapping(value: Any) -> Json:
    """Return the value if it is a mapping, or else an empty one."""
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    """Return the value if it is a list, or else an empty one."""
    return value if isinstance(value, list) else []


def resolved(root: Json, value: Any) -> Json:
    """Follow a value's `$ref` within the document. One that leads elsewhere stands for nothing, and is not fetched."""
    found = mapping(value)
    for _ in range(_MOST_STEPS):
        if not isinstance(reference := found.get("$ref"), str):
            return found
        target: Any = root if reference.startswith("#") else None
        for step in reference.split("/")[1:]:
            key = unquote(step).replace("~1", "/").replace("~0", "~")
            is_index = key.isdecimal() and len(key) < 10 and int(key) < len(items(target))
            target = target[int(key)] if is_index else mapping(target).get(key)
        found = mapping(target) | {key: item for key, item in found.items() if key != "$ref"}
    return {}


def usable(schema: Any, root: Json) -> tuple[Json, list[str]]:
    """Return a self-contained schema for an object, and a phrase for each kind of thing that was left out of it."""
    for depth in _DEPTHS:
        cleaner = _Cleaner(root)
        with suppress(ValueError):
            cleaned = cleaner.clean(schema, depth)
            # Providers refuse a choice at the top, so its branches become parameters.
            branches = cleaned.pop("anyOf", [])
            properties = _of_any(branches) | cleaned.get("properties", {})
            in_all = [
                name for name in properties if branches and all(name in each.get("required", ()) for each in branches)
            ]
            if required := list(dict.fromkeys([*cleaned.get("required", ()), *in_all])):
                cleaned["required"] = required
            top = {key: cleaned[key] for key in ("required", "additionalProperties") if key in cleaned}
            return parameter_schema({"type": "object", "properties": properties, **top}), list(cleaner.lost)
    return {"type": "object", "properties": {}}, ["all its parameters, which are too many"]


def _of_any(branches: list[Json]) -> Json:
    """Return the properties of a choice's branches, each allowing whatever any branch allows for it."""
    forms: dict[str, list[Json]] = {}
    for branch in branches:
        for name, each in (_of_any(branch.get("anyOf", [])) | branch.get("properties", {})).items():
            if each not in forms.setdefault(name, []):
                forms[name].append(each)
    return {name: _either(each) for name, each in forms.items()}


def _either(forms: list[Json]) -> Json:
    if len(forms) == 1:
        return forms[0]
    if not all(each.keys() & {"const", "enum"} for each in forms):
        return {"anyOf": forms}
    values = [value for each in forms for value in ([each["const"]] if "const" in each else each["enum"])]
    return {"enum": list({repr(value): value for value in values}.values())}


class _Cleaner:
    def __init__(self, root: Json) -> None:
        self.root, self.size = root, 0
        self.lost: dict[str, None] = {}

    def clean(self, given: Any, depth: int, within: tuple[str, ...] = ()) -> Json:
        self.size += 1
        if self.size > limits.SCHEMA_VALUES or len(within) > limits.NESTING:
            raise ValueError("the schema is too large")
        reference, schema = str(mapping(given).get("$ref", "")), resolved(self.root, given)
        if reference and not schema:
            self.lost[f"a $ref that leads nowhere in this file ({reference[:200]})"] = None
        cleaned = self._own(schema)
        if reference and reference in within:
            self.lost["a part that refers to itself"] = None
        elif depth > 0:
            self._add_inner(cleaned, schema, depth, (*within, reference))
        elif schema.keys() & {"properties", "items", "allOf", "anyOf", "oneOf"}:
            self.lost["its most deeply nested parts"] = None
        if "array" in (items(cleaned.get("type")) or [cleaned.get("type")]):
            cleaned.setdefault("items", {})
        return cleaned

    def _own(self, schema: Json) -> Json:
        """Keep the keywords that hold no further schema."""
        cleaned = {key: item for key, item in schema.items() if type(item) in _KEPT.get(key, ())}
        cleaned |= {key: schema[key] for key in ("default", "const") if key in schema}
        if "example" in schema:
            cleaned["examples"] = [schema["example"]]
        for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
            if schema.get(exclusive) is True and bound in cleaned:
                cleaned[exclusive] = cleaned.pop(bound)
        named = (
            str(kind).lower().replace("file", "string") for kind in items(schema.get("type")) or [schema.get("type")]
        )
        if kinds := [kind for kind in named if kind in (*JSON_TYPES, "null")]:
            kinds = list(dict.fromkeys([*kinds, "null"] if schema.get("nullable") is True else kinds))
            cleaned = {"type": kinds if len(kinds) > 1 else kinds[0], **cleaned}
        if isinstance(schema.get("pattern"), str):
            try:
                regex(schema["pattern"])
                cleaned["pattern"] = schema["pattern"]
            except ValueError:
                self.lost["a pattern that RE2 cannot read"] = None
        return cleaned

    def _add_inner(self, cleaned: Json, schema: Json, depth: int, within: tuple[str, ...]) -> None:
        properties = {
            name: self.clean(each, depth - 1, within)
            for name, each in mapping(schema.get("properties")).items()
            if resolved(self.root, each).get("readOnly") is not True
        }
        required = list(items(schema.get("required")))
        for part in (self.clean(each, depth, within) for each in items(schema.get("allOf"))):
            properties |= {name: each for name, each in part.pop("properties", {}).items() if name not in properties}
            required += part.pop("required", ())
            part.pop("additionalProperties", None)
            cleaned |= part | cleaned
        if properties:
            cleaned |= {"type": cleaned.get("type", "object"), "properties": properties}
        if required := [name for name in properties if name in required]:
            cleaned["required"] = required
        for key in ("items", "additionalProperties"):
            if isinstance(schema.get(key), dict):
                cleaned[key] = self.clean(schema[key], depth - 1, within)
        if options := items(schema.get("anyOf")) or items(schema.get("oneOf")):
            cleaned["anyOf"] = [self.clean(each, depth, within) for each in options]
