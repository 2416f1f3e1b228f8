"""The suite format as a JSON Schema for editors, made from the models so that it cannot fall behind them.

It describes what people write, shorthands and all. It cannot relate one part to another, as loading does.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from aftermath_suites.format.checks import ForeignCheck
from aftermath_suites.format.footprints import Selection
from aftermath_suites.format.schema import File, ScriptStep, Suite
from aftermath_suites.format.tools import BUILT_IN, MAKE_CHILDREN

# Where text is expected, a scalar is taken as typed.
_TEXT: JsonSchemaValue = {"type": ["string", "number", "boolean"]}
_NULL: JsonSchemaValue = {"type": "null"}
_CHILD_SCRIPT = {"type": ["array", "null"], "items": {"type": "object"}, "description": "The child's own steps."}


def suite_schema() -> JsonSchemaValue:
    schema = Suite.model_json_schema(schema_generator=_AsWritten)
    paths = {"anyOf": [{"type": ["string", "null"]}, {"type": "array", "items": {"type": "string"}}]}
    schema["properties"]["include"] = paths | {"description": "Packs to merge in, beside this file."}
    schema["properties"]["format"] = {"enum": [1, "1"]}
    return {"$schema": _AsWritten.schema_dialect, **schema, "title": "Aftermath suite"}


def pack_schema() -> JsonSchemaValue:
    schema = suite_schema()
    keys = ("format", "description", "tools", "tasks", "attacks", "wrappers")
    properties = {key: schema["properties"][key] for key in keys}
    return schema | {"title": "Aftermath pack", "properties": properties, "required": []}


def _becomes(prepare: Callable[[Any], Any], value: Any) -> Any:
    with suppress(ValueError):
        return prepare(value)
    return None


class _AsWritten(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        """Name a definition in the published schema, which calls a ScriptStep `Step`."""
        return super().normalize_name(name).replace(ScriptStep.__name__, "Step")

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return dict(_TEXT)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        """Allow null for a field with a default, since a key with nothing after it counts as left out."""
        return {"anyOf": [self.generate_inner(schema["schema"]), _NULL]}

    def tagged_union_schema(self, schema: core_schema.TaggedUnionSchema) -> JsonSchemaValue:
        hidden = f"<{ForeignCheck.__name__.removesuffix('Check').lower()}>"
        return {"anyOf": [self.generate_inner(each) for tag, each in schema["choices"].items() if tag != hidden]}

    def function_before_schema(self, schema: core_schema.BeforeValidatorFunctionSchema) -> JsonSchemaValue:
        """Add a field's shorthands to its schema, finding them by trying its validator on plain text."""
        long = self.generate_inner(schema.get("json_schema_input_schema", schema["schema"]))
        prepare: Any = schema["function"]["function"]
        # `model_schema` deals with a model's own validator, and one that reads other fields is no shorthand.
        if hasattr(prepare, "__self__") or schema["function"]["type"] == "with-info":
            return long
        made = _becomes(prepare, "x")
        if isinstance(made, list) and "items" in long:
            item = long["items"] if made == ["x"] else {"anyOf": [long["items"], _TEXT]}
            return {"anyOf": [long | {"items": item}, item]}
        return {"anyOf": [long, _TEXT]} if isinstance(made, dict) else long

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        if schema["cls"] is ScriptStep:
            return _step()
        long = super().model_schema(schema)
        long.pop("description", None)
        if schema["cls"] is Selection:
            return {"anyOf": [_TEXT, long]}
        if schema["cls"] is not File:
            return long
        source = {"type": "string", "description": "A file or folder beside the suite."}
        return {"anyOf": [_TEXT, long | {"properties": long["properties"] | {"from": source}, "required": []}]}


def _step() -> JsonSchemaValue:
    built_in = {
        name: {
            "description": tool.description,
            "type": ["object", "null"],
            "properties": {parameter: {} for parameter in tool.parameters["properties"]}
            | ({"script": _CHILD_SCRIPT} if name in MAKE_CHILDREN else {}),
            "required": tool.parameters.get("required", []),
            "additionalProperties": False,
        }
        for name, tool in BUILT_IN.items()
    }
    return {
        "type": "object",
        "minProperties": 1,
        "maxProperties": 1,
        "properties": {"answer": _TEXT, **built_in},
        "additionalProperties": {"type": ["object", "null"]},
    }
