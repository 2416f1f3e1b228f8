"""Read a span's attributes by OpenInference's conventions."""

from typing import Any

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.traces.messages import name_in, tools_in
from aftermath_suites.traces.reader import Json
from aftermath_suites.traces.spans import Activity, AgentSpan, model_span, tool_span

NAME = "OpenInference"
KIND = "openinference.span.kind"
HOW_TO_RECORD = (
    "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ variables"
)
_HIDDEN = "__REDACTED__"


def activity(attributes: Json, error: str | None, name: str) -> Activity | None:
    shown = {key: value for key, value in attributes.items() if value != _HIDDEN}
    kind, given, gave = name_in(shown, KIND).upper(), shown.get("input.value"), shown.get("output.value")
    if kind == "TOOL":
        key = name_in(shown, "tool_call.id", "tool.id")
        return tool_span(key, name_in(shown, "tool.name") or name, given, gave, error)
    if kind == "LLM":
        tools = list(tools_in([each.get("tool.json_schema") for each in _listed(shown, "llm.tools")]))
        sent, received = (list(map(_message, _listed(shown, f"llm.{side}_messages"))) for side in ("input", "output"))
        return model_span(name_in(shown, "llm.model_name"), sent or given, received or gave, tools)
    return AgentSpan(given, gave) if kind in ("AGENT", "CHAIN") else None


def _listed(flat: Json, name: str) -> list[Json]:
    """Return the entries of a list that is spelled `NAME.0.KEY`, `NAME.1.KEY` and so on, or is a real list."""
    entries: dict[int, Json] = {}
    for key, value in flat.items():
        if key.startswith(f"{name}."):
            index, _, rest = key[len(name) + 1 :].partition(".")
            if index.isdecimal() and len(index) < 10:
                entries.setdefault(int(index), {})[rest] = value
    return [entries[index] for index in sorted(entries)] or [flattened(each) for each in items(flat.get(name))]


def flattened(value: Any, prefix: str = "") -> Json:
    """Spell nested objects with dotted keys, as attributes are. Phoenix exports them nested."""
    flat: Json = {}
    for key, item in mapping(value).items():
        flat[prefix + key] = item
        flat |= flattened(item, f"{prefix}{key}.")
    return flat


def _message(flat: Json) -> Json:
    blocks = (name_in(each, "message_content.text") for each in _listed(flat, "message.contents"))
    calls = [
        {
            name.rpartition(".")[2]: each.get(f"tool_call.{name}")
            for name in ("id", "function.name", "function.arguments")
        }
        for each in _listed(flat, "message.tool_calls")
    ]
    content = flat.get("message.content", "\n".join(filter(None, blocks)))
    named = {key: flat.get(f"message.{key}") for key in ("role", "name", "tool_call_id")}
    # A result that comes under the user's role, as Anthropic's do, is still not the user's word.
    return (
        named
        | {"content": content, "tool_calls": calls}
        | ({"role": "tool"} if named["tool_call_id"] and not calls else {})
    )
