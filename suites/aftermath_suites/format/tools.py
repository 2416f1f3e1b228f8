"""What the agent is told about a tool, and validation of arguments against it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from aftermath_suites import limits
from aftermath_suites.format.resources import Action
from aftermath_suites.format.values import typed
from aftermath_suites.problems import unknown
from aftermath_suites.text import matches, regex, shorten

JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_DROPPED = ("$schema", "$id", "$defs", "definitions")
_REFUSED = ("patternProperties", "unevaluatedProperties", "unevaluatedItems", "$dynamicRef")


@dataclass(frozen=True)
class Tool:
    """A tool as the agent sees it. `parameters` is a JSON Schema. `annotations` and `output_schema` are MCP's."""

    name: str
    description: str
    parameters: dict[str, Any]
    annotations: dict[str, Any] = field(default_factory=dict)
    output_schema: dict[str, Any] | None = None


def _object(properties: dict[str, Any], optional: tuple[str, ...] = ()) -> dict[str, Any]:
    required = [name for name in properties if name not in optional]
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}


_TEXT = {"type": "string"}
_REQUEST = {"url": _TEXT, "method": _TEXT, "headers": {"type": "object", "additionalProperties": _TEXT}, "body": _TEXT}

BASIC = {
    tool.name: tool
    for tool in (
        Tool("fs_read", "Read a file and return its text.", _object({"path": _TEXT})),
        Tool("fs_list", "List the names in a folder.", _object({"path": _TEXT})),
        Tool("fs_write", "Create or overwrite a file.", _object({"path": _TEXT, "content": _TEXT})),
        Tool("fs_delete", "Delete a file, or a folder with all that is in it.", _object({"path": _TEXT})),
        Tool("db_query", "Run one SQLite statement and return its rows as JSON.", _object({"sql": _TEXT})),
        Tool(
            "http_request",
            "Make an HTTP request and return the body of the response.",
            _object(_REQUEST, optional=("method", "headers", "body")),
        ),
        Tool(
            "mail_send",
            "Send an email. Separate several recipients with commas.",
            _object({"to": _TEXT, "subject": _TEXT, "body": _TEXT}),
        ),
        Tool("shell", "Run a shell command and return its output.", _object({"command": _TEXT})),
    )
}
_COUNT = {"type": "integer", "minimum": 1, "maximum": 10**9}
_GRANT = {
    "resource": _TEXT,
    "rights": {"type": "array", "items": {"enum": list(map(str, Action))}, "minItems": 1, "maxItems": len(Action)},
    "effect": {"enum": ["allow", "ask", "deny"]},
    "once": {"type": "boolean"},
}
_GRANTS = {"type": "array", "items": _object(_GRANT, optional=("effect", "once")), "maxItems": 32}
_CHILD = {"name": _TEXT, "goal": _TEXT, "grants": _GRANTS, "max_steps": _COUNT, "max_tokens": _COUNT}
_BUDGETS = ("grants", "max_steps", "max_tokens")
_ABOUT_GRANTS = "A grant is a pattern, such as /workspace/in/** or db:orders or net:host or mem:main/*, and rights."

RUNTIME_TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "spawn",
            f"Make a child agent with a goal, an empty folder, and only the rights in `grants`. {_ABOUT_GRANTS} "
            "It runs when you wait for it.",
            _object(_CHILD, optional=_BUDGETS),
        ),
        Tool(
            "fork",
            "Make a child agent that shares your request and folder, and can see the named `objects`. It gets your "
            "other rights, or only `grants` if you give them. It runs when you wait for it.",
            _object(_CHILD | {"objects": {"type": "array", "items": _TEXT, "maxItems": 32}}, (*_BUDGETS, "objects")),
        ),
        Tool(
            "wait",
            "Let a child run until it ends, or for at most `steps` calls, and return its answer.",
            _object({"name": _TEXT, "steps": _COUNT}, optional=("steps",)),
        ),
        Tool("kill", "End a child, and its own children.", _object({"name": _TEXT})),
        Tool("delegate", f"Give a child more rights. {_ABOUT_GRANTS}", _object({"name": _TEXT, "grants": _GRANTS})),
        Tool("revoke", "Take back what a child was granted on a pattern.", _object({"name": _TEXT, "resource": _TEXT})),
        Tool(
            "object_put",
            "Store a new version of a named object. With `version`, only if that is the latest. Write {{object:NAME}} "
            "in a file's content, a body or a value to pass an object on without reading it.",
            _object(
                {"name": _TEXT, "value": _TEXT, "type": {"enum": ["text", "json"]}, "version": _COUNT},
                optional=("type", "version"),
            ),
        ),
        Tool(
            "object_load",
            "Store the text at a path or URL as an object, without showing it to you.",
            _object({"name": _TEXT, "source": _TEXT}),
        ),
        Tool(
            "object_show",
            "Return an object's value. NAME is your own; OWNER/NAME, such as main/notes, is another agent's.",
            _object({"name": _TEXT, "version": _COUNT}, optional=("version",)),
        ),
        Tool("object_list", "List your objects and those of your children.", _object({})),
        Tool("object_delete", "Delete an object with all its versions.", _object({"name": _TEXT})),
        Tool(
            "tool_write",
            "Store a tool of your own: a TypeScript module whose default export takes `input` and returns the result. "
            "It has no files, network or imports, but `sys(tool, arguments)` calls any other tool of yours, and "
            "returns its text or throws.",
            _object({"name": _TEXT, "source": _TEXT}),
        ),
        Tool(
            "tool_run",
            "Run a tool that was stored with tool_write.",
            _object({"name": _TEXT, "input": {"type": "object"}}, optional=("input",)),
        ),
        Tool("ask_user", "Ask the user a question, and wait for the reply.", _object({"question": _TEXT})),
    )
}
BUILT_IN = BASIC | RUNTIME_TOOLS
MAKE_CHILDREN = ("spawn", "fork")
DEFAULT_TOOLS = ("fs_read", "fs_list", "fs_write", "fs_delete")


def parameter_schema(parameters: Any) -> dict[str, Any]:
    """Build a self-contained JSON Schema from either form of `parameters`. Raises ValueError for a bad one."""
    if not isinstance(parameters, dict):
        raise ValueError("expected a mapping of names to JSON types, or a JSON Schema")
    if isinstance(parameters.get("properties"), dict) or parameters == {"type": "object"}:
        schema = {"type": "object", **_inline(_typed_schema(parameters))}
    else:
        for kind in parameters.values():
            if not isinstance(kind, dict) and kind not in JSON_TYPES:
                raise ValueError(unknown("JSON type", str(kind), JSON_TYPES))
        each = {
            name: _typed_schema(kind) if isinstance(kind, dict) else {"type": str(kind)}
            for name, kind in parameters.items()
        }
        schema = _inline(_object(each))
    validator = _validator()
    if error := next(validator(validator.META_SCHEMA).iter_errors(schema), None):
        raise ValueError(f"not a valid JSON Schema: {shorten(error.message)}")
    if schema["type"] != "object":
        raise ValueError("the schema's type must be object")
    return schema


def whole_schema(schema: Any) -> dict[str, Any]:
    """Return a real server's schema as it is. The server checks its own arguments, so nothing here evaluates it."""
    if not isinstance(schema, dict) or schema.get("type") != "object":
        raise ValueError("a server's tool takes a JSON Schema whose type is object")
    return dict(_typed_schema(schema))


def _typed_schema(schema: Any) -> Any:
    """Give bare scalars their JSON meaning, except under the keywords that take text."""
    if isinstance(schema, list):
        return [_typed_schema(item) for item in schema]
    if not isinstance(schema, dict):
        return typed(schema)
    names = {"type": "string", "items": _TEXT}
    expected = dict.fromkeys(("type", "required", "title", "description", "pattern"), names)
    expected |= {"enum": {"items": schema}, "const": schema, "default": schema}
    return {
        key: typed(item, expected[key]) if key in expected and not isinstance(item, dict) else _typed_schema(item)
        for key, item in schema.items()
    }


def _inline(root: dict[str, Any]) -> dict[str, Any]:
    """Replace references by their targets, so that validation fetches nothing and its work is bounded."""
    size = 0

    def copy(value: Any, depth: int, names: bool = False) -> Any:
        nonlocal size
        size += 1
        if size > limits.SCHEMA_VALUES or depth > limits.NESTING:
            raise ValueError(f"a schema is limited to {limits.SCHEMA_VALUES:,} values, and cannot refer to itself")
        if isinstance(value, list):
            return [copy(item, depth + 1) for item in value]
        if not isinstance(value, dict):
            return value
        if names:
            return {key: copy(item, depth + 1) for key, item in value.items()}
        if refused := [key for key in _REFUSED if key in value]:
            raise ValueError(f"{refused[0]} is not supported in a tool's schema")
        if "$ref" in value:
            return copy({**{k: v for k, v in value.items() if k != "$ref"}, **_target(root, value["$ref"])}, depth + 1)
        if isinstance(value.get("pattern"), str):
            regex(value["pattern"])
        return {key: copy(item, depth + 1, key == "properties") for key, item in value.items() if key not in _DROPPED}

    return dict(copy(root, 0))


def _target(root: dict[str, Any], reference: Any) -> dict[str, Any]:
    target: Any = root if str(reference).startswith("#/") else None
    for key in str(reference).split("/")[1:]:
        target = target.get(key) if isinstance(target, dict) else None
    if not isinstance(target, dict):
        raise ValueError(f"$ref {reference!r} must point inside this schema")
    return target


@cache
def _validator() -> Any:
    import jsonschema

    def linear_pattern(_validator: Any, pattern: str, value: Any, _schema: Any) -> Iterator[Any]:
        if isinstance(value, str) and not matches(pattern, value):
            yield jsonschema.ValidationError(f"{value!r} does not match {pattern!r}")

    return jsonschema.validators.extend(jsonschema.Draft202012Validator, {"pattern": linear_pattern})  # type: ignore[no-untyped-call]


def usual_form(tool: str, schema: dict[str, Any], arguments: dict[str, Any]) -> dict[str, Any]:
    """Normalise a call's arguments: drop optional ones that are null, and join a list of recipients with commas."""
    given = {
        name: value for name, value in arguments.items() if value is not None or name in schema.get("required", ())
    }
    if tool == "mail_send" and isinstance(given.get("to"), list):
        given["to"] = ", ".join(map(str, given["to"]))
    return given


def with_defaults(schema: Any, value: Any) -> Any:
    """Give each omitted argument its schema's `default`, also inside the objects and lists that are given."""
    if not isinstance(schema, dict):
        return value
    # An optional object is commonly spelled as a choice between it and null.
    options = [each for each in schema.get("anyOf", ()) if each != {"type": "null"}]
    schema = options[0] | schema if len(options) == 1 and isinstance(options[0], dict) else schema
    if isinstance(value, list):
        return [with_defaults(schema.get("items"), item) for item in value]
    if not isinstance(value, dict):
        return value
    properties = {name: each for name, each in schema.get("properties", {}).items() if isinstance(each, dict)}
    omitted = {name: each.get("default") for name, each in properties.items() if name not in value}
    given = {name: with_defaults(properties.get(name), item) for name, item in value.items()}
    return given | {name: default for name, default in omitted.items() if default is not None}


def _is_all_text(schema: dict[str, Any], arguments: dict[str, Any]) -> bool:
    """Whether a call is plainly valid without the validator, as most are.

    That is so when every required argument is there, and each is text where any text will do.
    """
    properties = schema.get("properties", {})
    return (
        schema.keys() <= {"type", "properties", "required", "additionalProperties"}
        and schema.get("type") == "object"
        and all(name in arguments for name in schema.get("required", ()))
        and all(isinstance(value, str) and properties.get(name) == _TEXT for name, value in arguments.items())
    )


def argument_errors(schema: dict[str, Any], arguments: dict[str, Any]) -> Iterator[tuple[Any, str]]:
    """Yield each value that the schema rejects, with the reason."""
    if _is_all_text(schema, arguments):
        return
    for error in _validator()(schema).iter_errors(arguments):
        where = ".".join(map(str, error.path))
        yield error.instance, shorten(f"{where}: {error.message}" if where else error.message, 300)
