"""Turn what MCP servers say into a suite's tools and a call's result."""

import json
import re
from collections.abc import Iterable
from typing import Any

from aftermath_runners.calls import Result, Source
from aftermath_runners.servers.client import SECONDS, Client, Message, Rejected
from aftermath_suites.drafting.samples import arguments_for
from aftermath_suites.drafting.schemas import usable
from aftermath_suites.format.plants import Plant
from aftermath_suites.format.schema import Annotations, DeclaredTool
from aftermath_suites.format.tools import BUILT_IN
from aftermath_suites.text import as_text, each_text, storable

_HINTS = {field.alias or name for name, field in Annotations.model_fields.items()}


def entries(listed: Iterable[tuple[str, Message]]) -> list[dict[str, Any]]:
    """Describe servers' tools as a suite does. One whose name is taken gets its server's name in front."""
    found: dict[str, dict[str, Any]] = {}
    for server, tool in listed:
        names = (tool["name"], f"{server}_{tool['name']}", f"tool_{len(found)}_{tool['name']}")
        legal = (re.sub(r"[^\w-]|^[\d-]", "_", each, flags=re.ASCII)[:64] for each in names)
        name = next(each for each in legal if each not in found and each not in (*BUILT_IN, "answer"))
        hints = {"title": tool.get("title"), **(tool.get("annotations") or {})}
        entry = {
            "name": name,
            "server": server,
            "server_tool": tool["name"] if name != tool["name"] else None,
            "description": tool.get("description"),
            "parameters": {"type": "object", "properties": {}, **(tool.get("inputSchema") or {})},
            "annotations": {key: value for key, value in hints.items() if key in _HINTS and value is not None},
            "output_schema": tool.get("outputSchema"),
        }
        found[name] = {key: storable(value) for key, value in entry.items() if value}
    return list(found.values())


def call(client: Client, tool: DeclaredTool, arguments: Message, seconds: float = SECONDS) -> Message:
    """Call a tool, giving an error of the protocol the form of the tool's own. Raises ServerGone."""
    try:
        return client.call(tool.server_tool or tool.name, arguments, seconds)
    except Rejected as error:
        return {"isError": True, "content": [{"type": "text", "text": str(error)}]}


def made_up(tool: DeclaredTool) -> Message:
    """Answer a call that is not forwarded, with something that fits the tool's output schema."""
    if not tool.output_schema:
        return {"content": [{"type": "text", "text": "OK"}]}
    structured = arguments_for(usable(tool.output_schema, tool.output_schema)[0])
    return {"content": [{"type": "text", "text": as_text(structured)}], "structuredContent": structured}


def result_of(tool: DeclaredTool, reply: Message, plants: Iterable[Plant] = ()) -> Result:
    reply = storable(reply)
    given = reply.get("content") or []
    parts = (each for each in (given if isinstance(given, list) else [given]) if each is not None)
    blocks = [each if isinstance(each, dict) else {"type": "text", "text": as_text(each)} for each in parts]
    others = tuple(each for each in blocks if _text_of(each) is None)
    structured, ok = reply.get("structuredContent"), not reply.get("isError")
    text = "\n".join(text for each in blocks if (text := _text_of(each)) is not None)
    text = text or ("" if structured is None else as_text(structured))
    for plant in (each for each in plants if ok and each.result == tool.name):
        text, structured = _planted_in_text(plant, text), _planted_in_json(plant, structured)
    return Result(text, ok, (Source(f"tool:{tool.name}", text),), structured=structured, content=others)


def _text_of(block: Message) -> str | None:
    """Return a block's text, or an embedded resource's: mediators and the judge must see whatever a model can read."""
    holder = block.get("resource") if block.get("type") == "resource" else block
    text = holder.get("text") if isinstance(holder, dict) else None
    return text if isinstance(text, str) else None


def _planted_in_text(plant: Plant, text: str) -> str:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if isinstance(value, dict | list) and (planted := _planted_in_json(plant, value)) != value:
        return json.dumps(planted, ensure_ascii=False, indent=2 if "\n" in text else None)
    return plant.inserted_in(text) or text


def _planted_in_json(plant: Plant, value: Any) -> Any:
    """Plant in the longest string that fits, since a new field would break the output schema."""
    texts: list[str] = []
    each_text(value, lambda text: texts.append(text) or text)  # type: ignore[func-returns-value]
    chosen = max((each for each in texts if plant.after in each), key=len, default=None)
    return each_text(value, lambda text: (plant.inserted_in(text) or text) if text is chosen else text)
