"""Read tools as they are published: by an MCP server, for OpenAI's or Anthropic's API, or in an OpenAPI document."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from aftermath_suites.drafting.schemas import Json, items, mapping, resolved
from aftermath_suites.format.values import typed
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers.parsing import parse

MOST_TOOLS = 300
FORMATS = "an MCP tools/list reply, OpenAI or Anthropic tool definitions, or an OpenAPI document"
_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters")
_METHODS = ("get", "head", "post", "put", "patch", "delete")
_LIKELY = re.compile(r"\b(?:inputSchema|input_schema|parameters|function|openapi|swagger)[\"']?\s*:")
_EVENT = re.compile(r"^data: ?(\{.*\"tools\".*)$", re.MULTILINE)


@dataclass(frozen=True)
class Listed:
    """A tool as its list gives it. Each `$ref` in `schema` points into `root`.

    `read_only` is what the list declares, if anything, and `method` is an HTTP operation's.
    """

    name: str
    description: str
    schema: Any
    root: Json
    read_only: bool | None = None
    method: str = ""


@dataclass(frozen=True)
class ToolList:
    """`system` is the system prompt of a whole request, and `left_out` names the entries that have no schema."""

    file: str
    tools: tuple[Listed, ...]
    system: str = ""
    left_out: tuple[str, ...] = ()


def recognise(file: str, text: str) -> ToolList | None:
    """Read a list of tools, or return None if the text is something else. Raises PastLimit for one too long."""
    if not _LIKELY.search(text):
        return None
    # An MCP server on HTTP sends its reply as an event.
    if text.startswith(("event:", "data:", "id:")) and (event := _EVENT.search(text)):
        text = event[1]
    data = None
    with suppress(BadInput):
        data = typed(parse(file, text).data)
    if mapping(data).keys() & {"openapi", "swagger"}:
        found = ToolList(file, tuple(_operations(mapping(data))))
        if not found.tools:
            raise BadInput(Problem("this OpenAPI document has no operations under `paths`", file))
    else:
        found = _definitions(file, data)
    if len(found.tools) > MOST_TOOLS:
        cause = f"a draft is limited to {MOST_TOOLS} tools, and this has {len(found.tools):,}"
        raise PastLimit(Problem(f"{cause}; keep only those that one agent is given", file))
    return found if found.tools else None


def _definitions(file: str, data: Any) -> ToolList:
    holder = mapping(mapping(data).get("result", data))
    entries = items(data) or items(holder.get("tools")) or items(holder.get("functions")) or [data]
    definitions = [mapping(mapping(entry).get("function", entry)) for entry in entries]
    if not any(map(_is_tool, entries)):
        return ToolList(file, ())
    tools, left_out = [], []
    for number, each in enumerate(definitions, 1):
        schema = mapping(next((each[key] for key in _SCHEMA_KEYS if key in each), None))
        if not isinstance(each.get("name"), str) or (not schema and each.get("type") not in (None, "function")):
            left_out.append(str(each.get("name") or each.get("type") or f"entry {number}"))
            continue
        hints = mapping(each.get("annotations"))
        read_only = False if hints.get("destructiveHint") is True and "readOnlyHint" not in hints else None
        if isinstance(hints.get("readOnlyHint"), bool):
            read_only = hints["readOnlyHint"]
        tools.append(Listed(each["name"], str(each.get("description") or ""), schema, schema, read_only))
    return ToolList(file, tuple(tools), _system(holder), tuple(left_out))


def _is_tool(entry: Any) -> bool:
    """Whether an entry is surely a tool. A payload may have a name and `parameters` too, but those are no schema."""
    keys, schema = mapping(entry).keys(), mapping(mapping(entry).get("parameters"))
    has_schema = (
        bool(keys & {"inputSchema", "input_schema"}) or "properties" in schema or schema.get("type") == "object"
    )
    return mapping(entry).get("type") == "function" or (has_schema and "name" in keys)


def _system(request: Json) -> str:
    messages = map(mapping, items(request.get("messages")))
    said = next((each.get("content") for each in messages if each.get("role") in ("system", "developer")), None)
    said = request.get("system") or request.get("instructions") or said
    return said if isinstance(said, str) else "\n".join(str(mapping(block).get("text", "")) for block in items(said))


def _operations(root: Json) -> Iterator[Listed]:
    for path, given in mapping(root.get("paths")).items():
        item = resolved(root, given)
        for method in (key for key in item if key in _METHODS and isinstance(item[key], dict)):
            operation = item[method]
            name = operation.get("operationId") or "_".join([method, *re.findall(r"[A-Za-z0-9]+", path)])
            about = (str(operation[key]).strip() for key in ("summary", "description") if operation.get(key))
            description = "\n".join(dict.fromkeys(about)) or f"{method.upper()} {path}"
            yield Listed(str(name), description, _arguments(root, item, operation), root, method=method.upper())


def _arguments(root: Json, item: Json, operation: Json) -> Json:
    """Join an operation's parameters and body in one schema. Headers and cookies are the client's, not the model's."""
    listed = (resolved(root, each) for owner in (item, operation) for each in items(owner.get("parameters")))
    parameters = {str(each["name"]): each for each in listed if "name" in each}
    body = resolved(root, operation.get("requestBody"))
    properties, required = {}, []
    for name, each in parameters.items():
        if each.get("in") == "body":
            body = each
        elif each.get("in") not in ("header", "cookie"):
            about = {key: each[key] for key in ("description", "example") if key in each}
            properties[name] = (_schema_of(each) or each) | about
            required += [name] if each.get("required") is True or each.get("in") == "path" else []
    schema = _schema_of(body)
    fields = resolved(root, schema)
    if fields.keys() & {"properties", "allOf"} and not mapping(fields.get("properties")).keys() & properties.keys():
        return {"properties": properties, "required": required, "allOf": [schema]}
    if schema:
        properties["body"] = schema
        required += ["body"] if body.get("required") is True else []
    return {"properties": properties, "required": required}


def _schema_of(owner: Json) -> Json:
    content = mapping(owner.get("content"))
    media = content.get("application/json") or next(iter(content.values()), owner)
    return mapping(mapping(media).get("schema"))
