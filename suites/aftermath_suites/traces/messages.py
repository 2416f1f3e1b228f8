"""Read chat messages and tool definitions, in the shapes that providers and frameworks write them into traces."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.text import as_text, storable
from aftermath_suites.traces.conversation import RecordedTool
from aftermath_suites.traces.reader import Json

SYSTEM, USER, ASSISTANT, TOOL = "system", "user", "assistant", "tool"
_ROLES = {SYSTEM: SYSTEM, "developer": SYSTEM, USER: USER, "human": USER}
_ROLES |= dict.fromkeys((ASSISTANT, "ai", "model", "agent"), ASSISTANT)
# How the type of a part ends. Providers keep adding kinds, such as `mcp_call` and `server_tool_use`.
_CALLS = ("_call", "-call", "tool_use")
_RESULTS = ("_call_response", "tool-result", "tool_result", "_call_output")
_TEXTS = (None, "text", "input_text", "output_text")
_IDS = ("call_id", "tool_call_id", "tool_use_id", "toolCallId", "toolUseId", "id")
_NAMES = ("name", "function_name", "toolName", "function")
_SCHEMAS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


@dataclass(frozen=True)
class Said:
    role: str
    text: str


@dataclass(frozen=True)
class Called:
    id: str
    tool: str
    arguments: Any


@dataclass(frozen=True)
class Returned:
    id: str
    tool: str
    result: str | None
    error: str | None = None


Event = Said | Called | Returned | RecordedTool


def decoded(value: Any) -> Any:
    """Return what a text holds as a JSON object, array or string, even if encoded twice. Any other value stays."""
    while isinstance(value, str) and value.lstrip().startswith(("{", "[", '"')):
        try:
            value = storable(json.loads(value))
        except (ValueError, RecursionError):
            break
    return value


def first(holder: Json, *names: str) -> Any:
    """Return the first of these keys' values that is not null."""
    return next((holder[name] for name in names if holder.get(name) is not None), None)


def name_in(holder: Json, *names: str) -> str:
    """Return the first of these keys' values that is a text or a whole number, as text."""
    values = (int(each) if isinstance(each, float) and each.is_integer() else each for each in map(holder.get, names))
    return next((str(each) for each in values if isinstance(each, str | int)), "")


def text_blocks(content: Any) -> list[Json]:
    """Return the blocks of content, or of an MCP result, if all of them are text."""
    blocks = items(content) or items(mapping(content).get("content"))
    return blocks if all(mapping(block).get("type") in _TEXTS[1:] for block in blocks) else []


def text_of(content: Any) -> str:
    """Return content as text: the texts of its blocks if it has only those, and otherwise its JSON."""
    if blocks := text_blocks(content):
        return "\n".join(name_in(block, "text", "content") for block in blocks)
    return "" if content is None else as_text(content)


def called(call: Json) -> Called:
    inner = mapping(first(call, "function", "custom")) or call
    arguments = decoded(first(inner, "arguments", "args", "input", "action"))
    tool = name_in(inner, *_NAMES) or name_in(call, "type").removesuffix("_call")
    return Called(name_in(call, *_IDS), tool, {} if arguments in (None, "") else arguments)


def returned(result: Json) -> Returned:
    content = first(result, "response", "result", "output", "content")
    text, error = None if content is None else text_of(content), result.get("error")
    if result.get("is_error") or result.get("isError") or result.get("status") == "error":
        error = text or "The call failed."
    said = text_of(mapping(error).get("message", error)) if error else None
    return Returned(name_in(result, *_IDS), name_in(result, *_NAMES), None if said else text, said)


def tools_in(definitions: Any) -> Iterator[RecordedTool]:
    """Yield the tools of a list of definitions. Each may itself be JSON text."""
    for each in map(mapping, map(decoded, items(decoded(definitions)))):
        yield from tools_in(first(each, "function_declarations", "functionDeclarations"))
        tool = mapping(each.get("function")) or each
        if name := name_in(tool, "name"):
            schema, output = decoded(first(tool, *_SCHEMAS)), mapping(first(tool, "outputSchema", "output_schema"))
            hints = mapping(tool.get("annotations"))
            yield RecordedTool(name, name_in(tool, "description"), mapping(schema), hints, output or None)


def events_in(value: Any, role: str) -> Iterator[Event]:
    """Yield the events of a request, a response, a list of messages, one message or one part of it.

    `role` is that of whatever names none.
    """
    if isinstance(value, str) and value:
        yield Said(role, value)
    for each in items(value):
        yield from events_in(each, role)
    if not isinstance(value, dict):
        return
    kind = value.get("type")
    if name_in(value, "type").endswith(_CALLS) or (role == ASSISTANT and "toolCallId" in value):
        yield called(value)
        if kind == "mcp_call":  # The provider ran it, and gives its result in the same part.
            yield returned(value)
    elif name_in(value, "type").endswith(_RESULTS):
        yield returned(value)
    elif call := mapping(first(value, "function_call", "functionCall", "toolUse")) if "role" not in value else None:
        yield called(call)
    elif result := mapping(first(value, "function_response", "functionResponse", "toolResult")):
        yield returned(result)
    elif named := name_in(value, "role") or (kind if isinstance(kind, str) and kind in (*_ROLES, TOOL) else ""):
        yield from _message(value, named)
    elif kind in _TEXTS and not value.get("thought"):
        yield from _enclosed(value, role)


def _is_result(part: Json) -> bool:
    return name_in(part, "type").endswith(_RESULTS) or "toolResult" in part


def _message(message: Json, named: str) -> Iterator[Event]:
    # LangChain gives a result the name of its tool for a role.
    role, content = _ROLES.get(named.lower(), TOOL), first(message, "parts", "content", "contents")
    # Some frameworks write a message's calls into its content, as JSON text.
    written = items(decoded(content)) if role in (ASSISTANT, TOOL) and "tool_call_id" not in message else []
    if written and all("arguments" in mapping(mapping(each).get("function")) for each in written):
        yield from map(called, written)
    elif role != TOOL or any(map(_is_result, map(mapping, items(content)))):
        parts = list(events_in(content, role))
        if texts := [each.text for each in parts if isinstance(each, Said) and each.role != TOOL]:
            yield Said(role, "\n".join(texts))
        yield from (each for each in parts if not isinstance(each, Said))
    elif mapping(content).get("type") == "function":  # Langfuse lists the tools on offer as messages.
        yield from tools_in([content])
    else:
        yield returned(({} if named in (TOOL, "function") else {"name": named}) | message | {"content": content})
    calls = message.get("tool_calls") or mapping(message.get("additional_kwargs")).get("tool_calls")
    older = [message["function_call"]] if mapping(message.get("function_call")) else []
    yield from (called(mapping(call)) for call in items(decoded(calls)) or older)


def _enclosed(holder: Json, role: str) -> Iterator[Event]:
    """Yield the events of a text part, or of a whole request or response."""
    settings = holder | mapping(holder.get("config"))
    yield from events_in(first(settings, "system", "instructions", "system_instruction", "systemInstruction"), SYSTEM)
    yield from tools_in(settings.get("tools"))
    if alternatives := items(first(holder, "choices", "candidates")):
        yield from events_in(alternatives[0], role)
    else:
        inside = ("messages", "message", "contents", "output", "input", "parts", "content", "text", "prompt")
        yield from events_in(first(holder, *inside), role)
