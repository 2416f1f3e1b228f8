"""Read a span's attributes by OpenTelemetry's GenAI conventions."""

from aftermath_suites.traces.messages import SYSTEM, Event, decoded, events_in, first, name_in, tools_in
from aftermath_suites.traces.reader import Json
from aftermath_suites.traces.spans import Activity, AgentSpan, model_span, tool_span

NAME = "OpenTelemetry GenAI"
HOW_TO_RECORD = (
    "set OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental and "
    "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY, or your framework's own option, such as "
    "`include_content=True` in pydantic-ai"
)
_OF_MODELS = ("chat", "generate_content", "text_completion")


def briefing(attributes: Json) -> list[Event]:
    """Return the system prompt and the tools that a span's attributes give."""
    system = events_in(decoded(attributes.get("gen_ai.system_instructions")), SYSTEM)
    return [*system, *tools_in(attributes.get("gen_ai.tool.definitions"))]


def activity(attributes: Json, error: str | None) -> Activity | None:
    operation = name_in(attributes, "gen_ai.operation.name")
    given, gave = attributes.get("gen_ai.input.messages"), attributes.get("gen_ai.output.messages")
    if (tool := name_in(attributes, "gen_ai.tool.name")) and operation in ("execute_tool", ""):
        # The second name of each pair is pydantic-ai's.
        given = first(attributes, "gen_ai.tool.call.arguments", "tool_arguments")
        gave = first(attributes, "gen_ai.tool.call.result", "tool_response")
        return tool_span(name_in(attributes, "gen_ai.tool.call.id"), tool, given, gave, error)
    model = name_in(attributes, "gen_ai.request.model", "gen_ai.response.model")
    has_children = operation in ("invoke_agent", "invoke_workflow")
    if operation in _OF_MODELS or (model and not operation):
        return model_span(model, given, gave, briefing(attributes))
    return AgentSpan(given, gave, briefing(attributes)) if has_children else None
