"""Read a span's attributes by OpenTelemetry's GenAI conventions."""

from typing import Any

from aftermath_suites.traces.attributes import listed
from aftermath_suites.traces.messages import SYSTEM, Event, decoded, events_in, first, name_in, tools_in
from aftermath_suites.traces.reader import Json
from aftermath_suites.traces.spans import Activity, AgentSpan, ToolSpan, model_span, tool_span

NAME = "OpenTelemetry GenAI"
HOW_TO_RECORD = (
    "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, or your framework's own option, such as "
    "`include_content=True` in pydantic-ai"
)
_ARGUMENTS = ("gen_ai.tool.call.arguments", "tool_arguments", "ai.toolCall.args", "traceloop.entity.input")
_RESULTS = ("gen_ai.tool.call.result", "tool_response", "ai.toolCall.result", "traceloop.entity.output")
_OF_MODELS = ("chat", "generate_content", "text_completion")


def briefing(attributes: Json) -> list[Event]:
    """Return the system prompt and the tools that a span's attributes give."""
    system = events_in(decoded(attributes.get("gen_ai.system_instructions")), SYSTEM)
    defined = attributes.get("gen_ai.tool.definitions") or listed(attributes, "llm.request.functions")
    return [*system, *tools_in(defined)]


def _messages(attributes: Json, name: str, older: str) -> Any:
    """Return messages from their attribute, or from the numbered ones that older instruments write."""
    numbered = (each | {"tool_calls": listed(each, "tool_calls")} for each in listed(attributes, older))
    return attributes.get(name) or list(numbered)


def tool_run(attributes: Json, error: str | None, name: str) -> ToolSpan | None:
    """Read a tool's span. Besides the conventions' names, these are pydantic-ai's, the AI SDK's and Traceloop's."""
    operation = name_in(attributes, "gen_ai.operation.name")
    tool = name_in(attributes, "gen_ai.tool.name", "ai.toolCall.name")
    if attributes.get("traceloop.span.kind") == "tool":
        tool = tool or name_in(attributes, "traceloop.entity.name") or name
    if operation != "execute_tool" and (operation or not tool):
        return None
    given, gave = first(attributes, *_ARGUMENTS), first(attributes, *_RESULTS)
    key = name_in(attributes, "gen_ai.tool.call.id", "ai.toolCall.id")
    return tool_span(key, tool or name.removeprefix("execute_tool "), given, gave, error)


def activity(attributes: Json, error: str | None, name: str) -> Activity | None:
    operation = name_in(attributes, "gen_ai.operation.name")
    given = _messages(attributes, "gen_ai.input.messages", "gen_ai.prompt")
    gave = _messages(attributes, "gen_ai.output.messages", "gen_ai.completion")
    if ran := tool_run(attributes, error, name):
        return ran
    model = name_in(attributes, "gen_ai.request.model", "gen_ai.response.model")
    if operation in _OF_MODELS or (model and not operation):
        return model_span(model, given, gave, briefing(attributes))
    return AgentSpan(given, gave, briefing(attributes)) if operation in ("invoke_agent", "invoke_workflow") else None
