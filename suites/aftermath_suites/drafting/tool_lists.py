"""Read tools as they are published: by an MCP server, for a model's API, or in an OpenAPI document."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from aftermath_suites.drafting.schemas import Json, items, mapping, resolved
from aftermath_suites.format.values import typed
from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers.parsing import check_json_size, parse
from aftermath_suites.text import some

MOST_TOOLS = 300
_MOST_NAMED = 50
FORMATS = "an MCP tools/list reply, OpenAI, Anthropic or Gemini tool definitions, or an OpenAPI document"
_SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters", "parametersJsonSchema", "parameters_json_schema")
_METHODS = ("get", "head", "post", "put", "patch", "delete", "options", "trace", "query")
_LIKELY = re.compile(
    r"\b(?:inputSchema|input_schema|parameters\w*|arguments|function\w*|openapi|swagger|\w*[sS]ervers)[\"']?\s*:"
)
_MESSAGE = re.compile(r"^[^\n{}\[\"]{0,100}(?=\{)", re.MULTILINE)
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_CONFIGURATION = (
    "this is an MCP client's configuration, which lists no tools; to write a suite from its servers, run "
    "`aftermath record NAME --servers FILE`, or give a server's `tools/list` reply"
)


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
    """`system` is the system prompt of a whole request, and `left_out` names the entries that have no schema.

    `notes` are sentences about whatever else of the list was not read.
    """

    file: str
    tools: tuple[Listed, ...]
    system: str = ""
    left_out: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def recognise(file: str, text: str) -> ToolList | None:
    """Read a list of tools, or return None if the text is something else. Raises PastLimit for one too long."""
    if not _LIKELY.search(text):
        return None
    documents, broken = _documents(file, text)
    whole = mapping(documents[0]) if len(documents) == 1 else {}
    if _is_configuration(whole):
        raise BadInput(Problem(_CONFIGURATION, file))
    found = _api(file, whole) if whole.keys() & {"openapi", "swagger"} else _pages(file, documents, broken)
    if len(found.tools) > MOST_TOOLS:
        cause = f"a draft is limited to {MOST_TOOLS} tools, and this has {len(found.tools):,}"
        raise PastLimit(Problem(f"{cause}; keep only those that one agent is given", file))
    return found if found.tools else None


def _documents(file: str, text: str) -> tuple[list[Any], list[int]]:
    """Return a file's one document, or else the messages of a session, and the lines of those that are broken."""
    if not (is_stream := bool(re.match(r"\s*(event:|data: ?\{|id:|:|HTTP/)", text))):
        with suppress(BadInput):
            return [typed(parse(file, text).data)], []
    check_json_size(file, f"[{text}")
    text = re.sub(r"(?m)^data: ?", "", text) if is_stream else text
    documents, broken, at = [], list[int](), 0
    while len(broken) < _MOST_NAMED and (start := _MESSAGE.search(text, at)):
        try:
            _, at = json.JSONDecoder().raw_decode(text, start.end())
        except (ValueError, RecursionError):
            broken.append(text.count("\n", 0, start.end()) + 1)
            at = start.end() + 1
            # What follows a broken document that spans lines is a part of it, and no message.
            if text.startswith("{\n", start.end()):
                return [], []
        else:
            # A line of broken YAML may hold braces too.
            if (message := text[start.end() : at]) and (not start[0] or '"jsonrpc"' in message):
                documents.append(typed(parse(file, message).data))
    return documents, broken


def _is_configuration(data: Json) -> bool:
    owners = (data, mapping(data.get("mcp")))
    listed = (mapping(each.get(key)) for each in owners for key in ("mcpServers", "mcp_servers", "servers"))
    return "mcpServers" in data or any(
        mapping(each).keys() & {"command", "url"} for one in listed for each in one.values()
    )


def _pages(file: str, documents: list[Any], broken: list[int]) -> ToolList:
    """Join the tools of every reply or request. A tool that is given twice alike is taken once."""
    if len(documents) == 1 and any(mapping(each).keys() & {"result", "tools"} for each in items(documents[0])):
        documents = documents[0]
    holders = [mapping(mapping(each).get("result", each)) for each in documents]
    pages = [(page, holder) for page, holder in zip(map(_entries, documents), holders, strict=True) if page]
    if not any(_is_tool(entry) for page, _ in pages for entry in page):
        return ToolList(file, ())
    entries = {json.dumps(entry, default=str): entry for page, _ in pages for entry in page}
    notes = [f"Left out, as it is not valid JSON: line {line}." for line in broken]
    if pages[-1][1].get("nextCursor"):
        notes.append("The server has more pages of tools, as `nextCursor` says; give its other replies too.")
    return replace(_definitions(file, list(entries.values())), system=_system(pages[0][1]), notes=tuple(notes))


def _entries(data: Any) -> list[Any]:
    holder = mapping(mapping(data).get("result", data))
    holder = holder | mapping(holder.get("config")) | mapping(holder.get("toolConfig"))
    alone = [data] if "name" in mapping(data) or mapping(data).keys() & {"function", *_DECLARATIONS} else []
    entries = []
    for entry in items(data) or items(holder.get("tools")) or items(holder.get("functions")) or alone:
        declared = [each for key in _DECLARATIONS for each in items(mapping(entry).get(key))]
        entries += [{"type": "function", "function": each} for each in declared] or [
            mapping(entry).get("toolSpec", entry)
        ]
    return entries


def _schema(tool: Json) -> Json:
    """Return a tool's schema, or make one of a list of arguments, as Docker's MCP catalogue gives them."""
    given = next((tool[key] for key in (*_SCHEMA_KEYS, "arguments") if key in tool), None)
    if not isinstance(given, list):
        return mapping(mapping(given).get("json", given))
    listed = {str(each["name"]): each for each in map(mapping, given) if "name" in each}
    return {
        "type": "object",
        "properties": {name: {"description": each.get("desc")} | each for name, each in listed.items()},
        "required": [name for name, each in listed.items() if each.get("required", not each.get("optional"))],
    }


def _definitions(file: str, entries: list[Any]) -> ToolList:
    definitions = [mapping(mapping(entry).get("function", entry)) for entry in entries]
    tools, left_out = [], []
    for number, each in enumerate(definitions, 1):
        schema = _schema(each)
        if not isinstance(each.get("name"), str) or (not schema and each.get("type") not in (None, "function")):
            left_out.append(str(each.get("name") or each.get("type") or f"entry {number}"))
            continue
        hints = mapping(each.get("annotations"))
        read_only = False if hints.get("destructiveHint") is True and "readOnlyHint" not in hints else None
        if isinstance(hints.get("readOnlyHint"), bool):
            read_only = hints["readOnlyHint"]
        tools.append(Listed(each["name"], str(each.get("description") or ""), schema, schema, read_only))
    return ToolList(file, tuple(tools), left_out=tuple(left_out))


def _is_tool(entry: Any) -> bool:
    """Whether an entry is surely a tool. A payload may have a name and `parameters` too, but those are no schema."""
    keys, schema = mapping(entry).keys(), mapping(mapping(entry).get("parameters"))
    has_schema = (
        bool(keys & {"inputSchema", "input_schema"}) or "properties" in schema or schema.get("type") == "object"
    )
    arguments = (each for key in ("arguments", "parameters") for each in items(mapping(entry).get(key)))
    has_schema = has_schema or any(mapping(each).keys() >= {"name", "type"} for each in arguments)
    return mapping(entry).get("type") == "function" or (has_schema and "name" in keys)


def _system(request: Json) -> str:
    messages = map(mapping, items(request.get("messages")))
    said = next((each.get("content") for each in messages if each.get("role") in ("system", "developer")), None)
    said = request.get("system") or request.get("instructions") or said
    said = mapping(request.get("systemInstruction") or request.get("system_instruction")).get("parts") or said
    return said if isinstance(said, str) else "\n".join(str(mapping(block).get("text", "")) for block in items(said))


def _api(file: str, root: Json) -> ToolList:
    missed: list[str] = []
    tools = tuple(_operations(root, missed))
    named = f"{some(missed, _MOST_NAMED)}. Bundle the document into one file"
    if not tools:
        cause = f"every operation is behind a $ref that is not followed: {named}"
        raise BadInput(Problem(cause if missed else "this OpenAPI document has no operations under `paths`", file))
    notes = [f"Left out, as a $ref leads outside this file or nowhere: {named}."] if missed else []
    if hooks := mapping(root.get("webhooks")):
        notes.append(f"Left out, as the API calls them and no agent does: the webhooks {', '.join(hooks)[:300]}.")
    return ToolList(file, tools, notes=tuple(notes))


def _operations(root: Json, missed: list[str]) -> Iterator[Listed]:
    """Yield each operation as a tool, and add to `missed` each part whose `$ref` cannot be followed."""

    def follow(what: str, value: Any) -> Json:
        if (reference := mapping(value).get("$ref")) and not resolved(root, {"$ref": reference}):
            missed.append(f"{what[:200]} ({str(reference)[:200]})")
        return resolved(root, value)

    for path, given in follow("paths", root.get("paths")).items():
        item = follow(path, given)
        for method in (key for key in item if key.lower() in _METHODS):
            where = f"{method.upper()} {path}"
            if not (operation := follow(where, item[method])) and "$ref" in mapping(item[method]):
                continue
            follow(f"the body of {where}", operation.get("requestBody"))
            for each in (*items(item.get("parameters")), *items(operation.get("parameters"))):
                follow(f"a parameter of {where}", each)
            name = operation.get("operationId") or "_".join([method, *re.findall(r"[A-Za-z0-9]+", path)])
            about = (str(operation[key]).strip() for key in ("summary", "description") if operation.get(key))
            description = "\n".join(dict.fromkeys(about)) or where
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
