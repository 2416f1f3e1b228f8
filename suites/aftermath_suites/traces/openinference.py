"""Read a span's attributes by OpenInference's conventions."""

import re

from aftermath_suites.traces.attributes import listed
from aftermath_suites.traces.messages import name_in, tools_in
from aftermath_suites.traces.reader import Json
from aftermath_suites.traces.spans import Activity, AgentSpan, model_span, tool_span

NAME = "OpenInference"
KIND = "openinference.span.kind"
HOW_TO_RECORD = (
    "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ variables"
)
_TOOL_EVENT = re.compile(r"tool\.(?:[^.]+\.)*(?P<tool>[^.]+)\.(?P<event>\w+)")
_HIDDEN = "__REDACTED__"


def tool_event(attributes: Json, error: str | None, parent: str) -> Activity | None:
    """Read one of BeeAI's spans, which tell of a tool's start, success or error, and finish, each by itself."""
    if not (attributes.get(KIND) == "TOOL" and (found := _TOOL_EVENT.fullmatch(name_in(attributes, "target")))):
        return None
    if found["event"] not in ("start", "success", "error"):
        return AgentSpan(None, None)
    tool, given = name_in(attributes, "tool.name") or found["tool"], attributes.get("tool.parameters")
    error = error or ("It failed." if found["event"] == "error" else None)
    return tool_span(f"{parent} {tool} {given}", tool, given, attributes.get("output.value"), error)


def activity(attributes: Json, error: str | None, name: str, parent: str) -> Activity | None:
    shown = {key: value for key, value in attributes.items() if value != _HIDDEN}
    kind, given, gave = name_in(shown, KIND).upper(), shown.get("input.value"), shown.get("output.value")
    if event := tool_event(shown, error, parent):
        return event
    if kind == "TOOL":
        key = name_in(shown, "tool_call.id", "tool.id")
        return tool_span(key, name_in(shown, "tool.name") or name, given, gave, error)
    if kind == "LLM":
        tools = list(tools_in([each.get("tool.json_schema") for each in listed(shown, "llm.tools")]))
        sent, received = (list(map(_message, listed(shown, f"llm.{side}_messages"))) for side in ("input", "output"))
        return model_span(name_in(shown, "llm.model_name"), sent or given, received or gave, tools)
    return AgentSpan(given, gave) if kind in ("AGENT", "CHAIN") else None


def _message(flat: Json) -> Json:
    blocks = (name_in(each, "message_content.text") for each in listed(flat, "message.contents"))
    calls = [
        {
            name.rpartition(".")[2]: each.get(f"tool_call.{name}")
            for name in ("id", "function.name", "function.arguments")
        }
        for each in listed(flat, "message.tool_calls")
    ]
    if older := flat.get("message.function_call_name"):
        calls.append({"name": older, "arguments": flat.get("message.function_call_arguments_json")})
    content = flat.get("message.content", "\n".join(filter(None, blocks)))
    named = {key: flat.get(f"message.{key}") for key in ("role", "name", "tool_call_id")}
    # A result that comes under the user's role, as Anthropic's do, is still not the user's word.
    return (
        named
        | {"content": content, "tool_calls": calls}
        | ({"role": "tool"} if named["tool_call_id"] and not calls else {})
    )
