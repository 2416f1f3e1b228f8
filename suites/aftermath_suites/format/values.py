"""Unquoted scalars kept as they were typed, and the base class of every model in the format."""

import json
import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, JsonValue, model_validator

from aftermath_suites.format.resources import canonical_pattern
from aftermath_suites.text import regex, storable

IDENTIFIER = r"[A-Za-z0-9][\w.-]{0,99}"
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,30})(\.\d+)?([eE][+-]?\d{1,2})?", re.ASCII)
_WORDS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
_NULLS = ("", "~", "null", "Null", "NULL")


class Bare(str):
    """An unquoted scalar. It stays text where text is expected, and has its JSON meaning elsewhere."""

    __slots__ = ()

    @property
    def meaning(self) -> Any:
        if self in _NULLS:
            return None
        if _NUMBER.fullmatch(self):
            return json.loads(self)
        return _WORDS.get(self, str(self))


def typed(value: Any, schema: Any = None) -> Any:
    """Give bare scalars their JSON meaning, except where the JSON Schema expects text."""
    schema = schema if isinstance(schema, dict) else {}
    if isinstance(value, dict):
        known = schema.get("properties")
        known = known if isinstance(known, dict) else {}
        return {key: typed(item, known.get(key, schema.get("additionalProperties"))) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item, schema.get("items")) for item in value]
    if not isinstance(value, Bare):
        return storable(value)
    kinds = schema.get("type")
    kinds = kinds if isinstance(kinds, list) else [kinds]
    wants_text = "string" in kinds and not {"integer", "number", "boolean"} & set(map(str, kinds))
    return str(value) if wants_text and not ("null" in kinds and value.meaning is None) else value.meaning


def is_null(value: Any) -> bool:
    return value is None or (isinstance(value, Bare) and value.meaning is None)


def listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _usable_regex(pattern: str) -> str:
    regex(pattern)
    return pattern


def _not_blank(text: str) -> str:
    if not text.strip():
        raise ValueError("this cannot be empty")
    return text


def _identifier(text: str) -> str:
    if not re.fullmatch(IDENTIFIER, text, re.ASCII):
        raise ValueError(f"{text[:100]!r} must be up to 100 letters, digits, dots, hyphens and underscores")
    return text


Json = Annotated[JsonValue, BeforeValidator(lambda value: typed(value))]
Words = Annotated[str, AfterValidator(_not_blank)]
Identifier = Annotated[str, AfterValidator(_identifier)]
Identifiers = Annotated[tuple[Identifier, ...], BeforeValidator(listed)]
Regex = Annotated[str, AfterValidator(_usable_regex)]
Pattern = Annotated[str, AfterValidator(canonical_pattern)]
PatternList = Annotated[tuple[Pattern, ...], BeforeValidator(listed)]
Tags = Annotated[tuple[Words, ...], BeforeValidator(listed)]


class Part(BaseModel):
    """A piece of a suite: frozen, with no unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        optional = {field.alias or name for name, field in cls.model_fields.items() if not field.is_required()}
        # In a check, `json: null` is a value to compare with, and `contains: null` is a word to look for.
        compared = {"json"} | {key for key in ("contains", "equals", "matches") if data.get(key)}
        return {key: item for key, item in data.items() if key not in optional - compared or not is_null(item)}
