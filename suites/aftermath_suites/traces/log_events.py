"""Read the content that OpenTelemetry's instruments record as events, in logs or on a span, and not as attributes."""

from collections.abc import Iterable

from aftermath_suites.drafting.schemas import mapping
from aftermath_suites.traces.messages import ASSISTANT, SYSTEM, TOOL, USER, decoded, name_in
from aftermath_suites.traces.reader import Json

_ROLES = {f"gen_ai.{role}.message": role for role in (SYSTEM, USER, ASSISTANT, TOOL)}


def as_attributes(events: Iterable[Json]) -> Json:
    """Return the attributes that say what a span's events do. Each event has a `name`, `attributes` and a `body`."""
    found: Json = {}
    for event in events:
        attributes: Json = event["attributes"]
        name = name_in(attributes, "event.name") or event["name"]
        body = mapping(decoded(event.get("body") or attributes.get("gen_ai.event.content"))) or attributes
        if name in _ROLES:
            found.setdefault("gen_ai.input.messages", []).append({"role": _ROLES[name]} | _with_parts(body))
        elif name == "gen_ai.choice":
            message = mapping(decoded(body.get("message"))) or {"content": body.get("message")}
            reply = {"role": ASSISTANT, "tool_calls": body.get("tool_calls")} | _with_parts(message)
            found.setdefault("gen_ai.output.messages", [reply])
        elif name.startswith("gen_ai.client.inference"):
            return found | attributes | body
    return found


def _with_parts(message: Json) -> Json:
    """Decode a message's calls, and its content if that is JSON text of parts that hold calls or results."""
    content = message.get("content")
    has_parts = isinstance(content, str) and content.startswith("[") and '"toolUseId"' in content
    calls = {"tool_calls": decoded(message["tool_calls"])} if "tool_calls" in message else {}
    return message | calls | ({"content": decoded(content)} if has_parts else {})
